"""Training on a stored data set."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.detectors import Detector, check_detector
from rumorscope.detectors.contract import classes_of
from rumorscope.detectors.verdicts import suspicious_among
from rumorscope.evaluation import Evaluation, evaluate
from rumorscope.evaluation.folds import Unsplittable
from rumorscope.services import cascades, jobs, models, scoring
from rumorscope.services.researching import bench_of, configured, shared_settings
from rumorscope.services.verdicts import OUT_OF_FOLD
from rumorscope.services.workspace import Workspace
from rumorscope.store import tables
from rumorscope.store.sql import Row


def train(
    workspace: Workspace,
    dataset: str,
    detector: str,
    settings: dict[str, Any] | None = None,
    suspicious: Sequence[str] = (),
    out_of_fold: bool = False,
) -> Row:
    """Trains a model and makes it the data set's current one.

    With `out_of_fold`, each labelled cascade also gets a verdict from a model that never saw it.
    """
    workspace.datasets(dataset)
    check_detector(detector)
    arguments = {
        "dataset": dataset,
        "detector": detector,
        "settings": settings or {},
        "shared": shared_settings(workspace),
        "suspicious": list(suspicious),
        "out_of_fold": out_of_fold,
    }
    (name,) = jobs.run(workspace, "train", [arguments]).results
    return next(model for model in models.list_models(workspace) if model["name"] == name)


def store_model(
    workspace: Workspace,
    job: int,
    dataset: str,
    detector: str,
    settings: dict[str, Any],
    shared: dict[str, Any],
    suspicious: list[str],
    out_of_fold: bool,
) -> str:
    """The step that a `gpu` worker runs."""
    if trained := workspace.sql.rows(tables.models.select().filter_by(job=job)):
        return trained[0]["name"]
    learner = configured(detector, settings, shared)
    corpus, revisions = cascades.read_labelled(workspace, dataset)
    suspicious = suspicious_among(classes_of(corpus), suspicious)
    corpus = learner.prepare(corpus, cascades.cached_extractors(workspace))
    evaluation = _hardest_evaluation(workspace, corpus, learner, suspicious) if out_of_fold else None
    with workspace.progress(f"Training {detector}", None):
        learner.fit(corpus)

    folder = f"{workspace.id}-{job}"
    learner.save(workspace.home / "models" / folder)
    listing = tables.models.insert().values(
        job=job,
        detector=detector,
        dataset=dataset,
        platform=corpus.platform,
        synthetic=workspace.datasets(dataset)[0]["synthetic"],
        script=models.main_script(workspace, dataset),
        folder=folder,
        classes=learner.classes,
        suspicious=suspicious,
        cascades=len(corpus),
        metrics=evaluation and evaluation.metrics,
        promoted_at=tables.now(),
    )
    with workspace.lock("naming"):
        name = f"{detector}-{dataset}-{len(models.list_models(workspace)) + 1}"
        if evaluation:
            verdicts = evaluation.predictions.with_columns(basis=pl.lit(OUT_OF_FOLD))
            scoring.record(workspace, dataset, name, verdicts, revisions, listing.values(name=name))
        else:
            workspace.sql.execute(listing.values(name=name))
    return name


def _hardest_evaluation(
    workspace: Workspace, corpus: Corpus, learner: Detector, suspicious: list[str]
) -> Evaluation | None:
    for split in (None, "claim", "random"):
        with suppress(Unsplittable):
            return evaluate(corpus, learner, split=split, suspicious=suspicious, bench=bench_of(workspace))
    return None
