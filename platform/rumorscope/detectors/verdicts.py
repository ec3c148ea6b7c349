"""From class probabilities to a verdict, in the model's own label words, and a risk."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.defaults import SUSPICIOUS_LABELS
from rumorscope.errors import InputError

Probabilities = NDArray[np.float64]


def suspicious_among(classes: Sequence[str], named: Sequence[str] = ()) -> list[str]:
    """Return the classes whose probabilities add up to the risk."""
    named = [label.strip().lower() for label in named]
    if unknown := set(named) - set(classes):
        raise InputError(f"--suspicious {min(unknown)}: the labels are {', '.join(classes)}")
    suspicious = [label for label in classes if label in (named or SUSPICIOUS_LABELS)]
    if len(suspicious) in (0, len(classes)):
        raise InputError(
            f"Of the labels {', '.join(classes)}, {'all' if suspicious else 'none'} count as suspicious. "
            "Name the ones that do with --suspicious."
        )
    return suspicious


def verdict_table(
    news_ids: pl.Series, probabilities: Probabilities, classes: list[str], suspicious: list[str]
) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "news_id": news_ids,
            "predicted": pl.Series(classes).gather(probabilities.argmax(axis=1)),
            "risk": probabilities[:, [label in suspicious for label in classes]].sum(axis=1).clip(0, 1),
            "probabilities": pl.DataFrame(probabilities, classes, orient="row").to_struct(),
        }
    )
