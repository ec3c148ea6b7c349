"""A module for each page. `page.py` says how one is put together."""
