"""The data page's upload: the files' columns, what each is used for, and the report of a load."""

from dataclasses import asdict
from pathlib import Path, PurePath
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, html, set_props

from rumorscope.cli.options import pairs
from rumorscope.errors import InputError
from rumorscope.phrases import counted
from rumorscope.readers import ReadOptions
from rumorscope.readers.columns import ALIASES
from rumorscope.readers.outline import Outline, outlines
from rumorscope.services.admin.access import ADMIN
from rumorscope.services.ingest import previewing, uploads
from rumorscope.services.jobs import runs
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.grids import grid
from rumorscope_dashboards.outcomes import in_page_words
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View, go_to, needed

SETTINGS = {
    "dataset": ("Data set", "the format's own"),
    "platform": ("Platform", "the format's own"),
    "timezone": ("Time zone", "UTC"),
    "encoding": ("Encoding", "detected"),
    "labels": ("Label codes", "1=fake, 0=real"),
}
DATE_ORDERS = {"day first": True, "month first": False}
STORED_POSTS = {"replace": True}
IGNORE = "ignore"
# The fields that a desk's sheet usually has. Messages name them by their keys, so the choices do too.
MEANINGS = {
    "text": "what it says",
    "id": "its own id",
    "parent_id": "what it answers",
    "news_id": "its cascade's first post",
    "user_id": "its author",
    "time": "when it was posted",
    "date": "the day, beside a time",
    "kind": "reply, repost, quote or like",
    "label": "true or false",
}
CHOICES = [
    {"value": field, "label": f"{field}: {MEANINGS[field]}" if field in MEANINGS else field}
    for field in dict.fromkeys([IGNORE, *MEANINGS, *ALIASES])
]
SHOWN_FIELDS = ("id", "parent_id", "news_id", "user_id", "time", "kind", "label", "title", "text")

page = Page("data", "/data", "Data and jobs")


def card(view: View) -> Any:
    if "upload" not in view:
        megabytes = desk.workspace.settings.upload_megabytes
        limit = f"Tables, platform exports and archives, up to {megabytes:,} MB in all."
        words = [
            html.B("Choose files, or drop them here"),
            html.Div(limit, id="upload-status", className="faint"),
        ]
        return parts.card(
            "Upload", html.Button(words, className="dropzone", **{"data-largest": desk.largest_upload})
        )
    # A field gives its value when it is left, which pressing a button does.
    settings = [
        page.control(dmc.TextInput, view, name, "", label=label, placeholder=hint, debounce=True)
        for name, (label, hint) in SETTINGS.items()
    ]
    choices = [
        page.control(dmc.Select, view, name, label=label, placeholder=hint, data=list(data), clearable=True)
        for name, label, hint, data in (
            ("dates", "Dates", "detected", DATE_ORDERS),
            ("stored", "Stored posts", "keep", STORED_POSTS),
        )
    ]
    return parts.card(
        f"Check {', '.join(file.name for file in _files(view))}",
        parts.fields(*settings, *choices),
        columns(120),
        dmc.Group([load("Load and score"), parts.link("Cancel", page.path)], my="md"),
        preview(200),
        about="Nothing is stored until you load it.",
    )


@page.panel("encoding", role=ADMIN)
def columns(view: View) -> Any:
    """Each table's columns with sample values, whether or not the table can be read yet."""
    content: list[Any] = []
    for number, table in enumerate(_outlines(view)):
        rows = [
            html.Div(
                [
                    html.B(name),
                    html.Div(
                        " · ".join(parts.cut(value, 40) for value in values) or "empty", className="faint"
                    ),
                    page.control(
                        dmc.Select,
                        view,
                        _parameter(number, place),
                        data=CHOICES,
                        placeholder="automatic",
                        searchable=True,
                        clearable=True,
                        size="xs",
                        **{"aria-label": f"{name} in {table.name}"},
                    ),
                ],
                className="column-use",
            )
            for place, (name, values) in enumerate(table.samples.items())
        ]
        content += [html.H3(f"Which column holds what in {table.name}"), html.Div(rows, className="scroll")]
    return content


@page.panel(ALL, role=ADMIN)
def preview(view: View) -> Any:
    tables, how = _outlines(view), (view.get("dataset"), view.get("platform"))
    try:
        found = previewing.preview(desk.workspace, _files(view), _options(view, tables), *how)
    except InputError as error:
        _show_uses(tables, {table.name: table.columns for table in tables})
        raise InputError(uploads.without_paths(desk.workspace, str(error))) from None
    _show_uses(
        tables, {PurePath(source.file).name: source.columns for source in found.sources if source.columns}
    )
    used = [field for field in SHOWN_FIELDS if any(row[field] for row in found.first_rows)]
    rows = [{field: row[field] for field in used} for row in found.first_rows]
    rejected = [
        parts.faint(f"{PurePath(row['file']).name}, line {row['line']}: {row['reason']}")
        for row in found.first_rejected
        if row["line"]
    ]
    return [
        *report(uploads.without_paths(desk.workspace, asdict(found) | {"first_rows": None}), "found"),
        *rejected,
        *([html.H3("The first rows"), grid(rows)] if rows else []),
    ]


@page.action(ADMIN)
def load(view: View) -> str:
    how = {
        "upload": needed(view, "upload"),
        "files": [file.name for file in _files(view)],
        "platform": view.get("platform"),
        "options": asdict(_options(view, _outlines(view))),
        "form": view,  # to come back to, should the load fail
        "train": True,
    }
    go_to(parts.address(page.path, run=desk.runner.start(runs.LOAD, member.name, view.get("dataset"), **how)))
    return "The load has begun. You can leave this page."


def report(loaded: Row, verb: str) -> list[Any]:
    counts = {
        f"post(s) {verb}": loaded["news"],
        "response(s)": loaded["interactions"],
        "account(s)": loaded["users"],
        "row(s) read": loaded["read"],
        "known already": loaded["unchanged"],
        "updated": loaded.get("updated") or None,
        "rejected": sum(loaded["rejected"].values()),
    }
    formats = sorted({source["format"] for source in loaded["sources"] if source["format"]})
    remarks = [
        f"Read as {', '.join(formats)}, for the data set {', '.join(loaded['datasets'])}.",
        *dict.fromkeys(in_page_words(note) for source in loaded["sources"] for note in source["notes"]),
        *(
            f"Not used in {source['file']}: {', '.join(source['unused'])}."
            for source in loaded["sources"]
            if source["unused"]
        ),
        *(
            f"{count:,} {fate}: {why}"
            for fate in ("repaired", "rejected")
            for why, count in loaded[fate].items()
        ),
    ]
    skipped = [f"Skipped {file}: {in_page_words(why)}" for file, why in loaded["skipped"].items()]
    more = [f"And {counted(len(skipped) - 5, 'other')}."] if len(skipped) > 5 else []
    return [parts.figures(counts), *map(parts.faint, remarks), *map(parts.problem, [*skipped[:5], *more])]


def _files(view: View) -> list[Path]:
    return uploads.files_of(desk.workspace, needed(view, "upload"))


def _outlines(view: View) -> list[Outline]:
    return outlines(_files(view), view.get("encoding"))


def _parameter(table: int, column: int) -> str:
    return f"{table}-{column}-field"


def _show_uses(tables: list[Outline], read: dict[str, dict[str, str]]) -> None:
    """Say in each empty choice what the reader made of its column."""
    for number, table in enumerate(tables):
        uses = {name: field for field, name in read.get(table.name, {}).items()}
        for place, name in enumerate(table.samples):
            hint = f"automatic: {uses.get(name, 'not used')}" if uses else "automatic"
            set_props(page.id(_parameter(number, place)), {"placeholder": hint})


def _options(view: View, tables: list[Outline]) -> ReadOptions:
    chosen = {
        table.name: {
            name: "" if field == IGNORE else field
            for place, name in enumerate(table.samples)
            if (field := view.get(_parameter(number, place)))
        }
        for number, table in enumerate(tables)
    }
    # The data set remembers the choices for a lone table, for the files that follow it.
    (remembered,) = chosen.values() if len(chosen) == len(_files(view)) == 1 else [{}]
    codes = [code.strip() for code in view.get("labels", "").split(",") if code.strip()]
    return ReadOptions(
        columns={field: name for name, field in remembered.items() if field},
        tables=chosen,
        labels=pairs("Label codes", codes),
        timezone=view.get("timezone"),
        dayfirst=DATE_ORDERS.get(view.get("dates", "")),
        encoding=view.get("encoding"),
        replace=STORED_POSTS.get(view.get("stored", ""), False),
    )
