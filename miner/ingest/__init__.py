"""Converts files to transactions: decompress, parse the format, detect the layout, and encode."""
