"""Itemset values: the amounts of an itemset's own items, and the totals of its transactions.

Sums are integers in minor units (such as cents), so they are exact.
"""
