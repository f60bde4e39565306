"""Searches that find rules directly, without mining all frequent itemsets first."""
