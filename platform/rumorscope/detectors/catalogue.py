"""Finds a detector: ours, an installed package's, or `MODULE:CLASS`. Each is imported when asked for."""

import re
import sys
from dataclasses import asdict, fields
from importlib.metadata import entry_points
from importlib.util import find_spec
from inspect import isabstract
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from rumorscope.defaults import DETECTOR
from rumorscope.detectors.contract import Detector, read_description
from rumorscope.errors import InputError

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

type Named = str | Detector | type[Detector] | BaseEstimator

ENTRY_POINTS = "rumorscope.detectors"
DETECTORS = {
    "fusion": "rumorscope.detectors.fusion.detector:Fusion",
    "csteer": "rumorscope.detectors.csteer:CSteer",
    "dual-emotion": "rumorscope.detectors.dual_emotion:DualEmotion",
    "bccu": "rumorscope.detectors.bccu:Bccu",
    "emotion-sequence": "rumorscope.detectors.emotion_sequence:EmotionSequence",
    "sentiment-bilstm": "rumorscope.detectors.sentiment_bilstm:SentimentBiLstm",
    "bigcn": "rumorscope.detectors.bigcn:BiGCN",
    "tfidf": "rumorscope.detectors.tfidf:Tfidf",
}
REFERENCE = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


def detector_names() -> list[str]:
    """List our detectors, and then those of installed packages."""
    return list(DETECTORS | _installed())


def check_detector(name: str) -> None:
    """Refuse a name that leads to no detector. Ours are not imported for this."""
    if name not in DETECTORS:
        detector_class(name)


def detector_class(detector: Named) -> type[Detector]:
    if isinstance(detector, str):
        return _imported(DETECTORS.get(detector) or _installed().get(detector, detector))
    return _as_class(detector, "")


def detector_settings(detector: Named) -> list[str]:
    return [field.name for field in fields(detector_class(detector))]


def create_detector(name: Named = DETECTOR, **settings: Any) -> Detector:
    """Create an unfitted detector from a name, `MODULE:CLASS`, class, detector or scikit-learn classifier."""
    return detector_class(name).with_settings((asdict(name) if isinstance(name, Detector) else {}) | settings)


def load_detector(folder: str | Path, detector: Named | None = None) -> Detector:
    """Load a saved model. Name its `detector` unless that is ours, an entry point, or imported already.

    A model's own word never causes an import.
    """
    if detector is None:
        description = read_description(Path(folder))
        if (detector := _trusted(description["detector"], description.get("class"))) is None:
            raise InputError(
                f"{folder} holds a model of {description.get('class') or description['detector']!r}, which "
                "is not installed as a detector. If you trust that code, name it: "
                "load_detector(folder, 'MODULE:CLASS')."
            )
    return detector_class(detector).load(folder)


def _trusted(name: str, reference: str | None) -> str | None:
    """Return the name or reference of a saved model's class if it is ours, installed or already imported."""
    if reference is None:
        return name if name in DETECTORS else None
    module, _, attribute = reference.partition(":")
    if attribute in getattr(sys.modules.get(module), "__dict__", {}):
        return reference
    # An entry point may name a package that takes the class from one of its modules.
    same_class = rf"{re.escape(module.partition('.')[0])}(\.\w+)*:{re.escape(attribute)}"
    return next((target for target in _installed().values() if re.fullmatch(same_class, target)), None)


def _installed() -> dict[str, str]:
    return {entry.name: f"{entry.module}:{entry.attr}" for entry in entry_points(group=ENTRY_POINTS)}


def _imported(reference: str) -> type[Detector]:
    if not REFERENCE.fullmatch(reference):
        raise InputError(
            f"There is no detector {reference!r}: choose one of {', '.join(detector_names())}, "
            "or give MODULE:CLASS"
        )
    package = re.split("[.:]", reference)[0]
    if package not in sys.modules and not find_spec(package) and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # as `python -m` would find it
    try:
        found = resolve_name(reference)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"The detector {reference} could not be imported: {error}") from error
    if isinstance(found, Detector):
        raise InputError(f"{reference} is an instance. Name its class, and give the settings with --set.")
    return _as_class(found, reference)


def _as_class(found: Any, reference: str) -> type[Detector]:
    kind = found if isinstance(found, type) else type(found)
    if not issubclass(kind, Detector):
        from rumorscope.detectors.estimator import estimator_detector

        return estimator_detector(found, reference)
    if isabstract(kind):
        raise InputError(f"{kind.__name__} must define {' and '.join(sorted(kind.__abstractmethods__))}")
    return kind
