"""Generation and measurement of association rules."""
