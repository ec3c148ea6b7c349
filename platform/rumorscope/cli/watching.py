"""Watches of live sources, and fetching one thread."""

import math
import shlex
import signal
import sys
from contextlib import closing
from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from rumorscope.cli import options
from rumorscope.cli.output import changed_workspace, note, opened_workspace, print_result, print_table, say
from rumorscope.errors import InputError
from rumorscope.phrases import counted

if TYPE_CHECKING:
    from rumorscope.services.ingest.watches import Watch

commands = typer.Typer()
watch = typer.Typer(no_args_is_help=True, help="Collect from Bluesky, Mastodon and fact-check feeds.")
commands.add_typer(watch, name="watch")

Name = Annotated[str, Argument(help="The watch's name.")]
Target = Annotated[str | None, Option(help="The data set that takes the posts. Default: the source's name.")]
Server = Annotated[
    str | None, Option(metavar="URL", help="The server to ask, in the place of the source's own.")
]


@watch.command("add")
def add_watch(
    name: Name,
    source: Annotated[str, Option(help="bluesky, mastodon or fact-checks.")],
    word: Annotated[list[str] | None, Option(help="A whole word or phrase. On Mastodon, a tag.")] = None,
    tag: Annotated[list[str] | None, Option(help="A hashtag.")] = None,
    domain: Annotated[
        list[str] | None, Option(help="A site that posts link to, or that checks facts.")
    ] = None,
    account: Annotated[list[str] | None, Option(help="An account's handle or address.")] = None,
    language: Annotated[list[str] | None, Option(help="Only this language, such as en.")] = None,
    dataset: Target = None,
    server: Server = None,
    feed: Annotated[str | None, Option(metavar="URL", help="A ClaimReview feed.")] = None,
    token: Annotated[
        str | None,
        Option("--token", "--key", help="A Mastodon token or a Google key. With -, it is asked for."),
    ] = None,
    every: Annotated[
        str | None, Option(metavar="AGE", help="How often to ask. Default: 15s, or 1h for fact-checks.")
    ] = None,
    keep: Annotated[str, Option(metavar="AGE", help="How long collected posts are kept.")] = "30d",
    as_json: options.Json = False,
) -> None:
    """Add a watch. It collects while `serve`, `scheduler` or `watch run` is running."""
    from rumorscope.services.ingest import watches
    from rumorscope.sources.options import Options

    if token == "-":
        token = (
            typer.prompt("Token", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline()
        )
    terms = (word or [], tag or [], domain or [], account or [], language or [])
    wanted = Options(*terms, server, feed, token, _seconds("--every", every) if every else None)
    with opened_workspace() as workspace:
        days = _seconds("--keep", keep) / options.SECONDS["d"]
        added = watches.add_watch(workspace, name, source.lower(), wanted, dataset, days)
    hint = " It collects while `rumorscope serve`, `scheduler` or `watch run` is running."
    print_result(
        added, as_json, lambda _: say(f"Added {name}: {added.subject}.{hint * (added.state == 'stopped')}")
    )


@watch.command("list")
def list_watches(as_json: options.Json = False) -> None:
    """List the watches, with each one's rate, lag and last error."""
    from rumorscope.services.ingest import watches

    with opened_workspace() as workspace:
        print_result(watches.list_watches(workspace), as_json, _describe)


@watch.command("pause")
def pause_watch(name: Name, as_json: options.Json = False) -> None:
    """Stop a watch from collecting."""
    _set_paused(name, True, as_json)


@watch.command("resume")
def resume_watch(name: Name, as_json: options.Json = False) -> None:
    """Let a paused watch go on from where it was."""
    _set_paused(name, False, as_json)


@watch.command("remove")
def remove_watch(name: Name, as_json: options.Json = False) -> None:
    """Remove a watch and its token. Its posts stay until they expire."""
    from rumorscope.services.ingest import watches

    with opened_workspace() as workspace:
        watches.remove_watch(workspace, name)
    print_result(
        {"removed": name}, as_json, lambda _: say(f"Removed {name}. Its posts stay until they expire.")
    )


@watch.command("run")
def run_watches(
    duration: Annotated[
        str | None,
        Option("--for", metavar="AGE", help="Collect for so long: 20s, 10m. Default: until Ctrl-C."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Collect for every active watch, rank what comes, and raise alerts."""
    from rumorscope.services import open_workspace
    from rumorscope.services.ingest import watches
    from rumorscope.services.jobs.runs import Runner
    from rumorscope.services.pipeline import alerts, live

    seconds = _seconds("--for", duration) if duration else math.inf
    with open_workspace() as workspace:
        alerts.destinations_of(workspace.settings)  # which refuses a bad address
        before = {entry.name: entry.stored for entry in watches.list_watches(workspace)}
        if active := len(watches.active_ids(workspace)):
            note(f"Running {active} {'watch' if active == 1 else 'watches'}. Ctrl-C stops.")
        else:
            note("No watch is active. `rumorscope watch add` adds one.")
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        with closing(Runner(workspace)):
            run = live.run_watches(workspace, seconds if active else 0)
        signal.signal(signal.SIGTERM, previous)
        listed = watches.list_watches(workspace)
    stored = sum(entry.stored - before.get(entry.name, 0) for entry in listed)
    result = {"stored": stored, "alerts": run.alerts, "problems": run.problems, "watches": listed}

    def describe(_: object) -> None:
        say(f"Stored {stored:,} posts and fact-checks, and raised {counted(run.alerts, 'alert')}.")
        _describe(listed)
        for problem in run.problems:
            say(problem)

    print_result(result, as_json, describe)
    raise typer.Exit(bool(run.problems))


@commands.command()
def fetch(
    address: Annotated[str, Argument(metavar="URL", help="A post's address on Bluesky or Mastodon.")],
    dataset: Target = None,
    server: Server = None,
    as_json: options.Json = False,
) -> None:
    """Fetch one thread by its address, and rank it."""
    from rumorscope.services.ingest.fetching import fetch_thread
    from rumorscope.services.pipeline.scoring import score

    with changed_workspace() as workspace:
        fetched = fetch_thread(workspace, address, dataset, server)
        score(workspace, fetched.dataset)
        for warning in fetched.warnings:
            note(warning)
        summary = (
            f"Fetched {counted(fetched.posts, 'post')} into {fetched.dataset}, {fetched.stored:,} new. "
            f"See: rumorscope show {shlex.quote(fetched.id)}"
        )
        print_result(asdict(fetched), as_json, lambda _: say(summary))


def _set_paused(name: str, paused: bool, as_json: bool) -> None:
    from rumorscope.services.ingest import watches

    with opened_workspace() as workspace:
        changed = watches.set_paused(workspace, name, paused)
    print_result(changed, as_json, lambda _: say(f"{'Paused' if paused else 'Resumed'} {name}."))


def _seconds(flag: str, text: str) -> float:
    try:
        return (options.age(text) or timedelta()).total_seconds()
    except InputError:
        raise InputError(f"{flag} {text}: expected a number and s, m, h or d, such as 20s") from None


def _describe(watches: list[Watch]) -> None:
    print_table(
        {"name": entry.name, "source": entry.source, "state": entry.state, "stored": entry.stored}
        | {"rate": entry.rate_text, "lag": entry.lag_text, "looks for": entry.subject}
        for entry in watches
    )
    for entry in watches:
        for line in entry.troubles():
            say(f"{entry.name}: {line}")
