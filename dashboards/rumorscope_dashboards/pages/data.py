"""Data and jobs: what is loaded, what is running, and what needs attention."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.errors import InputError
from rumorscope.services import jobs
from rumorscope.services.admin.access import ADMIN
from rumorscope.services.jobs import runs
from rumorscope.services.pipeline import alerts, schedule
from rumorscope.services.review import triage
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.grids import grid
from rumorscope_dashboards.outcomes import in_page_words
from rumorscope_dashboards.pages import shared, upload
from rumorscope_dashboards.pages.upload import page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View, go_to, needed, whole

SHOWN = 8
CONFIRMATION = "data-confirmation"


@page.layout
def layout(view: View) -> Any:
    content = [parts.heading("Data and jobs", "Bring posts in, and see what the workspace is doing.")]
    if "run" in view:
        content.append(progress())
    if member.may(ADMIN):
        content.append(_removal(view["remove"]) if "remove" in view else upload.card(view))
    about = (
        "Where the scheduler is running, it loads the inbox, re-ranks what changed and raises alerts, "
        f"every {desk.workspace.settings.schedule_seconds:g} seconds."
    )
    tools = run_now("Run once now", variant="default", size="xs") if member.may(ADMIN) else None
    return [*content, parts.card("Schedule", about=about, tools=tools), activity(300)]


@page.action(ADMIN)
def run_now(view: View) -> str:
    desk.runner.start(runs.SCHEDULE, member.name)
    return "The run has begun."


@page.action(ADMIN)
def retry(view: View) -> str:
    jobs.retry_set_aside(desk.workspace)
    desk.runner.start(runs.SCHEDULE, member.name)
    return "They are being tried again."


def _removal(dataset: str) -> Any:
    desk.workspace.datasets(dataset)
    name = dmc.TextInput(id=CONFIRMATION, label="Type its name to confirm", value="")
    return parts.card(
        f"Remove {dataset}",
        parts.fields(name),
        dmc.Group([remove("Remove for good", color="red"), parts.link("Cancel", page.path)]),
        about="Its posts, verdicts, decisions and notes are erased. Only a backup can bring them back.",
    )


@page.action(ADMIN, CONFIRMATION)
def remove(view: View, typed: str) -> str:
    if typed.strip() != (dataset := needed(view, "remove")):
        raise InputError(f"Type “{dataset}” to confirm. Nothing was removed.")
    go_to(parts.address(page.path, run=desk.runner.start(runs.REMOVAL, member.name, name=dataset)))
    return "The removal has begun."


@page.panel()
def progress(view: View) -> Any:
    run = runs.find_run(desk.workspace, whole(view, "run", 0))
    content = [shared.run_state(run)]
    if run["kind"] == runs.LOAD and (report := run["result"]):
        content += upload.report(report, "added")
        if report["rejected_file"] and member.may(ADMIN):
            link = html.A("Download the rejected rows", href=f"/api/v1/runs/{run['id']}/rejected")
            content.append(html.P([link, ", mend them, and upload that file."]))
        if run["state"] == runs.DONE:
            content.append(
                html.P(parts.link("Open in triage", parts.address("/posts", dataset=run["dataset"])))
            )
    if run["state"] in (runs.FAILED, runs.INTERRUPTED):
        content.append(html.P(_next_step(run)))
    return shared.following([run], parts.card(f"Run {run['id']}: {_subject(run)}", *content))


def _subject(run: Row) -> str:
    """A run's kind, with its files and its data set."""
    arguments, dataset = run["arguments"], run["dataset"] or run["arguments"].get("name")
    if run["kind"] != runs.LOAD:
        return f"{run['kind']} of {dataset}" if dataset else run["kind"]
    files = parts.cut(", ".join(arguments.get("files", ["posts"])), 60)
    return f"load of {files} into {dataset}" if dataset else f"load of {files}"


def _next_step(run: Row) -> Any:
    if run["kind"] != runs.LOAD:
        return "It left nothing half done, so it can be started again."
    if run["result"]:
        return "The posts are stored. “Run once now” scores them."
    if "form" in run["arguments"] and member.may(ADMIN):
        link = parts.link(
            "Change the choices and load again", parts.address(page.path, **run["arguments"]["form"])
        )
        return ["Nothing was stored, and the upload is kept for a day. ", link]
    return "Send the posts again. None is stored twice."


@page.panel(follows_actions=True)
def activity(view: View) -> Any:
    workspace = desk.workspace
    datasets = [
        {
            "Name": parts.link(row["name"], parts.address("/", dataset=row["name"])),
            "Platform": row["platform"],
        }
        | {name.capitalize(): row[name] for name in ("cascades", "interactions", "labelled")}
        | (
            {"": parts.link("Remove", parts.address(page.path, remove=row["name"]))}
            if member.may(ADMIN)
            else {}
        )
        for row in triage.dataset_sizes(workspace)
    ]
    latest, listed = runs.list_runs(workspace, SHOWN), jobs.list_jobs(workspace, SHOWN)
    started = [
        _item(
            parts.link(f"{run['id']}: {_subject(run)}", parts.address(page.path, run=run["id"])),
            run,
            run["member"],
        )
        for run in latest
    ]
    steps = [
        _item(job["step"], job | {"progress": None}, f"{job['done']:,} of {job['total']:,}")
        for job in listed["jobs"]
        if job["step"] != schedule.INBOX
    ]
    checked = alerts.last_checked(workspace)
    ticked = f"The schedule last ran at {parts.when(checked)}." if checked else "The schedule has never run."
    about_jobs = "The steps of every run and command. The next run finishes what an interrupted one left."
    cards = [
        *_troubles(listed["set_aside"]),
        parts.card("Data sets", parts.table(datasets) if datasets else parts.empty("None yet")),
        parts.columns(
            parts.card(
                "Runs",
                *started or [parts.empty("None yet")],
                about=f"Begun here or through the API. {ticked}",
            ),
            parts.card("Jobs", *steps or [parts.empty("None yet")], about=about_jobs),
        ),
    ]
    return shared.following([*latest, *listed["jobs"]], dmc.Stack(cards))


def _item(title: Any, job: Row, detail: str) -> Any:
    about = parts.faint(detail, parts.when(job["created_at"]))
    return html.Div([html.Div([title, about]), shared.run_state(job)], className="item job")


def _troubles(set_aside: Sequence[Row]) -> list[Any]:
    """Cards for what went wrong while nobody was watching."""
    cards = []
    if refused := schedule.refused_files(desk.workspace, SHOWN):
        items = [
            html.Div(
                [
                    html.B(row["file"]),
                    parts.faint(parts.when(row["created_at"]), in_page_words(row["error"])),
                ],
                className="item text",
            )
            for row in refused
        ]
        about = "Nothing was stored. They lie in the inbox's folder “failed”: upload one to mend it here."
        cards.append(parts.card("Refused in the inbox", *items, about=about))
    if set_aside:
        rows = [{name: row[name] for name in ("dataset", "news_id", "step", "reason")} for row in set_aside]
        tools = retry("Try again", variant="default", size="xs") if member.may(ADMIN) else None
        cards.append(parts.card("Set aside", grid(rows), about="A step kept failing on these.", tools=tools))
    return cards
