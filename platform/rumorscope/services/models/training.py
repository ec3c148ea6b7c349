"""Training on a stored data set."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

from rumorscope.corpus import Corpus
from rumorscope.detectors import Detector
from rumorscope.detectors.contract import classes_of, read_description
from rumorscope.detectors.verdicts import suspicious_among
from rumorscope.evaluation.contest import contest, first_folds, skill
from rumorscope.evaluation.crossvalidation import Evaluation, describe, measure
from rumorscope.evaluation.folds import Folds, Unsplittable, split_folds
from rumorscope.evaluation.trials import Condition, Trials
from rumorscope.services import jobs
from rumorscope.services.models import registry
from rumorscope.services.models.allowed import allow, check_allowed, load_model
from rumorscope.services.models.baseline import default_priorities
from rumorscope.services.models.experiments import bench_of, configured, shared_settings
from rumorscope.services.models.files import new_model_folder
from rumorscope.services.models.labels import labels_of, read_with_labels
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store.sql import Row, tables

# What a new model must do to become current: win `all` tests, show `skill` alone, or `nothing`.
Hurdle = Literal["all", "skill", "nothing"]


def train(
    workspace: Workspace,
    dataset: str,
    detector: str,
    settings: dict[str, Any] | None = None,
    suspicious: Sequence[str] = (),
    out_of_fold: bool = False,
    hurdle: Hurdle = "all",
) -> Row:
    """Train a model. It becomes current if it shows skill on held-out cascades, and is not the worse.

    With `out_of_fold`, it keeps a model for each fold, to judge the cascades that it learnt from.
    """
    workspace.datasets(dataset)
    allow(workspace, detector)
    arguments = {
        "dataset": dataset,
        "detector": detector,
        "settings": settings or {},
        "shared": shared_settings(workspace),
        "suspicious": list(suspicious),
        "out_of_fold": out_of_fold,
        "hurdle": hurdle,
    }
    (name,) = jobs.run(workspace, "train", [arguments]).results
    return next(model for model in registry.list_models(workspace) if model["name"] == name)


def retrain(workspace: Workspace, dataset: str, out_of_fold: bool = False) -> Row | None:
    """Train again as the current model was, or else the newest, unless nothing has changed since."""
    if not (own := [model for model in registry.list_models(workspace) if model["dataset"] == dataset]):
        return None
    last = next((model for model in own if model["current"]), own[-1])
    check_allowed(workspace, last["detector"])
    labels, folder = labels_of(workspace, dataset), registry.find_model(workspace, last["name"])["folder"]
    out_of_fold = out_of_fold or last["training"]["out_of_fold"]
    is_tried = any(
        model["detector"] == last["detector"]
        for model in models_on_current_labels(workspace, dataset, out_of_fold)
    )
    if len(set(labels.by_id.values())) < 2 or (
        is_tried and not (last["current"] and load_model(workspace, last, folder).is_outdated())
    ):
        return None
    suspicious = [label for label in last["suspicious"] if label in labels.by_id.values()]
    is_same_model = last["current"] and last["training"]["labels"] == labels.digest
    settings = read_description(folder)["settings"]
    return train(
        workspace,
        dataset,
        last["detector"],
        settings,
        suspicious,
        out_of_fold,
        "nothing" if is_same_model else "all",
    )


def models_on_current_labels(workspace: Workspace, dataset: str, out_of_fold: bool) -> list[Row]:
    """Return the models that learnt from the data set's labels as they are today, the oldest first."""
    digest = labels_of(workspace, dataset).digest
    return [
        model
        for model in registry.list_models(workspace)
        if (model["dataset"], model["training"]["labels"]) == (dataset, digest)
        and model["training"]["out_of_fold"] >= out_of_fold
    ]


def store_model(
    workspace: Workspace,
    job: int,
    dataset: str,
    detector: str,
    settings: dict[str, Any],
    shared: dict[str, Any],
    suspicious: list[str],
    out_of_fold: bool,
    hurdle: Hurdle,
) -> str:
    """Train, test and store a model, and return its name. This is the `train` job's step."""
    if trained := workspace.sql.rows(tables.models.select().filter_by(job=job)):
        return trained[0]["name"]
    learner, labels = configured(detector, settings, shared), labels_of(workspace, dataset)
    corpus = read_with_labels(workspace, dataset, labels)
    suspicious = suspicious_among(classes_of(corpus), suspicious)
    corpus = learner.prepare(corpus, extractors := cascades.cached_extractors(workspace))
    current = registry.current_model(workspace, dataset) if hurdle == "all" else None

    metrics = tested = compared = None
    with new_model_folder(workspace) as folder:
        if folds := _hardest_folds(corpus, suspicious):
            folds = folds if out_of_fold else first_folds(folds)
            held_out = _cross_validated(workspace, folds, learner, folder if out_of_fold else None)
            metrics = describe(folds) | held_out.metrics
            priorities = default_priorities(
                workspace, dataset, corpus.select(held_out.predictions["news_id"]), shared["text_encoder"]
            )
            tested = skill(held_out.predictions.with_columns(priority=priorities), suspicious)
            if current and not (rival := load_model(workspace, current, current["folder"])).is_outdated():
                compared = contest(first_folds(folds), held_out.predictions, rival, extractors)
                compared = compared | {"against": current["name"]} if compared else None
        with workspace.progress(f"Training {learner.name}", None):
            learner.fit(corpus).save(folder)
    is_worse = compared and compared["new"] < compared["current"]
    takes_over = hurdle == "nothing" or (tested and tested["passed"] and not is_worse)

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
            "skill": tested or {"passed": False, "cascades": 0},
            "contest": compared,
        },
        promoted_at=tables.now() if takes_over else None,
    )
    with workspace.lock("naming"):
        name = f"{learner.name}-{dataset}-{len(registry.list_models(workspace)) + 1}"
        workspace.sql.execute(listing.values(name=name))
    return name


def _hardest_folds(corpus: Corpus, suspicious: list[str]) -> Folds | None:
    for split in (None, "claim", "random"):
        with suppress(Unsplittable):
            return split_folds(corpus, split, None, suspicious)
    return None


def _cross_validated(
    workspace: Workspace, folds: Folds, learner: Detector, folder: Path | None
) -> Evaluation:
    """Cross-validate the learner, and save each fold's model in the `folder`, if there is one."""
    numbers = count()

    def keep(fitted: Detector) -> None:
        if folder and 0 < len(set(fitted.classes) & set(folds.suspicious)) < len(fitted.classes):
            fitted.save(folder / f"fold-{next(numbers)}")

    trials = Trials(folds, replace(bench_of(workspace), memo={}, keep=keep))
    return measure(trials, learner, [Condition()], seeds=1)[0]
