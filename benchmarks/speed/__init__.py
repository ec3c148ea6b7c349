"""Every feature through every interface, and the speed targets."""
