"""One reader for each file format. Each converts a file to a `RawTable`."""
