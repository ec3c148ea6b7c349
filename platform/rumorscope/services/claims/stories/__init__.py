"""Stories as a desk meets them: their ranking, their list, and a reviewer's work on them."""
