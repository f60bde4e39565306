"""Apriori as Bodon (2004) and Borgelt (2004) describe it: `counting: scan` and its techniques."""
