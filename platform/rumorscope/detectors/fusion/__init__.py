"""Fusion, the default detector. `detector.py` is the place to start reading."""
