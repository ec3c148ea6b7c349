"""Watches: what is being collected, how each watch is doing, and a form for another."""

import re
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, ctx, dcc, html, set_props

from rumorscope.errors import InputError
from rumorscope.services.admin.access import ADMIN, REVIEWER, VIEWER
from rumorscope.services.ingest import watches
from rumorscope.services.ingest.watches import Watch
from rumorscope.sources.options import BLUESKY, FACT_CHECKS, MASTODON, Options
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk, member
from rumorscope_dashboards.outcomes import drawn, in_page_words, reporting_errors
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.views import View, go_to, needed

page = Page("watches", "/watches", "Watches")

REFRESH_MILLISECONDS = 3000
TITLES = {BLUESKY: "Bluesky", MASTODON: "Mastodon", FACT_CHECKS: "Fact-checks"}
TONES = {"running": "cool", "failing": "warm"}
LISTS = ("words", "tags", "domains", "accounts", "languages")
FIELDS = ("name", *LISTS, "server", "feed", "token", "dataset", "keep")
# Each source's fields: the label, and a line of help.
NAME, LANGUAGES = ("Name", "One word, such as floods"), ("Languages", "Only these, such as en, pt")
STORAGE = {
    "dataset": ("Data set", "By default, the source's name"),
    "keep": ("Days to keep posts", f"By default, {watches.KEEP_DAYS}"),
}
FORMS = {
    BLUESKY: {
        "name": NAME,
        "words": ("Words", "Whole words, phrases or #tags"),
        "domains": ("Domains", "Sites that posts link to"),
        "accounts": ("Accounts", "Such as ana.bsky.social"),
        "languages": LANGUAGES,
        **STORAGE,
        "server": ("Server", "Only to replace Bluesky's own"),
    },
    MASTODON: {
        "name": NAME,
        "server": ("Server", "Such as mastodon.social"),
        "tags": ("Tags", "With or without #"),
        "accounts": ("Accounts", "Such as ana@mastodon.social"),
        "languages": LANGUAGES,
        "token": ("Token", "Optional; it gives whole threads"),
        **STORAGE,
    },
    FACT_CHECKS: {
        "name": NAME,
        "feed": ("Feed", "The address of a ClaimReview feed"),
        "token": ("Google key", "To search Google, in place of a feed"),
        "words": ("Words", "To search Google for"),
        "domains": ("Domains", "Fact-checkers' sites, on Google"),
        "languages": LANGUAGES,
    },
}


@page.layout
def layout(view: View) -> Any:
    about = "Name words or accounts, and what matches is collected and ranked, with all that answers it."
    content = [parts.heading("Watches", about)]
    if "remove" in view and member.may(REVIEWER):
        content.append(_removal(view["remove"]))
    content += [
        html.Div(_listing(view), id="watches-list"),
        dcc.Interval("watches-clock", REFRESH_MILLISECONDS),
    ]
    return [*content, _form(view)] if member.may(REVIEWER) else content


def strip() -> Any:
    """A line for each active watch, for triage. None if there is no such watch."""
    lines = [
        parts.faint(
            parts.link(watch.name, page.path),
            parts.tag(watch.state, TONES.get(watch.state, "plain")),
            watch.rate_text,
            watch.lag_text and f"lag {watch.lag_text}",
            watch.state == "failing" and in_page_words(watch.error or ""),
        )
        for watch in watches.list_watches(desk.workspace)
        if watch.state != "paused"
    ]
    return html.Div(lines, className="watch-strip") if lines else None


def _listing(view: View) -> Any:
    listed = watches.list_watches(desk.workspace)
    none = parts.empty("No watch yet", "Nothing reaches the network until one is added.")
    return parts.card(None, *map(_item, listed)) if listed else parts.card(None, none)


def _item(watch: Watch) -> Any:
    dataset = (
        watch.dataset
        and watch.stored
        and parts.link("Open in triage", parts.address("/posts", dataset=watch.dataset))
    )
    kept = watch.dataset and f"into {watch.dataset}, kept {watch.keep_days:g} days"
    title = dmc.Group([html.B(watch.name), parts.tag(watch.state, TONES.get(watch.state, "plain"))], gap="xs")
    about = html.Div(
        [title, html.Div(watch.subject, className="text"), parts.faint(TITLES[watch.source], kept, dataset)]
    )
    figures = parts.figures({"stored": watch.stored, "rate": watch.rate_text, "lag": watch.lag_text or "–"})
    troubles = [html.P(in_page_words(line), className="caution text") for line in watch.troubles()]
    top = dmc.Group([about, dmc.Group([figures, *_buttons(watch)])], justify="space-between")
    return html.Div([top, *troubles], className="item watch")


def _buttons(watch: Watch) -> list[Any]:
    if not member.may(REVIEWER):
        return []
    is_paused = watch.state == "paused"
    toggle = dmc.Button(
        "Resume" if is_paused else "Pause",
        id={"watch": watch.name, "pause": not is_paused},
        variant="default",
        size="xs",
    )
    may_change = member.may(ADMIN) or not watch.names_a_server
    return [toggle, parts.link("Remove", parts.address(page.path, remove=watch.name))] if may_change else []


def _toggle(clicks: list[int | None]) -> None:
    if ctx.triggered_id and any(clicks):
        with reporting_errors():
            watches.set_paused(
                desk.workspace, ctx.triggered_id["watch"], bool(ctx.triggered_id["pause"]), member.may(ADMIN)
            )
        set_props("watches-list", {"children": drawn(_listing, {})})


page.callback(
    "watches-toggle",
    REVIEWER,
    _toggle,
    Input({"watch": ALL, "pause": ALL}, "n_clicks"),
    prevent_initial_call=True,
)
page.callback(
    "watches-list",
    VIEWER,
    lambda _: drawn(_listing, {}),
    Output("watches-list", "children"),
    Input("watches-clock", "n_intervals"),
    prevent_initial_call=True,
)


def _removal(name: str) -> Any:
    watches.find_watch(desk.workspace, name)
    buttons = dmc.Group([remove("Remove the watch", color="red"), parts.link("Cancel", page.path)])
    return parts.card(
        f"Remove {name}", buttons, about="Its token is erased. Its posts stay until they expire."
    )


@page.action(REVIEWER)
def remove(view: View) -> str:
    watches.remove_watch(desk.workspace, name := needed(view, "remove"), member.may(ADMIN))
    go_to(page.path)
    return f"Removed {name}."


def _form(view: View) -> Any:
    """Every field is there for the action to read. Those that the source has no use for are hidden."""
    source = view["source"] if view.get("source") in FORMS else BLUESKY
    shown = {
        name: words
        for name, words in FORMS[source].items()
        if member.may(ADMIN) or name not in ("server", "feed")
    }
    inputs = [
        (dmc.PasswordInput if name == "token" else dmc.TextInput)(
            id=f"watch-{name}", label=label, description=hint, value="", autoComplete="off"
        )
        for name, (label, hint) in shown.items()
    ]
    unused = [
        dmc.TextInput(id=f"watch-{name}", value="", display="none") for name in FIELDS if name not in shown
    ]
    sources = [
        html.B(title) if one == source else parts.link(title, parts.address(page.path, source=one))
        for one, title in TITLES.items()
        if member.may(ADMIN) or one != MASTODON
    ]
    content = parts.form(
        "watches-add",
        [dmc.SimpleGrid(inputs, cols={"base": 1, "sm": 2, "lg": 4}), *unused, add("Add the watch", mt="sm")],
    )
    about = "Put commas between several words, tags or accounts. A post needs to match only one of them."
    return parts.card("Add a watch", content, about=about, tools=dmc.Group(sources))


@page.action(REVIEWER, *(f"watch-{name}" for name in FIELDS))
def add(view: View, *values: str | None) -> str:
    typed = {name: (value or "").strip() for name, value in zip(FIELDS, values, strict=True)}
    given: dict[str, Any] = {name: typed[name] or None for name in ("server", "feed", "token")}
    for name in LISTS:
        given[name] = [
            term for term in re.split("[,，、;]" if name == "words" else r"[,，、;\s]", typed[name]) if term
        ]
    options = Options(**given)
    if not re.fullmatch(r"(\d+(\.\d+)?)?", typed["keep"]):
        raise InputError("“Days to keep posts” takes a number.")
    source, days = view.get("source", BLUESKY), float(typed["keep"]) if typed["keep"] else None
    added = watches.add_watch(
        desk.workspace, typed["name"], source, options, typed["dataset"] or None, days, member.may(ADMIN)
    )
    go_to(page.path)
    return f"Added {added.name}. It begins to collect in a moment."
