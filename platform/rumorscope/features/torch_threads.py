"""Keeps each of PyTorch's operations on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def one_thread_each() -> Iterator[int]:
    """Stop splitting operations, here and in threads that start meanwhile. Yield how many threads they had.

    The threads of a split operation spin until the slowest is done, which is ruinous when a core is busy.
    Their sums also round differently, and training magnifies that into another model.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)
