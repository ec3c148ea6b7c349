"""Lists in which each row has a few sentences under it."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from rumorscope.cli.output import console_for, plain

INDENT = 4


def print_list(rows: Sequence[Mapping[str, Any]], sentences: Sequence[Sequence[str]]) -> None:
    """Print each row on one line, with its sentences in full below. A column with no value is left out."""
    columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    lines = [columns, *([plain(row[name]) for name in columns] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    console = console_for()
    for cells, below in zip(lines, [(), *sentences], strict=True):
        lead = "".join(
            cell + " " * (width - cell_len(cell) + 2) for cell, width in zip(cells[:-1], widths, strict=False)
        )
        # Only the last cell is cut short, so that ids stay whole.
        last = Text(cells[-1])
        last.truncate(max(console.width - cell_len(lead), 40), overflow="ellipsis")
        console.print(lead + last.plain, soft_wrap=True)
        for sentence in below:
            console.print(" " * INDENT + plain(sentence), soft_wrap=True, style="dim")
