"""Detectors, by name. Each is imported when first asked for, since most need torch."""

import warnings
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

from rumorscope.defaults import DETECTOR
from rumorscope.detectors.contract import Detector, read_description
from rumorscope.errors import InputError

__all__ = ["DETECTORS", "Detector", "check_detector", "create_detector", "detector_settings", "load_detector"]

# PyTorch Geometric raises it on import, and a user can do nothing about it.
warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")

DETECTORS = {
    "fusion": "fusion.detector:Fusion",
    "csteer": "csteer:CSteer",
    "dual-emotion": "dual_emotion:DualEmotion",
    "bccu": "bccu:Bccu",
    "emotion-sequence": "emotion_sequence:EmotionSequence",
    "sentiment-bilstm": "sentiment_bilstm:SentimentBiLstm",
    "tfidf": "tfidf:Tfidf",
}


def check_detector(name: str) -> None:
    if name not in DETECTORS:
        raise InputError(f"There is no detector {name!r}: choose one of {', '.join(DETECTORS)}")


def _class_of(name: str) -> type[Detector]:
    check_detector(name)
    module, _, class_name = DETECTORS[name].partition(":")
    return getattr(import_module(f"{__name__}.{module}"), class_name)


def detector_settings(name: str) -> list[str]:
    return [field.name for field in fields(_class_of(name))]


def create_detector(name: str = DETECTOR, **settings: Any) -> Detector:
    return _class_of(name).with_settings(settings)


def load_detector(folder: str | Path) -> Detector:
    return _class_of(read_description(Path(folder))["detector"]).load(folder)
