"""Evaluations and experiments on a stored data set. A run that is cut short goes on where it stopped."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.detectors import Detector, create_detector, detector_settings
from rumorscope.errors import InputError
from rumorscope.evaluation import Evaluation, Report, evaluate, experiment
from rumorscope.evaluation.folds import relabelled
from rumorscope.evaluation.trials import Bench
from rumorscope.exports.sheets import inert
from rumorscope.readers.folds import read_folds
from rumorscope.services.models.allowed import allow
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store.sql.caches import CachedTrials

SHARED_SETTINGS = {"affect_model", "text_encoder", "segmentation", "edge_weights"}


@dataclass(frozen=True)
class Design:
    """An evaluation's options: its split, age limit, seeds and labels."""

    split: str | None = None
    folds: Path | None = None
    fold_column: str | None = None
    fold: str | None = None
    within: timedelta | None = None
    seeds: int = 1
    suspicious: Sequence[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)

    def arguments(self) -> dict[str, Any]:
        if bool(self.folds) != bool(self.fold_column) or (self.folds and self.split):
            raise InputError("Give either --split, or --folds together with --fold-column")
        return {name: getattr(self, name) for name in ("fold", "within", "seeds", "suspicious")} | {
            "split": self.split or self.fold_column,
            "folds": read_folds(self.folds, self.fold_column) if self.folds and self.fold_column else None,
        }


def cross_validate(
    workspace: Workspace, dataset: str, detector: str, settings: dict[str, Any], design: Design
) -> Evaluation:
    allow(workspace, detector)
    arguments, learner = design.arguments(), configured(detector, settings, shared_settings(workspace))
    (corpus,) = _read(workspace, [dataset], design.labels)
    return evaluate(corpus, learner, bench=bench_of(workspace), **arguments)


def run_experiments(
    workspace: Workspace,
    dataset: str,
    detectors: Sequence[str | tuple[str, dict[str, Any]]],
    experiments: Sequence[str],
    settings: dict[str, Any],
    design: Design,
    target: str | None = None,
) -> Report:
    """Compare the detectors. Each may bring its own settings, and takes the `settings` that it has."""
    chosen = [(choice, {}) if isinstance(choice, str) else choice for choice in detectors]
    for detector, _ in chosen:
        allow(workspace, detector)
    arguments, known = (
        design.arguments(),
        {name for detector, _ in chosen for name in detector_settings(detector)},
    )
    unknown = {name: value for name, value in settings.items() if name not in known}
    learners = [
        configured(detector, unknown | own, shared_settings(workspace) | settings) for detector, own in chosen
    ]
    corpus, *other = _read(workspace, [dataset, *filter(None, [target])], design.labels)
    report = experiment(
        corpus, learners, experiments, target=next(iter(other), None), bench=bench_of(workspace), **arguments
    )
    return Report(dataset=dataset, target=target, **report)


def write_predictions(evaluation: Evaluation, file: Path) -> None:
    table = evaluation.predictions.select("news_id", "predicted", "risk", "label", "fold")
    table.with_columns(inert(pl.col(pl.String))).write_csv(file)


def bench_of(workspace: Workspace) -> Bench:
    memo = CachedTrials(workspace.home / "trials")
    return Bench(cascades.cached_extractors(workspace), memo, partial(_tracked, workspace))


def shared_settings(workspace: Workspace) -> dict[str, Any]:
    return workspace.settings.model_dump(mode="json", include=SHARED_SETTINGS)


def configured(detector: str, settings: dict[str, Any], shared: dict[str, Any]) -> Detector:
    """Create the detector from `settings`, and from those of the `shared` settings that it has."""
    taken = {name: value for name, value in shared.items() if name in detector_settings(detector)}
    return create_detector(detector, **taken | settings)


def _read(workspace: Workspace, datasets: list[str], labels: Mapping[str, str]) -> list[Corpus]:
    corpora = [cascades.read_labelled(workspace, dataset) for dataset in datasets]
    known = sorted({label for corpus in corpora for label in corpus.news["label"].unique()})
    if unknown := [raw for raw in labels if raw.strip().lower() not in known]:
        raise InputError(f"--label {unknown[0]}: the labels are {', '.join(known)}")
    return [relabelled(corpus, labels) for corpus in corpora]


def _tracked(workspace: Workspace, description: str, steps: list[Any]) -> Iterator[Any]:
    with workspace.progress(description, len(steps)) as advance:
        for step in steps:
            yield step
            advance(1)
