"""`worker`, `scheduler` and `stack`. The CLI finds them through an entry point."""

from contextlib import closing
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from rumorscope.cli.options import Json
from rumorscope.cli.output import note, opened_workspace, print_result, say
from rumorscope.errors import InputError
from rumorscope_workers.logs import start_logging
from rumorscope_workers.stack import command as stack

if TYPE_CHECKING:
    from rumorscope.services.pipeline.schedule import Run

commands = typer.Typer()
commands.add_typer(stack.app, name="stack")


class Queue(StrEnum):
    cpu = "cpu"
    gpu = "gpu"


@commands.command()
def worker(
    queue: Annotated[list[Queue] | None, Option(help="A queue to serve. Default: both.")] = None,
    concurrency: Annotated[int, Option(min=1, help="How many batches to run at once.")] = 1,
) -> None:
    """Run jobs: loads and features on the cpu queue; encoders, training and scoring on gpu."""
    with opened_workspace() as workspace:
        if not (broker := workspace.broker):
            raise InputError(
                "Workers need RUMORSCOPE_BROKER_URL, or `rumorscope stack up`. Without, none is needed."
            )
        broker.check()
        from rumorscope.services.jobs.runs import Runner
        from rumorscope_workers.worker import serve

        start_logging()
        queues = [name.value for name in queue or Queue]
        with closing(Runner(workspace, queues)):
            raise typer.Exit(serve(broker, queues, concurrency))


@commands.command()
def scheduler(
    once: Annotated[bool, Option("--once", help="Make one run and stop, as from cron.")] = False,
    as_json: Json = False,
) -> None:
    """Keep running the watches, loading the inbox, re-scoring what changed, and raising alerts."""
    from rumorscope.services.ingest.inbox import inbox_of
    from rumorscope.services.jobs.runs import Runner
    from rumorscope.services.jobs.watching import Keeper
    from rumorscope.services.pipeline.alerts import destinations_of
    from rumorscope.services.pipeline.schedule import run_once
    from rumorscope_workers.ticks import loop

    with opened_workspace() as workspace:
        destinations_of(workspace.settings)  # which refuses a bad address
        if once:
            print_result(run := run_once(workspace), as_json, _describe)
            raise typer.Exit(bool(run.problems))
        start_logging()
        seconds = workspace.settings.schedule_seconds
        note(f"Watching {inbox_of(workspace)}, every {seconds:g} seconds.")
        with closing(Runner(workspace)), closing(Keeper(workspace)):
            if not workspace.broker:
                return loop(workspace)
            workspace.broker.check()
            from rumorscope_workers.beat import beat

            raise typer.Exit(beat(seconds))


def _describe(run: Run) -> None:
    if run.skipped:
        say("Another run is under way.")
        return
    for name in run.trained:
        say(f"Trained {name}.")
    say(f"Loaded {len(run.loaded):,} files, scored {run.scored:,} cascades and raised {run.alerts:,} alerts.")
    for problem in run.problems:
        say(problem)
