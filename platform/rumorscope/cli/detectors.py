"""Training and scoring."""

from typing import Annotated, Any

import typer

from rumorscope.cli import options
from rumorscope.cli.output import changed_workspace, opened_workspace, print_result, print_table, say
from rumorscope.cli.results import describe_set_aside
from rumorscope.defaults import DETECTOR
from rumorscope.phrases import counted

commands = typer.Typer()


@commands.command()
def train(
    dataset: options.Dataset,
    detector: options.DetectorName = DETECTOR,
    settings: options.DetectorSettings = None,
    suspicious: options.Suspicious = None,
    as_json: options.Json = False,
) -> None:
    """Train on a data set's labels and reviews. The model becomes current if it passes its test."""
    from rumorscope.services.models.training import train

    def describe(model: dict[str, Any]) -> None:
        say(f"Trained {model['name']} on {model['cascades']:,} cascades: {', '.join(model['classes'])}.")
        training = model["training"]
        if training["reviewed"]:
            say(f"{training['reviewed']:,} of the labels are reviewers' decisions.")
        if training["unused_decisions"]:
            say(f"Left out, as they are none of its classes: {', '.join(training['unused_decisions'])}.")
        describe_standing(model)

    with opened_workspace() as workspace:
        model = train(workspace, dataset, detector, options.detector_settings(settings), suspicious or ())
    print_result(model, as_json, describe)


def describe_standing(model: dict[str, Any]) -> None:
    """Say how the model did on held-out cascades, and how to use it if it is not in use."""
    from rumorscope.services.models.registry import standing

    for sentence in standing(model):
        say(sentence)
    if not model["current"]:
        say(f"It is not in use for new posts. `rumorscope models --promote {model['name']}` overrules that.")


@commands.command()
def score(
    dataset: options.AnyDataset = None,
    model: Annotated[
        str | None, typer.Option(help="A model or starter. Default: each data set's current model, if any.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Bring features, verdicts and the ranking up to date."""
    from rumorscope.services.pipeline.scoring import score

    def describe(result: dict[str, Any]) -> None:
        say(f"Scored {counted(result['scored'], 'cascade')}. `rumorscope verdicts` lists them.")
        describe_set_aside(result)

    with changed_workspace() as workspace:
        print_result(score(workspace, dataset, model), as_json, describe)


@commands.command()
def models(
    promote: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Make it its data set's current one.")
    ] = None,
    rollback: Annotated[
        str | None, typer.Option(metavar="DATASET", help="Go back to its previous model.")
    ] = None,
    allow: Annotated[
        str | None, typer.Option(metavar="MODULE:CLASS", help="Let models and pages import this detector.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List the trained models, promote one, or roll back."""
    from rumorscope.services.models import registry

    def describe(rows: list[dict[str, Any]]) -> None:
        print_table(
            (
                row
                | {"macro_f1": (row["metrics"] or {}).get("macro_f1"), "classes": ", ".join(row["classes"])}
                for row in rows
            ),
            ["name", "current", "cascades", "classes", "macro_f1", "created_at"],
        )
        for card in registry.list_starters():
            say(f"{card['name']} is built in. {card['caution']}")

    with opened_workspace() as workspace:
        if allow:
            from rumorscope.services.models import allowed  # slow to import

            allowed.allow(workspace, allow)
        if promote:
            registry.promote(workspace, promote)
        if rollback:
            registry.roll_back(workspace, rollback)
        print_result(registry.list_models(workspace), as_json, describe)
