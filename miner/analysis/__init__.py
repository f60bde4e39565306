"""Analyses that are computed from transactions and mining results."""
