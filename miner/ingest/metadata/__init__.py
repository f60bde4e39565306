"""Parses the columns other than keys and items: times, values, catalogues and attributes."""
