"""A network as GraphML or GEXF, for Gephi, Cytoscape and networkx."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO
from typing import Any

NETWORK_FORMATS = ("graphml", "gexf")
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Network:
    nodes: dict[str, dict[str, Any]]
    edges: list[tuple[str, str, dict[str, Any]]]
    directed: bool


def as_network(network: Network, format: str) -> bytes:
    import networkx

    graph = networkx.DiGraph() if network.directed else networkx.Graph()
    graph.add_nodes_from((_xml(node), _attributes(more)) for node, more in network.nodes.items())
    graph.add_edges_from((_xml(one), _xml(other), _attributes(more)) for one, other, more in network.edges)
    {"graphml": networkx.write_graphml_xml, "gexf": networkx.write_gexf}[format](graph, file := BytesIO())
    return file.getvalue()


def _attributes(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _xml(value) for name, value in values.items() if value is not None}


def _xml(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    return NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value
