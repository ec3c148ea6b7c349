"""What each experiment varies, and which experiments each paper ran."""

from datetime import timedelta
from typing import Any, get_args

from rumorscope.detectors import Detector
from rumorscope.detectors.fusion.signals import SOURCES
from rumorscope.errors import InputError
from rumorscope.evaluation.trials import Condition
from rumorscope.features.dual_emotion import Part

Conditions = dict[str, Condition]


def _each(setting: str, *values: Any, **fixed: Any) -> Conditions:
    changes = [fixed | {setting: value} for value in values]
    return {
        ", ".join(f"{name}={setting_text(value)}" for name, value in change.items()): Condition(change)
        for change in changes
    }


def setting_text(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value).lower()


AGES = {f"{minutes} min": timedelta(minutes=minutes) for minutes in (10, 30)} | {
    f"{hours} h": timedelta(hours=hours) for hours in (1, 3, 6, 12, 24)
}
FOR_ALL: dict[str, Conditions] = {
    "compare": {},
    "early": {name: Condition(within=age) for name, age in AGES.items()},
    "noise": {
        "10% of tokens dropped": Condition(noise=("tokens", 0.1)),
        "30% of tokens dropped": Condition(noise=("tokens", 0.3)),
        "times jittered by up to 1 h": Condition(noise=("times", 3600)),
        "10% of emotions flipped": Condition(noise=("emotions", 0.1)),
        "10% of edges deleted": Condition(noise=("edges", 0.1)),
        "30% of edges deleted": Condition(noise=("edges", 0.3)),
    },
    "shuffled": {"labels shuffled": Condition(shuffled=True)},
    "transfer": {},
}
BY_DETECTOR: dict[str, dict[str, Conditions]] = {
    "ablation": {
        "fusion": _each(
            "without",
            *SOURCES.values(),
            "reply-words",
            ("stances", "emotions", "stages"),
            "pace",
            "similar-posts",
        ),
        "csteer": _each(
            "without", "stages", "sequence", "attention", "graph", "text", ("stages", "sequence", "graph")
        ),
        "dual-emotion": _each("features", "none", "emoratio", "emocred", "publisher", "social", "gap"),
        "bccu": _each("ablation", "no-cap", "no-att", "no-user"),
        "sentiment-bilstm": _each("use_emotions", False),
    },
    "architectures": {
        "dual-emotion": _each("features", "dual", "none", architecture="bigru")
        | _each("architecture", "mlp"),
        "emotion-sequence": _each("architecture", "bilstm", "cnn-lstm", "transformer"),
        "sentiment-bilstm": _each("architecture", "lstm", "gru", "cnn"),
    },
    "features": {
        "dual-emotion": _each(
            "features", "dual", "emoratio", "emocred", "publisher", "social", "gap", architecture="mlp"
        )
        | _each("without", *get_args(Part), architecture="mlp")
    },
    "lifecycle": {
        "csteer": _each("global_emotion", True)
        | _each("global_emotion", False, True, without=("text", "sequence", "graph"))
    },
    "segmentation": {"csteer": _each("segmentation", "paper")},
    "sensitivity": {
        "csteer": _each("boundary_stretch", 0.9, 1.1)
        | _each("edge_weights", (0.5, 0.3, 0.2), (0.3, 0.5, 0.2))
    },
}
EXPERIMENTS = (*FOR_ALL, *BY_DETECTOR)
ALSO_IN_PAPER = {"csteer": ["early", "noise"], "fusion": ["early", "noise"]}


def conditions_of(detector: Detector, experiment: str) -> Conditions:
    if experiment not in EXPERIMENTS:
        raise InputError(f"There is no experiment {experiment!r}: choose from {', '.join(EXPERIMENTS)}")
    return FOR_ALL[experiment] if experiment in FOR_ALL else BY_DETECTOR[experiment].get(detector.name, {})


def in_paper(detector: Detector) -> list[str]:
    own = [name for name, detectors in BY_DETECTOR.items() if detector.name in detectors]
    return own + ALSO_IN_PAPER.get(detector.name, [])
