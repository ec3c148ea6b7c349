"""Runs a model on cascades, each by the copy of it that never saw that cascade."""

from collections.abc import Iterator
from datetime import timedelta
from functools import lru_cache
from math import isfinite
from pathlib import Path

import numpy as np

from rumorscope.corpus import Corpus
from rumorscope.detectors import Detector, load_detector
from rumorscope.detectors.verdicts import verdict_table
from rumorscope.features.chinese import chinese_ids
from rumorscope.features.extractors import Extractors
from rumorscope.services.models import registry
from rumorscope.services.models.allowed import check_allowed
from rumorscope.services.models.files import fold_folders
from rumorscope.services.models.starters import chinese_starter
from rumorscope.services.review.verdicts import OUT_OF_FOLD, PREDICTION, TRAINED_ON
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store.sql import Row

FIELDS = ("news_id", "risk", "verdict", "reason", "evidence", "probabilities")
MINUTES = (0, 1, 3, 10, 30, 60, 180, 360, 720, 1440, 3 * 1440, 7 * 1440, 30 * 1440)
LARGE = 50_000  # interactions; each age costs a copy of them


def model_and_cascades(model: str | None, corpus: Corpus) -> tuple[str, Corpus]:
    """Return the model to use, and the cascades that it judges.

    With none named, the starter judges those in Chinese.
    """
    if model:
        return model, corpus
    return chinese_starter()["name"], corpus.select(chinese_ids(corpus))


def judge(workspace: Workspace, name: str, corpus: Corpus, extractors: Extractors | None = None) -> list[Row]:
    """Return the named model's verdict on each cascade."""
    if not len(corpus):
        return []
    model = registry.find_model(workspace, name)
    verdicts: list[Row] = [
        {field: row[field] for field in FIELDS} | {"model": model["name"], "basis": basis}
        for detector, basis, share in _by_fold(
            workspace, model, corpus, extractors or cascades.cached_extractors(workspace)
        )
        for row in detector.judge(share, _suspicious(model, detector))
    ]
    if failed := [row["model"] for row in verdicts if not isfinite(row["risk"])]:
        raise ArithmeticError(f"{failed[0]} gave a score that is not a number")
    return verdicts


def risk_over_time(workspace: Workspace, model_name: str, cascade: Corpus) -> list[Row]:
    """Return the risk at each age, in seconds, from what was known then. The last is the whole cascade's.

    Empty while the model must be trained again, so that its stored verdicts can still be read.
    """
    model, ages = registry.find_model(workspace, model_name), cascade.interactions["age"].to_numpy()
    if _detectors(workspace, model)[0].is_outdated():
        return []
    last = ages.max(initial=0)
    steps = MINUTES if len(ages) <= LARGE else MINUTES[::4]
    moments = [*(60.0 * minutes for minutes in steps if 60 * minutes < last), float(last)]
    ((detector, _, cascade),) = _by_fold(workspace, model, cascade, cascades.cached_extractors(workspace))
    copies = cascade.at_ages([timedelta(seconds=age) for age in moments])
    table = verdict_table(
        copies.news["id"], detector.predict_proba(copies), detector.classes, _suspicious(model, detector)
    )
    return [
        {"age": age, "interactions": int((ages <= age).sum()), "risk": risk}
        for age, risk in zip(moments, table["risk"], strict=True)
    ]


def _by_fold(
    workspace: Workspace, model: Row, corpus: Corpus, extractors: Extractors
) -> Iterator[tuple[Detector, str, Corpus]]:
    """Yield each detector with its basis and the cascades that it judges.

    A cascade that the model learnt from goes to the fold's model that did not, where those are kept.
    """
    whole, *folds = _detectors(workspace, model)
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


def _detectors(workspace: Workspace, model: Row) -> list[Detector]:
    """Return the model, and then its folds' models."""
    check_allowed(workspace, model["detector"])
    return _loaded(model["folder"], model["detector"])


@lru_cache(maxsize=4)
def _loaded(folder: Path, detector: str) -> list[Detector]:
    """Load a model and its folds' models. Caching is safe since a purge writes a new folder."""
    return [load_detector(path, detector) for path in (folder, *fold_folders(folder))]
