"""A cascade's ranking as users see it. This module stays quick to import."""

from typing import TypedDict

from rumorscope.signals.priority import Flag, Signals, flag_of, priority_of, severity_of, spread_of
from rumorscope.signals.reasons import Reason, reasons_for, spread_reasons


class Assessment(TypedDict):
    """The part of a ranking that does not change as time passes."""

    severity: float
    flag: Flag | None
    reasons: list[Reason]
    signals: dict[str, float | None]


class Ranking(TypedDict):
    priority: float
    flag: Flag | None
    reasons: list[Reason]
    signals: dict[str, float | None]


def assess(signals: Signals) -> Assessment:
    return {
        "severity": round(severity_of(signals), 6),
        "flag": flag_of(signals),
        "reasons": reasons_for(signals),
        "signals": {name: value and round(value, 3) for name, value in signals.strengths().items()},
    }


def with_spread(assessment: Assessment, loaded: int, growth: int, stated: int = 0) -> Ranking:
    """Complete an assessment with its spread. Reach is the greater of the loaded and stated responses."""
    reach = max(loaded, stated)
    return {
        "priority": priority_of(assessment["severity"], reach, growth),
        "flag": assessment["flag"],
        "reasons": assessment["reasons"] + spread_reasons(reach, growth, loaded),
        "signals": assessment["signals"] | {"spread": round(spread_of(reach, growth), 3)},
    }
