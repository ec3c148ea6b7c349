"""Named queries as forms, and the guarded console. Running one is going to its URL."""

from contextlib import suppress
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, html

from rumorscope.errors import InputError
from rumorscope.phrases import counted
from rumorscope.services.investigate import queries
from rumorscope.services.review import triage
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.figures.networks import MOST_NODES, graph_of, network
from rumorscope_dashboards.grids import grid
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View

EXAMPLE = "MATCH (i:Interaction)-[r:RESPONDS_TO]->(n:News)\nRETURN i, r, n LIMIT 50"
DIALECTS = {"Ladybug": " In its dialect, lists and substring count from 1, and log is base 10."}
ARGUMENT = "with-"  # before a query's own parameters in the URL

page = Page("queries", "/queries", "Queries")
page.in_browser(
    "submit",
    Input("run", "n_clicks"),
    State(page.id(ALL), "value"),
    State(page.id(ALL), "id"),
    prevent_initial_call=True,
)
page.in_browser(
    "outdate",
    Output("answer", "className"),
    Input(page.id(ALL), "value"),
    State(page.id(ALL), "id"),
    State("address", "data"),
)


@page.layout
def layout(view: View) -> Any:
    def entry(label: str, name: str | None) -> Any:
        is_chosen = name == view.get("name")
        return parts.link(
            label, parts.address(page.path, name=name), className=f"choice {'chosen' * is_chosen}"
        )

    named = [entry(query["name"], query["name"]) for query in queries.named_queries(desk.workspace)]
    form = _form(view, queries.find_query(desk.workspace, view["name"])) if "name" in view else _console(view)
    return [
        parts.heading(
            "Queries", "Ask the graph. Every query is read-only, and limited in rows, time and memory."
        ),
        parts.columns(
            parts.card(None, entry("Cypher console", None), *named),
            dmc.Stack([parts.form("run", form), parts.card(None, html.Div(answer(240), id="answer"))]),
            kind="menu",
        ),
    ]


def _fields(view: View, parameters: list[Row]) -> list[Any]:
    def field(parameter: Row) -> Any:
        name, default = parameter["name"], parameter["default"]
        props = {
            "label": name,
            "required": default is None,
            "placeholder": "any" if default == "" else default,
        }
        if name in ("dataset", "platform"):
            options = sorted(
                {row["name" if name == "dataset" else name] for row in desk.workspace.datasets()}
            )
            return page.control(dmc.Select, view, ARGUMENT + name, data=options, clearable=True, **props)
        return page.control(dmc.TextInput, view, ARGUMENT + name, "", **props)

    return [*map(field, parameters), dmc.Button("Run", id="run")]


def _form(view: View, query: Row) -> Any:
    fields = parts.fields(*_fields(view, query["parameters"]))
    source = dmc.Spoiler(
        dmc.Code(query["cypher"], block=True), maxHeight=0, showLabel="Show its Cypher", hideLabel="Hide"
    )
    return parts.card(query["name"], fields, source, about=query["description"])


def _console(view: View) -> Any:
    dialect = desk.workspace.graph.dialect
    props = {"autosize": True, "minRows": 4, "spellCheck": False, "aria-label": "Cypher", "className": "code"}
    editor = page.control(dmc.Textarea, view, "cypher", EXAMPLE, **props)
    about = f"The engine is {dialect}.{DIALECTS.get(dialect, '')}"
    fields = dmc.Box(parts.fields(*_fields(view, _parameters(view.get("cypher", "")))), mt="sm")
    return parts.card("Cypher console", editor, fields, about=f"{about} Ctrl+Enter runs it.")


def _parameters(cypher: str) -> list[Row]:
    """A query that is refused has none, and its answer says why."""
    with suppress(InputError):
        return [*queries.parameters_of(cypher)]
    return []


@page.panel()
def answer(view: View) -> Any:
    if not (
        cypher := queries.find_query(desk.workspace, view["name"])["cypher"]
        if "name" in view
        else view.get("cypher")
    ):
        return parts.empty("Nothing has been run", "Return nodes and edges to see them as a graph.")
    defaults = {one["name"]: one["default"] for one in queries.parameters_of(cypher)}
    given = {name: view[ARGUMENT + name] for name in defaults if ARGUMENT + name in view}
    if missing := [name for name, default in defaults.items() if default is None and name not in given]:
        return parts.empty("Nothing has been run", f"Fill in {' and '.join(missing)}, then press Run.")
    result = queries.run_cypher(desk.workspace, cypher, given)
    if not result.rows:
        return parts.empty("No rows", "The query ran, and nothing matched.")

    count = parts.faint(("The first " if result.truncated else "") + counted(len(result.rows), "row"))
    table = [grid(result.rows, given.get("dataset"), given.get("platform"))]
    if {"risk", "verdict"} & set(result.columns):
        table += parts.caution_lines(triage.models_in_use(desk.workspace))
    if not (graph := graph_of(result.rows)):
        return dmc.Stack([*table, count], gap="xs")
    thinned = (
        len(graph) > MOST_NODES and f"The {MOST_NODES} best-connected of {len(graph):,} nodes are drawn."
    )
    tabs = [
        dmc.TabsList([dmc.TabsTab("Table", value="table"), dmc.TabsTab("Graph", value="graph")], mb="sm"),
        dmc.TabsPanel(table, value="table"),
        dmc.TabsPanel([parts.plot(network(graph)), parts.faint(thinned)], value="graph"),
    ]
    shown = "graph" if view.get("as") == "graph" else "table"
    return dmc.Stack([dmc.Tabs(tabs, id=page.id("as"), value=shown, keepMounted=False), count], gap="xs")
