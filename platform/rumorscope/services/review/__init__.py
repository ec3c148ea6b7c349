"""The desk's list of cascades, and its work on each."""
