"""Checks a parsed file for signs that its plan is wrong."""
