"""Trained models and starters: keeping, training, comparing and running them."""
