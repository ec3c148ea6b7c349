"""Watches of live sources, with their cursors."""
