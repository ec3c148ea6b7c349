"""One log format for workers, their pool processes and the scheduler."""

import logging
from typing import Any


def start_logging(**_: Any) -> None:
    """Log our own steps, and other libraries' warnings, on standard error."""
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(message)s", level=logging.WARNING)
    for package in ("rumorscope", "rumorscope_workers"):
        logging.getLogger(package).setLevel(logging.INFO)
