"""Backups of the database and the files together, taken while the service runs."""
