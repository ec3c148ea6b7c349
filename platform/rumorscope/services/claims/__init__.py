"""Which posts and fact-checks make the same claim."""
