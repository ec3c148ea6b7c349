"""Named queries as forms, and the guarded console. Running one is going to its URL."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, State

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
            dmc.Stack([form, parts.card(None, answer(240))]),
            kind="menu",
        ),
    ]


def _form(view: View, query: Row) -> Any:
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

    fields = parts.fields(*map(field, query["parameters"]), dmc.Button("Run", id="run"))
    source = dmc.Spoiler(
        dmc.Code(query["cypher"], block=True), maxHeight=0, showLabel="Show its Cypher", hideLabel="Hide"
    )
    return parts.card(query["name"], fields, source, about=query["description"])


def _console(view: View) -> Any:
    dialect = desk.workspace.graph.dialect
    props = {"autosize": True, "minRows": 4, "spellCheck": False, "aria-label": "Cypher", "className": "code"}
    editor = page.control(dmc.Textarea, view, "cypher", EXAMPLE, **props)
    about = f"The engine is {dialect}.{DIALECTS.get(dialect, '')}"
    return parts.card("Cypher console", editor, dmc.Button("Run", id="run", mt="sm"), about=about)


@page.panel()
def answer(view: View) -> Any:
    given = {name.removeprefix(ARGUMENT): value for name, value in view.items() if name.startswith(ARGUMENT)}
    if "name" in view:
        query = queries.find_query(desk.workspace, view["name"])
        required = [one["name"] for one in query["parameters"] if one["default"] is None]
        if missing := [name for name in required if name not in given]:
            return parts.empty("Nothing has been run", f"Fill in {' and '.join(missing)}, then press Run.")
    elif "cypher" not in view:
        return parts.empty("Nothing has been run", "Return nodes and edges to see them as a graph.")
    result = queries.run_cypher(desk.workspace, query["cypher"] if "name" in view else view["cypher"], given)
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
