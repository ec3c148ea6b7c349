"""Detectors: the contract, and finding one by its name or its saved model."""

import warnings

from rumorscope.detectors.catalogue import (
    DETECTORS,
    Named,
    check_detector,
    create_detector,
    detector_class,
    detector_names,
    detector_settings,
    load_detector,
)
from rumorscope.detectors.contract import Detector

__all__ = [
    "DETECTORS",
    "Detector",
    "Named",
    "check_detector",
    "create_detector",
    "detector_class",
    "detector_names",
    "detector_settings",
    "load_detector",
]

# PyTorch Geometric raises it on import, and a user can do nothing about it.
warnings.filterwarnings("ignore", "`torch.jit.script` is (deprecated|not supported)")
