"""Trie-based Apriori, partitioned by root branch and counted with bitsets."""
