"""Matching posts to claims that are already known, and telling spreading a claim from correcting it."""
