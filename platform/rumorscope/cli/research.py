"""Evaluations, experiments and emotion patterns."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rumorscope.cli import options
from rumorscope.cli.output import opened_workspace, print_result, print_table, say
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
    settings: options.DetectorSettings = None,
    suspicious: options.Suspicious = None,
    label: Labels = None,
    as_json: options.Json = False,
) -> None:
    """Cross-validate a detector on a data set's labelled cascades, and audit the folds for leaks."""
    from rumorscope.evaluation.experiments import report_of
    from rumorscope.evaluation.report import write_report
    from rumorscope.services.researching import Design, cross_validate, write_predictions

    _check_writable("--predictions", predictions)
    _check_writable("--report", report, ".html")
    labels, given = options.pairs("--label", label), options.detector_settings(settings)
    design = Design(split, folds, fold_column, fold, options.age(within), seeds, suspicious or (), labels)
    with opened_workspace() as workspace:
        evaluation = cross_validate(workspace, dataset, detector, given, design)
    if report:
        write_report({"dataset": dataset, "target": None} | report_of(evaluation), report)
    if predictions:
        write_predictions(evaluation, predictions)
    print_result(evaluation.metrics, as_json, _describe_metrics)


@commands.command()
def experiment(
    dataset: options.Dataset,
    names: Annotated[
        list[str] | None,
        typer.Argument(help="See docs/evaluation.md. Default: the experiments of each detector's paper."),
    ] = None,
    detector: Annotated[
        list[str] | None, typer.Option(help="A detector, or `all`. Repeat it to compare.")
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
    settings: options.DetectorSettings = None,
    suspicious: options.Suspicious = None,
    label: Labels = None,
    as_json: options.Json = False,
) -> None:
    """Compare detectors, and run ablations, early detection, transfer, noise and other experiments."""
    from rumorscope.detectors import DETECTORS
    from rumorscope.evaluation.report import write_report
    from rumorscope.services.researching import Design, run_experiments

    _check_writable("--report", report, ".html")
    detectors = list(DETECTORS) if detector == ["all"] else detector or [DETECTOR]
    labels, given = options.pairs("--label", label), options.detector_settings(settings)
    design = Design(split, folds, fold_column, fold, options.age(within), seeds, suspicious or (), labels)
    with opened_workspace() as workspace:
        result = run_experiments(workspace, dataset, detectors, names or (), given, design, to)
    if report:
        write_report(result, report)
    print_result(result, as_json, _describe_report)


@commands.command()
def patterns(
    dataset: options.Dataset,
    support: Annotated[float, typer.Option(min=0.001, max=1, help="The least share of posts.")] = 0.02,
    confidence: Annotated[float, typer.Option(min=0, max=1, help="A rule's least confidence.")] = 0.6,
    longest: Annotated[int, typer.Option(min=2, max=5, help="The most emotions in a pattern.")] = 4,
    limit: Annotated[int, typer.Option(min=1, help="The most rows of each table. JSON has all.")] = 10,
    as_json: options.Json = False,
) -> None:
    """Find how the posts' emotions, and their order, differ between labels."""
    from rumorscope.services.patterns import emotion_patterns

    with opened_workspace() as workspace:
        found = emotion_patterns(workspace, dataset, support, confidence, longest)
    print_result(found, as_json, lambda scopes: _describe_patterns(scopes, limit))


def _check_writable(flag: str, file: Path | None, suffix: str | None = None) -> None:
    """Before a long run, not after it."""
    if file and (file.is_dir() or not file.parent.is_dir() or suffix not in (None, file.suffix.lower())):
        raise InputError(
            f"{flag} {file}: name a {suffix + ' ' if suffix else ''}file in a folder that exists"
        )


def _describe_metrics(scores: dict[str, Any]) -> None:
    from rumorscope.evaluation.report import SCORES, score_text

    if scores.get("hard_split"):
        _describe_metrics(scores["hard_split"])
        say()
    say(f"{scores['detector']} on {scores['cascades']:,} cascades, {_split_text(scores)}")
    say(", ".join(f"{title} {score_text(scores, name)}" for name, title in SCORES.items()))
    print_table(
        {"label": label, "F1": scores["f1"].get(label)}
        | {f"as {predicted}": count for predicted, count in zip(scores["classes"], row, strict=True)}
        for label, row in zip(scores["classes"], scores["confusion"], strict=True)
    )
    _describe_audit(scores)


def _describe_report(report: dict[str, Any]) -> None:
    from rumorscope.evaluation.report import result_rows

    for split in report["splits"]:
        say(f"{report['dataset']}, {_split_text(split)}")
        print_table(result_rows(split["results"]))
        for pair in split["comparisons"]:
            say(
                "{first} alone is right {only_first:,} times, {second} {only_second:,}: p = {p:.2g}".format(
                    **pair
                )
            )
        _describe_audit(split)
        say()


def _split_text(split: dict[str, Any]) -> str:
    return f"{split['split']} split" + (
        f", fold {split['folds'][0]} alone" if len(split["folds"]) == 1 else ""
    )


def _describe_audit(split: dict[str, Any]) -> None:
    for remark in split["notes"]:
        say(remark)
    audit = split["audit"]
    probes = ", ".join(f"{one['probe']} {one['macro_f1']:.1%}" for one in audit["probes"])
    say(f"Leak audit: {probes}; near-duplicates {audit['near_duplicates']:.0%}.")
    for flag in audit["flags"]:
        say(f"  Possible leak. {flag}.")


def _describe_patterns(scopes: list[dict[str, Any]], limit: int) -> None:
    for scope in scopes:
        posts = ", ".join(f"{count:,} {label}" for label, count in scope["posts"].items())
        say(f"{scope['domain'] or 'All posts'}: {posts}. q is the p-value, corrected for the many tests.")
        for table in ("frequencies", "transitions", "patterns"):
            say()
            print_table(
                {table: " > ".join(row["emotions"])}
                | {f"in {label}": share for label, share in row["share"].items()}
                | {"q": f"{row['q']:.1g}"}
                for row in scope[table][:limit]
            )
        say()
        print_table(
            {"rules": " + ".join(row["emotions"])}
            | {name: row[name] for name in ("label", "support", "confidence", "lift")}
            | {"q": f"{row['q']:.1g}"}
            for row in scope["rules"][:limit]
        )
        say()
