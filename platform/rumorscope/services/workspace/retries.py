"""Retrying an action while a server restarts."""

import time
from collections.abc import Callable

from rumorscope.errors import StoreDown

PATIENCE_SECONDS = 120


def with_retries[**Arguments, Result](
    action: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Repeat an idempotent action until its servers answer, for two minutes from the first failure."""
    deadline = None
    while True:
        try:
            return action(*args, **kwargs)
        except StoreDown:
            deadline = deadline or time.monotonic() + PATIENCE_SECONDS
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
