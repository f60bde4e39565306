"""The `basketrie` command."""
