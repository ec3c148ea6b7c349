"""A cascade's flag and priority, from its signals. This module stays quick to import.

Priority is severity, raised by spread. The two are kept apart because growth changes with the clock alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from math import log
from typing import Any, Literal, Self, get_args

from rumorscope.decisions import FALSE, TRUE
from rumorscope.signals.known import KnownClaim

Flag = Literal["correction", "repeat", "disputed", "claim", "chatter"]
FLAGS: tuple[Flag, ...] = get_args(Flag)

CLAIM_FROM, DISPUTED_FROM = 0.5, 0.5
DISPUTABLE_FROM = 0.4  # denials make a doubtful claim likelier, but under a joke they are banter
# As if this many more had replied and denied nothing, so that one or two denials are no dispute.
SILENT_VOICES = 26
HALF_REACH, HALF_GROWTH = 100.0, 20.0  # the sizes that earn half of their part in the spread
SPREAD_SHARE = 0.3

# The least and most severity of each flag. The gaps are wider than growth can bridge at equal reach.
BANDS: dict[Flag | None, tuple[float, float]] = {
    "repeat": (0.87, 1.0),
    "disputed": (0.72, 0.85),
    "claim": (0.05, 0.58),
    "chatter": (0.05, 0.58),
    "correction": (0.05, 0.15),
    None: (0.0, 0.035),
}
# In log odds, from a signal's 0 to its 1.
WEIGHTS = {"claim": 3.0, "wording": 2.0, "dispute": 2.0, "coordination": 1.5}
NEUTRAL = {"claim": 0.75, "wording": 0.5, "dispute": 0.0, "coordination": 0.0}
FOUND_TRUE, NEAR_A_KNOWN_CLAIM = -3.0, 0.75


@dataclass(frozen=True)
class Signals:
    """A cascade's signals, except its spread. `claim` is None for a post that cannot be read."""

    claim: float | None = None
    wording: float | None = None
    dispute: float = 0.0
    replies: int = 0
    denials: int = 0
    doubts: int = 0
    quote: str | None = None
    coordinated: int = 0  # the most accounts of one coordinated group that took part
    desk: float = 0.5  # how like what the desk found false, rather than what it did not
    risk: float | None = None
    is_read: bool = True  # false while the post waits for the signals step
    matches: Sequence[KnownClaim] = ()  # the closest first

    @classmethod
    def of(cls, row: Mapping[str, Any], **others: Any) -> Self:
        """Build from a row's non-null values, ignoring its other columns."""
        stated = {**row, **others}
        return cls(
            **{field.name: stated[field.name] for field in fields(cls) if stated.get(field.name) is not None}
        )

    def strengths(self) -> dict[str, float | None]:
        """Each signal from 0 to 1."""
        others = max(self.coordinated - 1, 0)
        return {
            "claim": self.claim,
            "dispute": self.dispute,
            "coordination": others / (others + 2),
            "desk": self.desk,
            "wording": self.wording,
        }

    @property
    def match(self) -> KnownClaim | None:
        """The match that counts: a false claim that the post denies, else one that it asserts, else any.

        A denial gives way to a closer false claim that the post asserts.
        """
        asserted = [known for known in self.matches if known.finding and known.stance == "asserts"]
        closest_false = next(
            (known for known in self.matches if known.finding == FALSE and known.stance != "mentions"), None
        )
        if closest_false and closest_false.stance == "denies":
            return closest_false
        return next(iter([*asserted, *self.matches]), None)


def flag_of(signals: Signals) -> Flag | None:
    match = signals.match
    if match and match.finding == FALSE and match.stance != "mentions":
        return "repeat" if match.stance == "asserts" else "correction"
    if signals.claim is None:
        return None
    if signals.dispute >= DISPUTED_FROM and signals.claim >= DISPUTABLE_FROM:
        return "disputed"
    return "claim" if signals.claim >= CLAIM_FROM else "chatter"


def severity_of(signals: Signals) -> float:
    """Compute severity from 0 to 1. The flag picks a band, and the other signals the place within it."""
    least, most = BANDS[flag_of(signals)]
    suspicion = suspicion_of(signals)
    # It flattens more slowly than a sigmoid, so the most suspicious posts keep their order.
    return least + (most - least) * (0.5 + 0.5 * suspicion / (2 + abs(suspicion)))


def suspicion_of(signals: Signals) -> float:
    """The signals' sum, in log odds."""
    strengths = signals.strengths()
    total = sum(
        weight * (strength - NEUTRAL[name])
        for name, weight in WEIGHTS.items()
        if (strength := strengths[name]) is not None
    )
    if match := signals.match:
        total += FOUND_TRUE if (match.stance, match.finding) == ("asserts", TRUE) else NEAR_A_KNOWN_CLAIM
    return total + sum(_log_odds(chance) for chance in (signals.desk, signals.risk) if chance is not None)


def spread_of(reach: Any, growth: Any) -> Any:
    """Compute spread, from 0 to 1, from the responses in all and in the last hour.

    The arguments may be numbers or SQL expressions.
    """
    return (reach / (reach + HALF_REACH) + growth / (growth + HALF_GROWTH)) * 0.5


def priority_of(severity: Any, reach: Any, growth: Any) -> Any:
    """Compute priority, from 0 to 1. The arguments may be numbers or SQL expressions."""
    return severity * (1 - SPREAD_SHARE + SPREAD_SHARE * spread_of(reach, growth))


def _log_odds(chance: float) -> float:
    return log((chance + 1e-9) / (1 - chance + 1e-9))
