"""Selection of a result's highlights: a few significant, non-redundant itemsets or rules."""
