"""Runs detectors side by side, and each against itself under an experiment's conditions."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from itertools import combinations
from typing import Any

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.defaults import DETECTOR
from rumorscope.detectors import Detector, create_detector
from rumorscope.errors import InputError
from rumorscope.evaluation.conditions import BY_DETECTOR, conditions_of, in_paper
from rumorscope.evaluation.crossvalidation import Evaluation, describe, measure, with_hard_split
from rumorscope.evaluation.folds import Folds, transfer_folds
from rumorscope.evaluation.metrics import mcnemar
from rumorscope.evaluation.trials import Bench, Condition, Trials

Plan = list[tuple[str, str, Condition]]  # an experiment, and one of its conditions by name
AS_SET = ("compare", "as set")


def experiment(
    corpus: Corpus,
    detectors: Sequence[str | Detector] = (DETECTOR,),
    experiments: Sequence[str] = (),
    *,
    target: Corpus | None = None,
    split: str | None = None,
    folds: pl.DataFrame | None = None,
    fold: str | None = None,
    within: timedelta | None = None,
    seeds: int = 1,
    suspicious: Sequence[str] = (),
    bench: Bench | None = None,
) -> dict[str, Any]:
    """A report, fit for JSON. With no experiment named, each detector gets those of its paper.

    `target` is the data set to test a transfer on. The other arguments are those of `evaluate`.
    """
    created = [create_detector(one) if isinstance(one, str) else one for one in detectors]
    _check(created, experiments, target)
    plans = {one: _plan(one, experiments or in_paper(one), within) for one in created}
    work = [(some, plans) for some in with_hard_split(corpus, split, folds, fold, suspicious)[::-1]]
    if target is not None:
        work.append(
            (transfer_folds(corpus, target, suspicious), {one: plan[:1] for one, plan in plans.items()})
        )
    if list(experiments) == ["transfer"]:
        work = work[-1:]
    return {
        "settings": {one.name: asdict(one) for one in created},
        "within_seconds": None if within is None else within.total_seconds(),
        "splits": [_run(some, planned, seeds, bench or Bench()) for some, planned in work],
    }


def report_of(evaluation: Evaluation) -> dict[str, Any]:
    """One evaluation, in the shape that `experiment` gives."""
    scores, as_set = evaluation.metrics, dict(zip(("experiment", "condition"), AS_SET, strict=True))
    splits = [
        {name: one[name] for name in ("split", "folds", "notes", "audit")}
        | {"results": [as_set | one | {"change": None, "p": None}], "comparisons": []}
        for one in filter(None, (scores["hard_split"], scores))
    ]
    return {
        "settings": {scores["detector"]: scores["settings"]},
        "within_seconds": scores["within_seconds"],
        "splits": splits,
    }


def _check(detectors: list[Detector], experiments: Sequence[str], target: Corpus | None) -> None:
    names = [detector.name for detector in detectors]
    if len(set(names)) < len(names):
        raise InputError("Name each detector once")
    if "transfer" in experiments and target is None:
        raise InputError("A transfer needs the data set to test on: name it with --to")
    for name in experiments:
        if name in BY_DETECTOR and not BY_DETECTOR[name].keys() & names:
            raise InputError(f"The experiment {name} is for {', '.join(BY_DETECTOR[name])}")


def _plan(detector: Detector, experiments: Sequence[str], within: timedelta | None) -> Plan:
    varied = [(name, *one) for name in experiments for one in conditions_of(detector, name).items()]
    return [
        (name, variant, replace(condition, within=condition.within or within))
        for name, variant, condition in [(*AS_SET, Condition()), *varied]
    ]


def _run(folds: Folds, plans: dict[Detector, Plan], seeds: int, bench: Bench) -> dict[str, Any]:
    trials, results, baselines = Trials(folds, bench), [], {}
    for detector, plan in plans.items():
        measured = measure(trials, detector, [condition for *_, condition in plan], seeds)
        baseline = baselines[detector.name] = measured[0]
        for (name, variant, condition), one in zip(plan, measured, strict=True):
            is_paired = one is not baseline and not condition.shuffled
            results.append(
                {"experiment": name, "condition": variant}
                | one.metrics
                | {
                    "change": one.metrics["macro_f1"] - baseline.metrics["macro_f1"] if is_paired else None,
                    "p": mcnemar(baseline.predictions, one.predictions)["p"] if is_paired else None,
                }
            )
    comparisons = [
        {"first": first, "second": second}
        | mcnemar(baselines[first].predictions, baselines[second].predictions)
        for first, second in combinations(baselines, 2)
    ]
    return describe(folds) | {"results": results, "comparisons": comparisons}
