"""The data page: a file, how it will be read, and the report of its load."""

from dataclasses import asdict
from typing import Any

import dash_mantine_components as dmc
from dash import html, set_props

from rumorscope.cli.options import pairs
from rumorscope.phrases import counted
from rumorscope.readers import ReadOptions
from rumorscope.services.admin.access import ADMIN
from rumorscope.services.ingest import previewing, uploads
from rumorscope.services.jobs import runs
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.grids import grid
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View, go_to, needed

FIELDS = ("id", "parent_id", "news_id", "user_id", "time", "text", "title", "label")
SETTINGS = {
    "dataset": ("Data set", "the format's own"),
    "platform": ("Platform", "the format's own"),
    "timezone": ("Time zone", "UTC"),
    "encoding": ("Encoding", "detected"),
    "labels": ("Label codes", "1=fake, 0=real"),
}
DATE_ORDERS = {"day first": True, "month first": False}
COLUMNS = {field: f"column-{field}" for field in FIELDS}

page = Page("data", "/data", "Data and jobs")


def card(view: View) -> Any:
    if "upload" not in view:
        limit = (
            f"Tables, platform exports and archives, up to {desk.workspace.settings.upload_megabytes:,} MB."
        )
        words = [
            html.B("Choose a file, or drop it here"),
            html.Div(limit, id="upload-status", className="faint"),
        ]
        return parts.card(
            "Upload", html.Button(words, className="dropzone", **{"data-largest": desk.largest_upload})
        )
    file = uploads.path_of(desk.workspace, view["upload"])
    settings = [
        page.control(dmc.TextInput, view, name, "", label=label, placeholder=hint, debounce=600)
        for name, (label, hint) in SETTINGS.items()
    ]
    order = page.control(
        dmc.Select, view, "dates", label="Dates", placeholder="detected", data=list(DATE_ORDERS)
    )
    columns = [
        page.control(dmc.Autocomplete, view, name, "", label=field, placeholder="none", data=[], debounce=600)
        for field, name in COLUMNS.items()
    ]
    buttons = dmc.Group([load("Load and score"), parts.link("Cancel", page.path)], mt="md")
    mapping = [parts.fields(*settings, order), html.H3("Which column holds what"), parts.fields(*columns)]
    return parts.card(
        f"Check {file.name}", *mapping, preview(200), buttons, about="Nothing is stored until you load it."
    )


@page.panel(*SETTINGS, "dates", *COLUMNS.values(), role=ADMIN)
def preview(view: View) -> Any:
    file = uploads.path_of(desk.workspace, needed(view, "upload"))
    found = previewing.preview(
        desk.workspace, [file], _options(view), view.get("dataset"), view.get("platform")
    )
    source = found.sources[0]
    for field, name in COLUMNS.items():
        choices = list(dict.fromkeys([*source.columns.values(), *source.unused]))
        set_props(page.id(name), {"placeholder": source.columns.get(field, "none"), "data": choices})
    used = [field for field in (*FIELDS, "kind") if any(row[field] for row in found.first_rows)]
    rows = [{field: row[field] for field in used} for row in found.first_rows]
    rejected = [
        parts.faint(f"Line {row['line']}: {row['reason']}") for row in found.first_rejected if row["line"]
    ]
    return [
        *report(asdict(found), "found"),
        *rejected,
        *([html.H3("The first rows"), grid(rows)] if rows else []),
    ]


@page.action(ADMIN)
def load(view: View) -> str:
    uploads.path_of(desk.workspace, upload := needed(view, "upload"))
    how = {
        "upload": upload,
        "platform": view.get("platform"),
        "options": asdict(_options(view)),
        "train": True,
    }
    go_to(parts.address(page.path, run=desk.runner.start(runs.LOAD, member.name, view.get("dataset"), **how)))
    return "The load has begun. You can leave this page."


def report(loaded: Row, verb: str) -> list[Any]:
    counts = {
        f"posts {verb}": loaded["news"],
        "responses": loaded["interactions"],
        "accounts": loaded["users"],
    }
    counts |= {"rows read": loaded["read"], "known already": loaded["unchanged"]}
    formats = sorted({source["format"] for source in loaded["sources"] if source["format"]})
    remarks = [
        f"Read as {', '.join(formats)}, for the data set {', '.join(loaded['datasets'])}.",
        *dict.fromkeys(note for source in loaded["sources"] for note in source["notes"]),
        *(
            f"{count:,} {fate}: {why}"
            for fate in ("repaired", "rejected")
            for why, count in loaded[fate].items()
        ),
        loaded["skipped"] and f"{counted(len(loaded['skipped']), 'file')} in no known format, and skipped.",
        loaded["rejected_file"] and f"The rejected rows are in {loaded['rejected_file']}",
    ]
    return [
        parts.figures(counts | {"rejected": sum(loaded["rejected"].values())}),
        *map(parts.faint, remarks),
    ]


def _options(view: View) -> ReadOptions:
    codes = [code.strip() for code in view.get("labels", "").split(",") if code.strip()]
    return ReadOptions(
        columns={field: view[name] for field, name in COLUMNS.items() if name in view},
        labels=pairs("Label codes", codes),
        timezone=view.get("timezone"),
        dayfirst=DATE_ORDERS.get(view.get("dates", "")),
        encoding=view.get("encoding"),
    )
