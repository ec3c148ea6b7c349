"""What the data shows apart from verdicts: emotion patterns, claims, coordination and shape."""
