"""Users' Cypher: checked, then run within limits."""
