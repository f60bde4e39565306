"""The output of a run: result kinds and their tables, queries, serialization and exports."""
