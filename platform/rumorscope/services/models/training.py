"""Training on a stored data set."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from rumorscope.corpus import Corpus
from rumorscope.detectors import Detector, check_detector, load_detector
from rumorscope.detectors.contract import classes_of, read_description
from rumorscope.detectors.verdicts import suspicious_among
from rumorscope.evaluation.contest import contest
from rumorscope.evaluation.crossvalidation import describe, measure
from rumorscope.evaluation.folds import Folds, Unsplittable, split_folds
from rumorscope.evaluation.trials import Condition, Trials
from rumorscope.services import jobs
from rumorscope.services.models import registry
from rumorscope.services.models.experiments import bench_of, configured, shared_settings
from rumorscope.services.models.files import new_model_folder
from rumorscope.services.models.labels import labels_of, read_with
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store.sql import Row, tables


def train(
    workspace: Workspace,
    dataset: str,
    detector: str,
    settings: dict[str, Any] | None = None,
    suspicious: Sequence[str] = (),
    out_of_fold: bool = False,
    force: bool = False,
) -> Row:
    """Trains a model. It becomes the data set's current one unless it is worse on held-out cascades.

    With `out_of_fold`, it keeps a model for each fold, to judge the cascades that it learnt from.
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
        "force": force,
    }
    (name,) = jobs.run(workspace, "train", [arguments]).results
    return next(model for model in registry.list_models(workspace) if model["name"] == name)


def retrain(workspace: Workspace, dataset: str, out_of_fold: bool = False) -> Row | None:
    """As the current model was trained, unless that has been tried with today's labels and affect model."""
    if not (current := registry.current_model(workspace, dataset)):
        return None
    labels, out_of_fold = labels_of(workspace, dataset), out_of_fold or current["training"]["out_of_fold"]
    tried = (
        model["training"]
        for model in registry.list_models(workspace)
        if (model["dataset"], model["detector"]) == (dataset, current["detector"])
    )
    is_tried = any(one["labels"] == labels.digest and one["out_of_fold"] >= out_of_fold for one in tried)
    if len(set(labels.by_id.values())) < 2 or (
        is_tried and not load_detector(current["folder"]).is_outdated()
    ):
        return None
    settings = read_description(current["folder"])["settings"]
    suspicious = [label for label in current["suspicious"] if label in labels.by_id.values()]
    is_same_model = current["training"]["labels"] == labels.digest
    return train(
        workspace, dataset, current["detector"], settings, suspicious, out_of_fold, force=is_same_model
    )


def store_model(
    workspace: Workspace,
    job: int,
    dataset: str,
    detector: str,
    settings: dict[str, Any],
    shared: dict[str, Any],
    suspicious: list[str],
    out_of_fold: bool,
    force: bool,
) -> str:
    """The step that a `gpu` worker runs."""
    if trained := workspace.sql.rows(tables.models.select().filter_by(job=job)):
        return trained[0]["name"]
    learner, labels = configured(detector, settings, shared), labels_of(workspace, dataset)
    corpus = read_with(workspace, dataset, labels)
    suspicious = suspicious_among(classes_of(corpus), suspicious)
    corpus = learner.prepare(corpus, extractors := cascades.cached_extractors(workspace))
    current = None if force else registry.current_model(workspace, dataset)

    folds = _hardest_folds(corpus, suspicious) if out_of_fold or current else None
    with new_model_folder(workspace) as folder:
        metrics = _cross_validated(workspace, folds, learner, folder) if folds and out_of_fold else None
        with workspace.progress(f"Training {detector}", None):
            result: dict[str, Any] = {}
            if folds and current and not (rival := load_detector(current["folder"])).is_outdated():
                result = contest(folds, learner, rival, extractors) | {"against": current["name"]}
            learner.fit(corpus).save(folder)

    listing = tables.models.insert().values(
        job=job,
        detector=detector,
        dataset=dataset,
        platform=corpus.platform,
        synthetic=workspace.datasets(dataset)[0]["synthetic"],
        language=next(iter(registry.languages_in(workspace, dataset)), None),
        folder=folder.name,
        classes=learner.classes,
        suspicious=suspicious,
        cascades=len(corpus),
        metrics=metrics,
        training={
            "labels": labels.digest,
            "reviewed": labels.reviewed,
            "unused_decisions": labels.unused,
            "out_of_fold": out_of_fold,
            "contest": result if result.get("cascades") else None,
        },
        promoted_at=None if result.get("new", 0) < result.get("current", 0) else tables.now(),
    )
    with workspace.lock("naming"):
        name = f"{detector}-{dataset}-{len(registry.list_models(workspace)) + 1}"
        workspace.sql.execute(listing.values(name=name))
    return name


def _hardest_folds(corpus: Corpus, suspicious: list[str]) -> Folds | None:
    for split in (None, "claim", "random"):
        with suppress(Unsplittable):
            return split_folds(corpus, split, None, suspicious)
    return None


def _cross_validated(workspace: Workspace, folds: Folds, learner: Detector, folder: Path) -> dict[str, Any]:
    numbers = count()

    def keep(fitted: Detector) -> None:
        if 0 < len(set(fitted.classes) & set(folds.suspicious)) < len(fitted.classes):
            fitted.save(folder / f"fold-{next(numbers)}")

    trials = Trials(folds, replace(bench_of(workspace), memo={}, keep=keep))
    return describe(folds) | measure(trials, learner, [Condition()], seeds=1)[0].metrics
