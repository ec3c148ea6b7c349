"""Propagation analytics: which cascades look like misinformation, how sure we are, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rumorscope import testing
    from rumorscope.corpus import Corpus
    from rumorscope.detectors import Detector, create_detector, load_detector
    from rumorscope.detectors.inputs import feature_table, to_pyg
    from rumorscope.detectors.neural import NeuralDetector
    from rumorscope.evaluation import evaluate, experiment
    from rumorscope.readers import read
    from rumorscope.services.pipeline.unstored import rank

__all__ = [
    "Corpus",
    "Detector",
    "NeuralDetector",
    "create_detector",
    "evaluate",
    "experiment",
    "feature_table",
    "load_detector",
    "rank",
    "read",
    "testing",
    "to_pyg",
]

_HOMES = {
    "Corpus": "corpus",
    "Detector": "detectors",
    "NeuralDetector": "detectors.neural",
    "create_detector": "detectors",
    "evaluate": "evaluation",
    "experiment": "evaluation",
    "feature_table": "detectors.inputs",
    "load_detector": "detectors",
    "rank": "services.pipeline.unstored",
    "read": "readers",
    "to_pyg": "detectors.inputs",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the CLI starts quickly."""
    if name == "testing":
        return import_module(f"{__name__}.testing")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
