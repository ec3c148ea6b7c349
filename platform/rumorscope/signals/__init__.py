"""Ranking cascades without labels: their signals, and the priority, flag and reasons made from them."""
