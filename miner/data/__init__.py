"""The data model: datasets, selections from them, and encoded transactions."""
