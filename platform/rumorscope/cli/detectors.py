"""Training, scoring and evaluating."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rumorscope.cli import options
from rumorscope.cli.output import opened_workspace, print_result, print_table, say
from rumorscope.cli.results import describe_set_aside
from rumorscope.defaults import DETECTOR
from rumorscope.errors import InputError

commands = typer.Typer()


@commands.command()
def train(
    dataset: options.Dataset,
    detector: options.DetectorName = DETECTOR,
    settings: options.DetectorSettings = None,
    suspicious: options.Suspicious = None,
    as_json: options.Json = False,
) -> None:
    """Train a model on a data set's labelled cascades, and make it that data set's current one."""
    from rumorscope.services.training import train

    def describe(model: dict[str, Any]) -> None:
        say(f"Trained {model['name']} on {model['cascades']:,} cascades: {', '.join(model['classes'])}.")

    with opened_workspace() as workspace:
        model = train(workspace, dataset, detector, options.detector_settings(settings), suspicious or ())
    print_result(model, as_json, describe)


@commands.command()
def score(
    dataset: options.AnyDataset = None,
    model: Annotated[str | None, typer.Option(help="Default: each data set's current model.")] = None,
    as_json: options.Json = False,
) -> None:
    """Bring features, then verdicts, up to date."""
    from rumorscope.services.scoring import score

    def describe(result: dict[str, Any]) -> None:
        used = ", ".join(f"{name} with {model}" for name, model in result["models"].items())
        say(f"Scored {result['scored']:,} cascades ({used}).")
        for name in result["unscored"]:
            say(f"No model suits {name}: train one, or name one with --model.")
        describe_set_aside(result)

    with opened_workspace() as workspace:
        print_result(score(workspace, dataset, model), as_json, describe)


@commands.command()
def models(
    promote: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Make it its data set's current one.")
    ] = None,
    rollback: Annotated[
        str | None, typer.Option(metavar="DATASET", help="Go back to its previous model.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List the trained models, promote one, or roll back."""
    from rumorscope.services import models

    def describe(rows: list[dict[str, Any]]) -> None:
        print_table(
            (
                row
                | {"macro_f1": (row["metrics"] or {}).get("macro_f1"), "classes": ", ".join(row["classes"])}
                for row in rows
            ),
            ["name", "current", "cascades", "classes", "macro_f1", "created_at"],
        )

    with opened_workspace() as workspace:
        if promote:
            models.promote(workspace, promote)
        if rollback:
            models.roll_back(workspace, rollback)
        print_result(models.list_models(workspace), as_json, describe)


@commands.command()
def evaluate(
    dataset: options.Dataset,
    detector: options.DetectorName = DETECTOR,
    split: Annotated[
        str | None,
        typer.Option(help="random, claim, event or time. Default: event if there are events, else claim."),
    ] = None,
    folds: Annotated[
        Path | None, typer.Option(help="A CSV file with `news_id` and a column of folds.")
    ] = None,
    fold_column: Annotated[str | None, typer.Option(help="That column.")] = None,
    within: options.Within = None,
    predictions: Annotated[
        Path | None, typer.Option(help="Write each cascade's prediction to this CSV file.")
    ] = None,
    settings: options.DetectorSettings = None,
    suspicious: options.Suspicious = None,
    as_json: options.Json = False,
) -> None:
    """Cross-validate a detector on a data set's labelled cascades."""
    from rumorscope.services.training import cross_validate, write_predictions

    if predictions and (predictions.is_dir() or not predictions.parent.is_dir()):
        raise InputError(f"--predictions {predictions}: name a file in a folder that exists")
    with opened_workspace() as workspace:
        evaluation = cross_validate(
            workspace,
            dataset,
            detector,
            options.detector_settings(settings),
            suspicious or (),
            split,
            folds,
            fold_column,
            options.age(within),
        )
    if predictions:
        write_predictions(evaluation, predictions)
    print_result(evaluation.metrics, as_json, _describe_metrics)


def _describe_metrics(scores: dict[str, Any]) -> None:
    say(f"{scores['detector']} on {scores['cascades']:,} cascades, {scores['split']} split")
    say(f"macro-F1 {scores['macro_f1']:.1%}, accuracy {scores['accuracy']:.1%}")
    print_table(
        {"label": label, "F1": scores["f1"].get(label)}
        | {f"as {predicted}": count for predicted, count in zip(scores["classes"], row, strict=True)}
        for label, row in zip(scores["classes"], scores["confusion"], strict=True)
    )
    for remark in scores["notes"]:
        say(remark)
