"""Adds parsed files to a dataset: finds what repeats, resolves it, and validates the result."""
