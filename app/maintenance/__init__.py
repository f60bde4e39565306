"""Periodic tasks of the API process."""
