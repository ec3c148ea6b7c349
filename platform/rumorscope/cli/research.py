"""Evaluations and experiments."""

from pathlib import Path
from typing import Annotated

import typer

from rumorscope.cli import options
from rumorscope.cli.output import opened_workspace, print_result
from rumorscope.cli.scores import describe_metrics, describe_report
from rumorscope.defaults import DETECTOR
from rumorscope.errors import InputError

commands = typer.Typer()

Split = Annotated[
    str | None,
    typer.Option(help="random, claim, event or time. Default: event if there are events, else claim."),
]
FoldsFile = Annotated[Path | None, typer.Option(help="A CSV file with `news_id` and a column of folds.")]
FoldColumn = Annotated[str | None, typer.Option(help="That column.")]
Fold = Annotated[str | None, typer.Option(help="Test on this fold alone.")]
Seeds = Annotated[int, typer.Option(min=1, max=100, help="Repeat with this many seeds.")]
Labels = Annotated[
    list[str] | None, typer.Option(metavar="RAW=LABEL", help="Read a label as another, or as none.")
]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Write a report with plots, and its JSON beside it.")
]
Table = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the scores as a .csv or .tex table.")]


@commands.command()
def evaluate(
    dataset: options.Dataset,
    detector: options.DetectorName = DETECTOR,
    split: Split = None,
    folds: FoldsFile = None,
    fold_column: FoldColumn = None,
    fold: Fold = None,
    within: options.Within = None,
    seeds: Seeds = 1,
    predictions: Annotated[
        Path | None, typer.Option(help="Write each cascade's prediction to this CSV file.")
    ] = None,
    report: Report = None,
    table: Table = None,
    settings: options.DetectorSettings = None,
    suspicious: options.Suspicious = None,
    label: Labels = None,
    as_json: options.Json = False,
) -> None:
    """Cross-validate a detector on a data set's labelled cascades, and audit the folds for leaks."""
    from rumorscope.evaluation.report import write_report
    from rumorscope.services.models.experiments import Design, cross_validate, write_predictions

    _check_writable("--predictions", predictions)
    _check_report(report)
    _check_writable("--table", table, ".csv", ".tex")
    labels, given = options.pairs("--label", label), options.detector_settings(settings)
    design = Design(split, folds, fold_column, fold, options.age(within), seeds, suspicious or (), labels)
    with opened_workspace() as workspace:
        evaluation = cross_validate(workspace, dataset, detector, given, design)
    (result := evaluation.report()).update(dataset=dataset, target=None)
    if report:
        write_report(result, report)
    if table:
        result.write(table)
    if predictions:
        write_predictions(evaluation, predictions)
    print_result(evaluation.metrics, as_json, describe_metrics)


@commands.command()
def experiment(
    dataset: options.Dataset,
    names: Annotated[
        list[str] | None,
        typer.Argument(help="See docs/evaluation.md. Default: the experiments of each detector's paper."),
    ] = None,
    detector: Annotated[
        list[str] | None,
        typer.Option(help="A detector, 'DETECTOR NAME=VALUE' or `all`. Repeat it to compare."),
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="DATASET", help="Test a transfer to this data set.")
    ] = None,
    split: Split = None,
    folds: FoldsFile = None,
    fold_column: FoldColumn = None,
    fold: Fold = None,
    within: options.Within = None,
    seeds: Seeds = 1,
    report: Report = None,
    table: Table = None,
    settings: options.DetectorSettings = None,
    suspicious: options.Suspicious = None,
    label: Labels = None,
    as_json: options.Json = False,
) -> None:
    """Compare detectors, and run ablations, early detection, transfer, noise and other experiments."""
    from rumorscope.detectors import detector_names
    from rumorscope.evaluation.report import write_report
    from rumorscope.services.models.experiments import Design, run_experiments

    _check_report(report)
    _check_writable("--table", table, ".csv", ".tex")
    named = detector_names() if detector == ["all"] else detector or [DETECTOR]
    detectors = [
        (name, options.detector_settings(own)) for name, *own in (spec.split() or [spec] for spec in named)
    ]
    labels, given = options.pairs("--label", label), options.detector_settings(settings)
    design = Design(split, folds, fold_column, fold, options.age(within), seeds, suspicious or (), labels)
    with opened_workspace() as workspace:
        result = run_experiments(workspace, dataset, detectors, names or (), given, design, to)
    if report:
        write_report(result, report)
    if table:
        result.write(table)
    print_result(result, as_json, describe_report)


def _check_writable(flag: str, file: Path | None, *suffixes: str) -> None:
    """Refuse an output path that cannot be written, before a long run starts."""
    if file and (
        file.is_dir() or not file.parent.is_dir() or (suffixes and file.suffix.lower() not in suffixes)
    ):
        kind = f"{' or '.join(suffixes)} file".strip()
        raise InputError(f"{flag} {file}: name a {kind} in a folder that exists")


def _check_report(report: Path | None) -> None:
    """Refuse a report whose JSON would replace a file that is not part of an earlier report."""
    _check_writable("--report", report, ".html")
    if report and (beside := report.with_suffix(".json")).exists() and not report.exists():
        raise InputError(f"--report {report}: its JSON would replace {beside}. Choose another name.")
