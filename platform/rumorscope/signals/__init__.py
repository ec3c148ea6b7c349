"""What ranks a cascade with no labels: its signals, and the priority, flag and reasons made of them."""
