"""Detection of significant differences between a selection and its baseline."""
