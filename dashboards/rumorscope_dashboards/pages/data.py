"""Data and jobs: what is loaded, what is running, and the schedule."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.services import jobs
from rumorscope.services.admin.access import ADMIN
from rumorscope.services.jobs import runs
from rumorscope.services.pipeline import alerts
from rumorscope.services.review import triage
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.grids import grid
from rumorscope_dashboards.pages import shared, upload
from rumorscope_dashboards.pages.upload import page
from rumorscope_dashboards.views import View, whole

SHOWN = 8


@page.layout
def layout(view: View) -> Any:
    content = [parts.heading("Data and jobs", "Bring posts in, and see what the workspace is doing.")]
    if "run" in view:
        content.append(parts.card(f"Run {whole(view, 'run', 0)}", progress()))
    if member.may(ADMIN):
        content.append(upload.card(view))
    settings = desk.workspace.settings
    about = (
        f"“rumorscope scheduler” loads the inbox, re-scores what changed, and raises alerts from a risk of "
        f"{settings.alert_threshold:.0%}, every {settings.schedule_seconds:g} seconds."
    )
    tools = run_now("Run once now", variant="default", size="xs") if member.may(ADMIN) else None
    return [*content, parts.card("Schedule", about=about, tools=tools), activity(300)]


@page.action(ADMIN)
def run_now(view: View) -> str:
    desk.runner.start(runs.SCHEDULE, member.name)
    return "The run has begun."


@page.panel()
def progress(view: View) -> Any:
    run = runs.find_run(desk.workspace, whole(view, "run", 0))
    content = [shared.run_state(run)]
    if run["kind"] == runs.LOAD and run["result"]:
        content += upload.report(run["result"], "added")
        if run["state"] == runs.DONE:
            content.append(html.P(parts.link("Open in triage", parts.address("/", dataset=run["dataset"]))))
    return shared.following([run], content)


@page.panel(follows_actions=True)
def activity(view: View) -> Any:
    workspace = desk.workspace
    datasets = [
        {
            "Name": parts.link(row["name"], parts.address("/", dataset=row["name"])),
            "Platform": row["platform"],
        }
        | {name.capitalize(): row[name] for name in ("cascades", "interactions", "labelled")}
        for row in triage.dataset_sizes(workspace)
    ]
    latest, listed = runs.list_runs(workspace, SHOWN), jobs.list_jobs(workspace, SHOWN)
    started = [
        {"Run": parts.link(f"{run['id']}: {run['kind']}", parts.address(page.path, run=run["id"]))}
        | {"By": run["member"], "Begun": parts.when(run["created_at"]), "State": shared.run_state(run)}
        for run in latest
    ]
    steps = [
        {
            "Step": job["step"],
            "Done": f"{job['done']:,} of {job['total']:,}",
            "Begun": parts.when(job["created_at"]),
        }
        | {"State": shared.run_state(job | {"progress": None})}
        for job in listed["jobs"]
    ]
    checked = alerts.last_checked(workspace)
    schedule = (
        f"The schedule last ran at {parts.when(checked)}." if checked else "The schedule has never run."
    )
    cards = [
        parts.card("Data sets", _listed(datasets)),
        parts.columns(
            parts.card("Runs", _listed(started), about=f"Begun here or through the API. {schedule}"),
            parts.card("Jobs", _listed(steps), about="The steps of every run and command."),
        ),
    ]
    if aside := [
        {name: row[name] for name in ("dataset", "news_id", "step", "reason")} for row in listed["set_aside"]
    ]:
        cards.append(
            parts.card("Set aside", grid(aside), about="“rumorscope jobs --retry” tries them again.")
        )
    return shared.following([*latest, *listed["jobs"]], dmc.Stack(cards))


def _listed(rows: list[dict[str, Any]]) -> Any:
    return parts.table(rows) if rows else parts.empty("None yet")
