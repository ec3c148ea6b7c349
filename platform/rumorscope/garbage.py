"""Tunes the garbage collector for the processes that Rumorscope starts. Importing the library never does."""

import gc

YOUNG_OBJECTS = 50_000


def collect_rarely() -> None:
    """Scan for cycles less often. Scanning the libraries' objects takes a sixth of a short command."""
    gc.set_threshold(YOUNG_OBJECTS)
