"""Puts each cascade before the model that should judge it."""

from collections.abc import Iterator
from datetime import timedelta
from functools import lru_cache
from math import isfinite
from pathlib import Path

import numpy as np
import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.detectors import Detector, load_detector
from rumorscope.detectors.verdicts import verdict_table
from rumorscope.features.extractors import Extractors
from rumorscope.features.languages import plausible_languages
from rumorscope.services.models import registry
from rumorscope.services.models.files import fold_folders
from rumorscope.services.review.verdicts import OUT_OF_FOLD, PREDICTION, TRAINED_ON
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store.sql import Row

FIELDS = ("news_id", "risk", "verdict", "reason", "evidence", "probabilities")
MINUTES = (0, 1, 3, 10, 30, 60, 180, 360, 720, 1440, 3 * 1440, 7 * 1440, 30 * 1440)
LARGE = 50_000  # interactions; each age costs a copy of them


def judge(
    workspace: Workspace, panel: list[str], corpus: Corpus, extractors: Extractors | None = None
) -> list[Row]:
    """A verdict for each cascade, from the model of its language, or else from the panel's first."""
    verdicts: list[Row] = []
    extractors = extractors or cascades.cached_extractors(workspace)
    for model, share in _by_language([registry.find_model(workspace, name) for name in panel], corpus):
        for detector, basis, some in _by_fold(model, share, extractors):
            judged = detector.judge(some, _suspicious(model, detector))
            verdicts += [
                {name: row[name] for name in FIELDS} | {"model": model["name"], "basis": basis}
                for row in judged
            ]
    if failed := [row["model"] for row in verdicts if not isfinite(row["risk"])]:
        raise ArithmeticError(f"{failed[0]} gave a score that is not a number")
    return verdicts


def risk_over_time(workspace: Workspace, model_name: str, cascade: Corpus) -> list[Row]:
    """The risk at each age, in seconds, from what was known then. The last is the whole cascade's.

    Empty while the model must be trained again, so that its stored verdicts can still be read.
    """
    model, ages = registry.find_model(workspace, model_name), cascade.interactions["age"].to_numpy()
    if _detectors(model["folder"])[0].is_outdated():
        return []
    last = ages.max(initial=0)
    steps = MINUTES if len(ages) <= LARGE else MINUTES[::4]
    moments = [*(60.0 * minutes for minutes in steps if 60 * minutes < last), float(last)]
    ((detector, _, cascade),) = _by_fold(model, cascade, cascades.cached_extractors(workspace))
    copies = cascade.at_ages([timedelta(seconds=age) for age in moments])
    table = verdict_table(
        copies.news["id"], detector.predict_proba(copies), detector.classes, _suspicious(model, detector)
    )
    return [
        {"age": age, "interactions": int((ages <= age).sum()), "risk": risk}
        for age, risk in zip(moments, table["risk"], strict=True)
    ]


def _by_language(panel: list[Row], corpus: Corpus) -> Iterator[tuple[Row, Corpus]]:
    if len(panel) == 1:
        yield panel[0], corpus
        return
    places = {model["language"]: place for place, model in enumerate(panel)}
    chosen = [
        next((places[code] for code in codes if code in places), 0) for codes in plausible_languages(corpus)
    ]
    for place in sorted(set(chosen)):
        yield panel[place], corpus.select(corpus.news["id"].filter(pl.Series(chosen) == place))


def _by_fold(model: Row, corpus: Corpus, extractors: Extractors) -> Iterator[tuple[Detector, str, Corpus]]:
    """A cascade that the model learnt from goes to the fold's model that did not, where those are kept."""
    whole, *folds = _detectors(model["folder"])
    corpus = whole.prepare(corpus, extractors)
    left = np.ones(len(corpus), bool)
    for detector, basis in (
        (whole, PREDICTION),
        *((fold, OUT_OF_FOLD) for fold in folds),
        (whole, TRAINED_ON),
    ):
        taken = left if basis == TRAINED_ON else left & ~detector.trained_on(corpus)
        if taken.any():
            yield detector, basis, corpus.select(corpus.news["id"].filter(taken))
        left = left & ~taken


def _suspicious(model: Row, detector: Detector) -> list[str]:
    return [label for label in model["suspicious"] if label in detector.classes]


@lru_cache(maxsize=4)
def _detectors(folder: Path) -> list[Detector]:
    """A model's folder never changes: a purge writes a new one."""
    return [load_detector(one) for one in (folder, *fold_folders(folder))]
