"""The options and the report of the commands that read files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rumorscope.cli.options import pairs
from rumorscope.cli.output import say

if TYPE_CHECKING:
    from rumorscope.readers import ReadOptions
    from rumorscope.services.loading import LoadReport


def _reading(*names: str, **details: Any) -> Any:
    return Option(*names, rich_help_panel="Reading", **details)


Paths = Annotated[list[Path], Argument(help="Files or folders.")]
Into = Annotated[
    str | None, _reading(help="The data set to add to. Default: the format's own, or `default`.")
]
Platform = Annotated[
    str | None, _reading(help="Where the accounts live. Default: the format's own, or the data set.")
]
Format = Annotated[str | None, _reading("--format", help="The format, where it is not recognised.")]
Columns = Annotated[list[str] | None, _reading(metavar="FIELD=NAME", help="The column that holds a field.")]
Labels = Annotated[list[str] | None, _reading(metavar="RAW=LABEL", help="What a label in the file means.")]
Timezone = Annotated[str | None, _reading(help="The zone of times that state none. Default: UTC.")]
DayFirst = Annotated[bool | None, _reading("--dayfirst/--monthfirst", help="How to read 03/06/2024.")]
Encoding = Annotated[str | None, _reading(help="The text encoding, such as gb18030.")]


def read_options(
    format: str | None,
    columns: list[str] | None,
    labels: list[str] | None,
    timezone: str | None,
    dayfirst: bool | None,
    encoding: str | None,
) -> "ReadOptions":
    from rumorscope.readers import ReadOptions

    return ReadOptions(
        format, pairs("--column", columns), pairs("--label", labels), timezone, dayfirst, encoding
    )


def describe_load(report: "LoadReport") -> None:
    say(
        f"Added {report.news:,} news, {report.interactions:,} interactions and {report.users:,} users "
        f"to {', '.join(report.datasets)}."
    )
    rejected = sum(report.rejected.values())
    say(
        f"Of {report.read:,} rows, {report.stored:,} were stored, {report.unchanged:,} were there already and {rejected:,} were rejected."
    )
    for outcome, reasons in (("repaired", report.repaired), ("rejected", report.rejected)):
        for reason, count in reasons.items():
            say(f"  {count:,} {outcome}: {reason}")
    if report.rejected_file:
        say(f"The rejected rows are in {report.rejected_file}")
