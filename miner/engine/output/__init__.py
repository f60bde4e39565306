"""Collects the records of a search and expands them into itemsets."""
