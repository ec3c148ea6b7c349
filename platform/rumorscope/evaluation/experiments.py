"""Runs detectors side by side, and each against itself under an experiment's conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from itertools import combinations
from typing import Any

import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.defaults import DETECTOR
from rumorscope.detectors import Detector, Named, create_detector
from rumorscope.errors import InputError
from rumorscope.evaluation.conditions import BY_DETECTOR, conditions_of, in_paper, setting_text
from rumorscope.evaluation.crossvalidation import describe, measure, with_hard_split
from rumorscope.evaluation.folds import Folds, transfer_folds
from rumorscope.evaluation.intervals import Bootstrap
from rumorscope.evaluation.metrics import mcnemar
from rumorscope.evaluation.report import AS_SET, Report
from rumorscope.evaluation.trials import Bench, Condition, Trials

Plan = list[tuple[str, str, Condition]]  # an experiment, and one of its conditions by name


def experiment(
    corpus: Corpus,
    detectors: Sequence[Named] | Mapping[str, Named] = (DETECTOR,),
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
) -> Report:
    """Run the detectors on the same folds. With no experiment named, each gets those of its paper.

    `target` is the data set to test a transfer on. The other arguments are those of `evaluate`.
    """
    created = _by_label(detectors)
    _check([detector.name for detector in created.values()], experiments, target)
    plans = {
        label: _plan(detector, experiments or in_paper(detector), within)
        for label, detector in created.items()
    }
    work = [
        (chosen_folds, plans)
        for chosen_folds in with_hard_split(corpus, split, folds, fold, suspicious)[::-1]
    ]
    if target is not None:
        work.append(
            (transfer_folds(corpus, target, suspicious), {label: plan[:1] for label, plan in plans.items()})
        )
    if list(experiments) == ["transfer"]:
        work = work[-1:]
    return Report(
        settings={label: asdict(detector) for label, detector in created.items()},
        within_seconds=None if within is None else within.total_seconds(),
        splits=[
            _run(chosen_folds.with_duplicates(), created, planned, seeds, bench or Bench())
            for chosen_folds, planned in work
        ],
    )


def _by_label(detectors: Sequence[Named] | Mapping[str, Named]) -> dict[str, Detector]:
    """Create the detectors, each under its name and the settings in which it differs from namesakes."""
    if isinstance(detectors, Mapping):
        return {label: create_detector(detector) for label, detector in detectors.items()}
    created = list(map(create_detector, [detectors] if isinstance(detectors, str) else detectors))

    def label(detector: Detector) -> str:
        namesakes = [asdict(other) for other in created if other.name == detector.name]
        differences = (
            f"{name}={setting_text(value)}"
            for name, value in asdict(detector).items()
            if any(repr(other.get(name, value)) != repr(value) for other in namesakes)
        )
        return " ".join([detector.name, *differences])

    if len(labelled := {label(detector): detector for detector in created}) < len(created):
        raise InputError(
            "Two detectors have the same name and settings. Name each once, or label them in a dict."
        )
    return labelled


def _check(names: list[str], experiments: Sequence[str], target: Corpus | None) -> None:
    if "transfer" in experiments and target is None:
        raise InputError("A transfer needs the data set to test on: name it with --to")
    for name in experiments:
        if name in BY_DETECTOR and not BY_DETECTOR[name].keys() & names:
            raise InputError(f"The experiment {name} is for {', '.join(BY_DETECTOR[name])}")


def _plan(detector: Detector, experiments: Sequence[str], within: timedelta | None) -> Plan:
    varied = [(name, *variant) for name in experiments for variant in conditions_of(detector, name).items()]
    return [
        (name, variant, replace(condition, within=condition.within or within))
        for name, variant, condition in [(*AS_SET, Condition()), *varied]
    ]


def _run(
    folds: Folds, detectors: dict[str, Detector], plans: dict[str, Plan], seeds: int, bench: Bench
) -> dict[str, Any]:
    trials, bootstrap, results, baselines = Trials(folds, bench), Bootstrap.of(folds), [], {}
    for label, plan in plans.items():
        measured = measure(trials, detectors[label], [condition for *_, condition in plan], seeds, bootstrap)
        baseline = baselines[label] = measured[0]
        for (name, variant, condition), evaluation in zip(plan, measured, strict=True):
            is_paired = evaluation is not baseline and not condition.shuffled
            results.append(
                {"experiment": name, "condition": variant}
                | evaluation.metrics
                | {
                    "detector": label,
                    "change": evaluation.metrics["macro_f1"] - baseline.metrics["macro_f1"]
                    if is_paired
                    else None,
                    "p": mcnemar(baseline.predictions, evaluation.predictions)["p"] if is_paired else None,
                }
            )
    comparisons = [
        {"first": first, "second": second}
        | mcnemar(baselines[first].predictions, baselines[second].predictions)
        for first, second in combinations(baselines, 2)
    ]
    return describe(folds) | {"results": results, "comparisons": comparisons}
