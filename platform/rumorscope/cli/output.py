"""Results to standard output, progress and errors to standard error. Users' text stays text."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any

import orjson
from rich import progress as bars
from rich.console import Console
from rich.table import Column, Table

from rumorscope.errors import StoreDown

if TYPE_CHECKING:
    from rumorscope.services import Workspace

# Escape sequences, and the marks that reorder a line, could redraw the terminal.
UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
PIPED_WIDTH = 160


def console_for(stderr: bool = False) -> Console:
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else PIPED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def plain(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S}"
    return UNSAFE.sub(lambda found: " " if found[0].isspace() else "\ufffd", str(value))


def say(text: str = "") -> None:
    console_for().print(plain(text), soft_wrap=True)


def note(text: str) -> None:
    console_for(stderr=True).print(plain(text), soft_wrap=True)


def complain(text: str) -> None:
    for line in f"Error: {text}".splitlines():
        note(line)


def print_json(result: Any) -> None:
    encoded = orjson.dumps(result, option=orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z).decode()
    sys.stdout.buffer.write(UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded).encode() + b"\n")
    sys.stdout.flush()


def print_result(result: Any, as_json: bool, describe: Callable[[Any], None]) -> None:
    (print_json if as_json else describe)(result)


def print_table(rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None) -> None:
    """Print rows as a table. The `text` column takes the width that is left, so ids are never cut short."""
    rows = list(rows)
    if not rows:
        say("None.")
        return
    columns = columns or list(rows[0])
    layout = [
        Column(name, no_wrap=True, overflow="ellipsis", ratio=1)
        if name == "text"
        else Column(name, overflow="fold", justify="right" if type(rows[0][name]) in (int, float) else "left")
        for name in columns
    ]
    table = Table(*layout, box=None, pad_edge=False, expand="text" in columns)
    for row in rows:
        table.add_row(*(plain(row[name]) for name in columns))
    console_for().print(table)


@contextmanager
def changed_workspace() -> Iterator[Workspace]:
    """Open the workspace for a command that changes it. The graph is updated after the result is printed."""
    from rumorscope.services.pipeline.graph_sync import mirror

    with opened_workspace() as workspace:
        yield workspace
        sys.stdout.flush()
        try:
            mirror(workspace)
        except StoreDown as error:
            note(f"{error}. Your change is stored, and the graph will catch up.")


@contextmanager
def opened_workspace() -> Iterator[Workspace]:
    """Open the workspace, with progress bars on a terminal and a line for each step elsewhere."""
    from rumorscope.services import open_workspace

    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        console=console_for(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    @contextmanager
    def progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
        if display.console.is_terminal:
            display.start()
        elif not display.tasks:
            note(f"{description}...")
        task = display.add_task(description, total=total)
        try:
            yield lambda steps: display.advance(task, steps)
        finally:
            display.remove_task(task)
            if not display.tasks and display.live.is_started:
                display.stop()

    with open_workspace(progress=progress) as workspace:
        yield workspace
