"""Propagation analytics: which cascades look like misinformation, how sure we are, and why."""
