"""Training and cross-validating on a stored data set."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.detectors import Detector, check_detector, create_detector, detector_settings
from rumorscope.detectors.contract import classes_of
from rumorscope.detectors.verdicts import suspicious_among
from rumorscope.errors import InputError
from rumorscope.evaluation import Evaluation, evaluate
from rumorscope.evaluation.crossvalidation import Unsplittable
from rumorscope.evaluation.splits import read_folds
from rumorscope.services import cascades, jobs, models, scoring
from rumorscope.services.verdicts import OUT_OF_FOLD
from rumorscope.services.workspace import Workspace
from rumorscope.store import tables
from rumorscope.store.sql import Row

SHARED_SETTINGS = {"affect_model", "text_encoder", "segmentation", "edge_weights"}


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
        "shared": _shared_settings(workspace),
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
    learner = _configured(detector, settings, shared)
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


def cross_validate(
    workspace: Workspace,
    dataset: str,
    detector: str,
    settings: dict[str, Any] | None = None,
    suspicious: Sequence[str] = (),
    split: str | None = None,
    folds: Path | None = None,
    fold_column: str | None = None,
    within: timedelta | None = None,
) -> Evaluation:
    if bool(folds) != bool(fold_column) or (folds and split):
        raise InputError("Give either --split, or --folds together with --fold-column")
    given = read_folds(folds, fold_column) if folds and fold_column else None
    learner = _configured(detector, settings or {}, _shared_settings(workspace))
    corpus = learner.prepare(
        cascades.read_labelled(workspace, dataset)[0], cascades.cached_extractors(workspace)
    )
    return evaluate(
        corpus,
        learner,
        split=split or fold_column,
        folds=given,
        within=within,
        suspicious=suspicious,
        track=partial(_tracked, workspace),
    )


def write_predictions(evaluation: Evaluation, file: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    table = evaluation.predictions.select("news_id", "predicted", "risk", "label", "fold")
    text = pl.col(pl.String)
    is_formula = text.str.contains(r"^\s*[=+@-]") & ~text.str.contains(r"^-\d+$")
    table.with_columns(pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)).write_csv(file)


def _hardest_evaluation(
    workspace: Workspace, corpus: Corpus, learner: Detector, suspicious: list[str]
) -> Evaluation | None:
    for split in (None, "claim", "random"):
        with suppress(Unsplittable):
            return evaluate(
                corpus, learner, split=split, suspicious=suspicious, track=partial(_tracked, workspace)
            )
    return None


def _shared_settings(workspace: Workspace) -> dict[str, Any]:
    return workspace.settings.model_dump(mode="json", include=SHARED_SETTINGS)


def _configured(detector: str, settings: dict[str, Any], shared: dict[str, Any]) -> Detector:
    taken = {name: value for name, value in shared.items() if name in detector_settings(detector)}
    return create_detector(detector, **taken | settings)


def _tracked(workspace: Workspace, folds: list[str]) -> Iterator[str]:
    with workspace.progress("Cross-validating", len(folds)) as advance:
        for fold in folds:
            yield fold
            advance(1)
