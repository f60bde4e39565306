"""Restricts the search to closed or maximal itemsets, generators, or the top k."""
