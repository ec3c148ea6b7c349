"""Parts of several pages that read the workspace."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.services.jobs import runs
from rumorscope.services.review.ranked import Key
from rumorscope.services.review.triage import dataset_sizes
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.outcomes import Unfinished, in_page_words
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View

STATE_TONES = {runs.FAILED: "warm", runs.INTERRUPTED: "warm", runs.RUNNING: "cool"}


def no_data() -> Any:
    hint = parts.link("Upload a file", "/data"), " of posts, with their replies and reposts, or "
    return parts.card(
        None, parts.empty("Nothing has been loaded yet", *hint, parts.link("add a watch", "/watches"), ".")
    )


def dataset_choice(page: Page, view: View) -> Any:
    """One is always chosen: at first, that with the most responses."""
    sizes = dataset_sizes(desk.workspace)
    largest = max(sizes, key=lambda row: row["interactions"])["name"]
    names = [row["name"] for row in sizes]
    return page.control(
        dmc.Select, view, "dataset", largest, label="Data set", data=names, allowDeselect=False
    )


def cascade_list(cascades: Sequence[Row], changes: Mapping[Key, list[str]] | None = None) -> Any:
    """`changes` marks what has happened to each since the member's last visit."""
    rows = [_cascade_row(row, (changes or {}).get((row["dataset"], row["id"]), [])) for row in cascades]
    return ranked_list("Post", [*rows, *parts.caution_lines(row["model"] for row in cascades)])


def ranked_list(subject: str, rows: list[Any]) -> Any:
    titles = [html.Div(title) for title in ("Priority", subject, "Reach", "Growth", "Flag")]
    return html.Div([html.Div(titles, className="row head"), *rows])


def ranked_row(row: Row, link: Any, facts: Any, growth: int, tags: list[Any]) -> Any:
    """A cascade's or a story's row."""
    # The row's other cells say what these reasons would.
    reasons = [
        html.Div(parts.reason(reason), className="reason")
        for reason in row["reasons"]
        if reason["kind"] not in ("claim", "chatter", "spread")
    ]
    cells = [
        parts.priority_meter(row),
        html.Div([link, *reasons, facts]),
        html.Div(f"{row['reach']:,}", title="Responses, loaded or counted by the platform"),
        html.Div(f"{growth:,}/h", title="Responses in the last hour"),
        html.Div([parts.flag_tag(row), *tags], className="tags"),
    ]
    return html.Div(cells, className="row")


def filter_choice(
    page: Page, view: View, parameter: str, hint: str, options: Any, default: str | None = None, **more: Any
) -> Any:
    """A list's filter. `options` are its values, or their labels by value."""
    data = (
        [{"value": key, "label": options[key]} for key in options] if isinstance(options, dict) else options
    )
    props = {"placeholder": hint, "aria-label": hint, "clearable": not default, "allowDeselect": not default}
    return page.control(dmc.Select, view, parameter, default, data=data, **props, **more)


def excerpt(dataset: str, news_id: str, text: str | None) -> Any:
    return parts.link(
        text or f"{news_id} {parts.NO_TEXT}", parts.cascade_address(dataset, news_id), className="excerpt"
    )


def states_unless_done(latest: Sequence[Row]) -> list[Any]:
    return [run_state(run) for run in latest if run["state"] != runs.DONE]


def run_state(run: Row) -> Any:
    content = [parts.tag(run["state"], STATE_TONES.get(run["state"], "plain"))]
    if run["state"] == runs.RUNNING and (progress := run["progress"]):
        done, total = progress["done"], progress["total"]
        content.append(parts.faint(progress["step"] + (f": {done:,} of {total:,}" if total else "")))
        content.append(dmc.Progress(value=100 * done / total if done and total else 100, animated=True, mt=4))
    return html.Div(
        [*content, run["error"] and html.Div(in_page_words(run["error"]), className="faint text")]
    )


def following(some_runs: Sequence[Row], content: Any) -> Any:
    """The content, to be drawn again until the runs have ended."""
    return Unfinished(content) if any(run["state"] in runs.UNFINISHED for run in some_runs) else content


def _cascade_row(row: Row, changes: list[str]) -> Any:
    facts = parts.faint(
        row["dataset"],
        row["synthetic"] and "synthetic",
        row["posted_at"] and parts.when(row["posted_at"]),
        row["label"] and f"labelled {row['label']}",
        row["assignee"] and f"assigned to {row['assignee']}",
        row["text_changed"] and "edited since the decision",
        row["stale"] and ("changed since it was ranked" if row["scored_at"] else "not ranked yet"),
        row["story"] and parts.link(f"story {row['story']}", parts.story_address(row["story"])),
    )
    tags = [
        parts.verdict_tag(row),
        parts.decision_tag(row),
        *(parts.tag(change, "cool") for change in changes),
    ]
    return ranked_row(row, excerpt(row["dataset"], row["id"], row["text"]), facts, row["last_hour"], tags)
