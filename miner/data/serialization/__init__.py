"""The stored formats of datasets."""
