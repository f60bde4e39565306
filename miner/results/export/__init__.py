"""The export formats of results."""
