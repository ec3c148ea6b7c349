"""The `analyze` and `demo` commands."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rumorscope.cli import options, reading
from rumorscope.cli.detectors import describe_standing
from rumorscope.cli.output import changed_workspace, print_json, say
from rumorscope.cli.ranking import SHOWN, describe_ranking
from rumorscope.cli.results import describe_set_aside
from rumorscope.cli.stories import describe_stories
from rumorscope.defaults import DETECTOR
from rumorscope.errors import InputError

if TYPE_CHECKING:
    from rumorscope.services import Workspace
    from rumorscope.services.ingest.loading import LoadReport

SHOWN_STORIES = 8

commands = typer.Typer()

AnyDetector = Annotated[
    str | None,
    typer.Option(help=f"The detector to train on labelled posts. Default: the current one, or {DETECTOR}."),
]
Serve = Annotated[bool | None, typer.Option("--serve/--no-serve", help="End in the dashboard.")]


@commands.command()
def analyze(
    paths: reading.Paths,
    detector: AnyDetector = None,
    model: Annotated[
        str | None, typer.Option(help="Score with this model or starter, and train none.")
    ] = None,
    suspicious: options.Suspicious = None,
    limit: options.Limit = None,
    as_json: options.Json = False,
    serve: Serve = False,
    dataset: reading.Into = None,
    platform: reading.Platform = None,
    format: reading.Format = None,
    column: reading.Columns = None,
    label: reading.Labels = None,
    timezone: reading.Timezone = None,
    dayfirst: reading.DayFirst = None,
    encoding: reading.Encoding = None,
) -> None:
    """Load, enrich and score, then print the cascades to check first."""
    from rumorscope.detectors import check_detector
    from rumorscope.services.ingest.loading import load
    from rumorscope.services.models.registry import find_model

    if model and (detector or suspicious):
        raise InputError("--model trains nothing, so it does not go with --detector or --suspicious")
    check_detector(detector or DETECTOR)
    how = reading.read_options(format, column, label, timezone, dayfirst, encoding)
    with changed_workspace() as workspace:
        if model:
            find_model(workspace, model)
        report = load(workspace, paths, how, dataset, platform)
        _analyse(
            workspace, report, limit, as_json, detector=detector, suspicious=suspicious or (), model=model
        )
    if serve:
        _serve()


@commands.command()
def demo(
    labelled: Annotated[
        bool, typer.Option("--labelled", help="Simulate labelled cascades instead, and train a detector.")
    ] = False,
    cascades: Annotated[
        int | None, typer.Option(min=10, max=100_000, help="How many labelled cascades. Default: 200.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32, help="Their seed. Default: 0.")] = None,
    detector: AnyDetector = None,
    limit: options.Limit = None,
    as_json: options.Json = False,
    serve: Serve = None,
) -> None:
    """Analyze an invented morning of posts. In a terminal, end in the dashboard.

    --cascades, --seed and --detector each imply --labelled.
    """
    from rumorscope.services.pipeline.demo import USUAL_SIZE, load_simulation

    if labelled or cascades or detector or seed is not None:
        from rumorscope.detectors import check_detector

        check_detector(detector := detector or DETECTOR)
        with changed_workspace() as workspace:
            report = load_simulation(workspace, cascades or USUAL_SIZE, seed or 0)
            _analyse(workspace, report, limit, as_json, detector=detector)
    else:
        with changed_workspace() as workspace:
            _show_morning(workspace, limit, as_json)
    if serve or (serve is None and not as_json and sys.stdin.isatty() and sys.stdout.isatty()):
        _serve()


def _show_morning(workspace: Workspace, limit: int | None, as_json: bool) -> None:
    from rumorscope.services.claims.stories.listing import StoryFilters, ranked_stories
    from rumorscope.services.pipeline.alerts import raise_alerts
    from rumorscope.services.pipeline.analyze import analyse
    from rumorscope.services.pipeline.demo import load_morning

    report = load_morning(workspace)
    result = analyse(workspace, report.datasets)
    raise_alerts(workspace)
    stories = [
        story for name in report.datasets for story in ranked_stories(workspace, StoryFilters(dataset=name))
    ]
    stories = sorted({story["id"]: story for story in stories}.values(), key=lambda story: -story["priority"])
    if as_json:
        print_json(
            result | {"load": report, "verdicts": result["verdicts"][:limit], "stories": stories[:limit]}
        )
        return
    posts = len(result["verdicts"])
    say(f"An invented morning of floods in Larkford: {posts} posts in five languages, with no labels.")
    say("Each row is a story: one claim, with all the posts that make it.")
    say()
    describe_stories(stories[: limit or SHOWN_STORIES], len(stories))


def _serve() -> None:
    from rumorscope.cli import app  # the dashboards' package adds the command to it

    app(["serve"], standalone_mode=False)


def _analyse(workspace: Workspace, report: LoadReport, limit: int | None, as_json: bool, **how: Any) -> None:
    from rumorscope.services.pipeline.analyze import analyse

    if not as_json:
        reading.describe_load(report)
    result = analyse(workspace, report.datasets, **how)
    if as_json:
        print_json(result | {"load": report, "verdicts": result["verdicts"][:limit]})
        return
    for model in result["models"]:
        _describe_model(model)
    describe_set_aside(result)
    say()
    if ranked := result["verdicts"]:
        describe_ranking(ranked[: limit or SHOWN], len(ranked))


def _describe_model(model: dict[str, Any]) -> None:
    say(f"{model['name']} learnt from {model['cascades']:,} labelled cascades of {model['dataset']}.")
    if scores := model.get("metrics"):
        say(f"On cascades held out by {scores['split']} split, its macro-F1 is {scores['macro_f1']:.1%}.")
    if model.get("current") is False:
        describe_standing(model)
