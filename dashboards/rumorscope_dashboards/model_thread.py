"""A server runs its models on one thread, and one at a time.

They are not made for several threads, and would crowd out the quick pages. Polars and OpenMP also keep
compiled patterns and helpers for each thread, which every thread of the server would have to make anew.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any

from rumorscope.services.workspace import Busy, Workspace

TURN, THREAD = Lock(), ThreadPoolExecutor(1)


def in_turn[Result](action: Callable[..., Result], workspace: Workspace, *arguments: Any) -> Result:
    """Run `action` on the model thread and return its result. Raise Busy if the thread stays taken."""
    if not TURN.acquire(timeout=workspace.graph.patience):
        raise Busy("The model is at work on another cascade.")
    try:
        return THREAD.submit(action, workspace, *arguments).result()
    finally:
        TURN.release()
