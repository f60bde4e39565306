"""Alembic migrations. `basketrie migrate` runs them."""
