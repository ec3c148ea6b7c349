"""Small networks: coordinated accounts, cascades that share an audience, and queries' answers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import networkx as nx
import plotly.graph_objects as go

from rumorscope_dashboards.figures.style import HIDDEN, edges, figure, inert

MOST_NODES, MOST_NAMED = 300, 15
PAIRS = [("account", "other"), ("id", "other_id"), ("account", "news_id")]


def graph_of(rows: Sequence[Mapping[str, Any]]) -> nx.Graph:
    """From the nodes, edges and paths in an answer, or from columns that name the two ends of a pair."""
    graph = nx.Graph()
    for element in _elements(list(rows)):
        if "_id" in element:
            name = name_of(element) or str(element["_label"])
            graph.add_node(
                str(element["_id"]),
                kind=str(element["_label"]),
                name=name,
                text=element.get("text") or element.get("title"),
            )
        else:
            graph.add_edge(str(element["_source"]), str(element["_target"]))
    for ends in PAIRS:
        for row in (row for row in rows if all(isinstance(row.get(end), str) for end in ends)):
            nodes = [("cascade" if end.endswith("id") else "account", row[end]) for end in ends]
            graph.add_nodes_from((node, {"kind": node[0], "name": node[1]}) for node in nodes)
            graph.add_edge(*nodes)
    return graph


def name_of(node: Mapping[str, Any]) -> str:
    """A post's or an account's id, and any other node's key."""
    return str(node.get("id") or node.get("key") or "")


def network(graph: nx.Graph, height: int = 420) -> go.Figure:
    """The best-connected nodes, if there are too many."""
    graph = graph.subgraph(sorted(graph, key=graph.degree, reverse=True)[:MOST_NODES])
    places = {
        node: place.tolist()
        for node, place in nx.spring_layout(graph, k=2 / len(graph) ** 0.5, seed=0).items()
    }
    traces = [edges([(places[one], places[other]) for one, other in graph.edges], 0.5)]
    kinds = dict(graph.nodes(data="kind", default="other"))
    for kind in sorted(set(kinds.values())):
        nodes = {node: graph.nodes[node] for node in graph if kinds[node] == kind}
        traces.append(
            {
                "name": inert(kind),
                "x": [places[node][0] for node in nodes],
                "y": [places[node][1] for node in nodes],
                "mode": "markers+text" if len(graph) <= MOST_NAMED else "markers",
                "text": [inert(one.get("name"), 20) for one in nodes.values()],
                "textposition": "top center",
                "cliponaxis": False,
                "hovertext": [
                    f"{inert(one.get('name'))}<br>{inert(str(one.get('text') or ''))}"
                    for one in nodes.values()
                ],
                "hoverinfo": "text",
                "marker": {
                    "size": [8 + 2 * graph.degree(node) ** 0.5 for node in nodes],
                    "line": {"width": 0},
                },
            }
        )
    axis = HIDDEN | {"range": [-1.25, 1.25]}
    return figure(traces, height, xaxis=axis, yaxis=axis, hovermode="closest", showlegend=len(traces) > 2)


def _elements(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and (
        value.keys() >= {"_id", "_label"} or value.keys() >= {"_source", "_target"}
    ):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _elements(item)
