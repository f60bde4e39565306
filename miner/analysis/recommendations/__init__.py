"""Rule-based item recommendations for a basket, and their holdout evaluation."""
