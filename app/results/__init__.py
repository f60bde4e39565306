"""Writes result tables to SQL and reads them back, driven by their `ResultKind`."""
