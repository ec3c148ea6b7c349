"""Propagation analytics: which cascades look like misinformation, how sure we are, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rumorscope.corpus import Corpus
    from rumorscope.detectors import create_detector, load_detector
    from rumorscope.evaluation import evaluate, experiment
    from rumorscope.readers import read

__all__ = ["Corpus", "create_detector", "evaluate", "experiment", "load_detector", "read"]

_HOMES = {
    "Corpus": "corpus",
    "create_detector": "detectors",
    "evaluate": "evaluation",
    "experiment": "evaluation",
    "load_detector": "detectors",
    "read": "readers",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the CLI starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
