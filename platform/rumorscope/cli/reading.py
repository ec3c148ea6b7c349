"""The options and the report of the commands that read files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rumorscope.cli.options import pairs
from rumorscope.cli.output import print_table, say

if TYPE_CHECKING:
    from rumorscope.corpus.records import Source
    from rumorscope.readers import ReadOptions
    from rumorscope.services.ingest.loading import LoadReport
    from rumorscope.services.ingest.previewing import Preview

LISTED = 10


def _reading(*names: str, **details: Any) -> Any:
    return Option(*names, rich_help_panel="Reading", **details)


Paths = Annotated[list[Path], Argument(help="Files, folders or archives.")]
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
Replace = Annotated[
    bool,
    _reading(
        "--replace", help="Put these posts in the place of stored ones with their ids, after a misread."
    ),
]
DryRun = Annotated[bool, _reading("--dry-run", help="Show what would be read, and store nothing.")]


def read_options(
    format: str | None,
    columns: list[str] | None,
    labels: list[str] | None,
    timezone: str | None,
    dayfirst: bool | None,
    encoding: str | None,
    replace: bool = False,
) -> ReadOptions:
    from rumorscope.readers import ReadOptions

    return ReadOptions(
        format, pairs("--column", columns), pairs("--label", labels), timezone, dayfirst, encoding, replace
    )


def describe_load(report: LoadReport) -> None:
    _describe_sources(report, every_column=False)
    say(f"Added {_counts(report)} to {', '.join(report.datasets)}.")
    _describe_rows(report, "were")
    if report.rejected_file:
        say(f"The rejected rows are in {report.rejected_file}")


def describe_preview(preview: Preview) -> None:
    _describe_sources(preview, every_column=True)
    say()
    rows = [row | {"text": row["title"] or row["text"]} for row in preview.first_rows]
    fields = ["id", "parent_id", "news_id", "user_id", "time", "kind", "label", "text"]
    print_table(rows, [name for name in fields if any(row[name] for row in rows)])
    say()
    say(f"The input has {_counts(preview)}, for {', '.join(preview.datasets)}.")
    _describe_rows(preview, "would be")
    for row in preview.first_rejected:
        say(f"  {row['file']}" + (f", line {row['line']}" if row["line"] else "") + f": {row['reason']}")
    say("This was a dry run: nothing was stored.")


def _counts(report: LoadReport) -> str:
    return f"{report.news:,} news, {report.interactions:,} interactions and {report.users:,} users"


def _describe_rows(report: LoadReport, were: str) -> None:
    from rumorscope.readers.tally import ADVICE

    say(
        f"Of {report.read:,} rows, {report.stored:,} {were} stored, {report.unchanged:,} were known already "
        f"and {sum(report.rejected.values()):,} {were} rejected."
    )
    if report.updated:
        say(f"  {report.updated:,} updated: the post was stored already, and has changed")
    for outcome, reasons in (("repaired", report.repaired), ("rejected", report.rejected)):
        for reason, count in reasons.items():
            say(f"  {count:,} {outcome}: {reason}{ADVICE.get(reason, '')}")


def _describe_sources(report: LoadReport, every_column: bool) -> None:
    """Print how each file was read, grouping files that were read alike, and which were skipped."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for source in report.sources:
        if source.format:
            alike.setdefault((source.format, *_remarks(source, every_column)), []).append(source.file)
    for (format, *remarks), files in alike.items():
        say(f"Read {files[0]}{f' and {len(files) - 1:,} more' if files[1:] else ''} as {format}.")
        for remark in remarks:
            say(f"  {remark}")
    for file, cause in list(report.skipped.items())[:LISTED]:
        say(f"Skipped {file}: {cause}")
    if len(report.skipped) > LISTED:
        say(f"Skipped {len(report.skipped) - LISTED:,} more files, which --json lists.")


def _remarks(source: Source, every_column: bool) -> list[str]:
    columns = [f"{field}={name}" for field, name in source.columns.items() if every_column or field != name]
    listed = {"Columns": columns, "Not used": source.unused}
    return [*(f"{title}: {', '.join(names)}" for title, names in listed.items() if names), *source.notes]
