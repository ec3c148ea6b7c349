"""Watches, against stand-ins for the live sources."""
