"""The graph explorer. A node stands right of the one that led to it. The address says which are open."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

import dash_mantine_components as dmc
from dash import dcc, html

from rumorscope.errors import InputError
from rumorscope.phrases import counted
from rumorscope.services.admin.access import VIEWER
from rumorscope.services.investigate.exploring import LIMITS, MOST_NODES, Exploration, Stop, explore
from rumorscope_dashboards import nodes, parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.views import View, go_to

STARTS = ("story", "account", "link")
WIDTH, HEIGHT, COLUMN, ROW = 250, 58, 300, 66  # pixels, of a node and of its cell
LONGEST_TITLE = 200
DASHED = "stroke='#e07b00' stroke-dasharray='5 3'"
HINT = "Story id, PLATFORM:ID or link"

page = Page("explore", "/explore", "Explore")


class Cell(NamedTuple):
    stop: Stop
    column: int
    row: int
    is_more: bool = False  # it asks for more of the stop's neighbours


@page.layout
def layout(view: View) -> Any:
    field = dmc.TextInput(id="explore-from", label="Start from", placeholder=HINT, value="", w=260)
    heading = parts.heading(
        "Explore",
        "Press a node to open or close its neighbours. A dashed line joins two branches.",
        parts.form("explore-begin", field),
        begin("Start", variant="default"),
    )
    opened = page.control(dcc.Input, view, "open", "", type="hidden")
    return [heading, parts.card(None, picture(320)), html.Div(opened, hidden=True)]


@page.action(VIEWER, "explore-from")
def begin(view: View, typed: str) -> str:
    if not (typed := typed.strip()):
        raise InputError("Type a story's id, an account as PLATFORM:ID, or a link first.")
    is_account = re.match(r"(?!https?://)[^/:]+:", typed, re.IGNORECASE)
    go_to(
        parts.address(
            page.path, **{"story" if typed.isdecimal() else "account" if is_account else "link": typed}
        )
    )
    return ""


@page.panel("open")
def picture(view: View) -> Any:
    if not (start := {name: view[name] for name in STARTS if name in view}):
        return parts.empty(
            "Choose where to start", "The pages of stories, accounts and domains lead here too."
        )
    found = explore(desk.workspace, start, view.get("open", "").split("-"))
    cells = list(_cells(found.start))
    degrees = Counter(handle for edge in found.edges for handle in edge)
    size = {
        "--columns": max(cell.column for cell in cells) + 1,
        "--rows": max(cell.row for cell in cells) + 1,
    }
    measures = {"--width": WIDTH, "--height": HEIGHT, "--column": COLUMN, "--row": ROW}
    drawing = html.Div(
        [_lines(cells, found), *(_box(cell, found, degrees[cell.stop.handle]) for cell in cells)],
        style=size | {name: f"{pixels}px" for name, pixels in measures.items()},
    )
    full = found.is_full and parts.problem(f"{MOST_NODES} nodes are shown. Close one to open another.")
    return [full, html.Div(drawing, className="explorer", **{"data-opened": "-".join(found.opened)})]


def _cells(stop: Stop, column: int = 0, row: int = 0) -> Iterator[Cell]:
    """In reading order. A node shares its row with its first child, so it stays put when it is opened."""
    yield Cell(stop, column, row)
    for child in stop.children:
        yield from (cells := list(_cells(child, column + 1, row)))
        row = cells[-1].row + 1
    if stop.has_more:
        yield Cell(stop, column + 1, row, is_more=True)


def _box(cell: Cell, found: Exploration, degree: int) -> Any:
    content = _more(cell.stop, found) if cell.is_more else _node(cell.stop, found, degree)
    kind = "more" if cell.is_more else nodes.shown(cell.stop.node).kind
    return html.Div(content, className=f"node {kind}", style={"--x": cell.column, "--y": cell.row})


def _node(stop: Stop, found: Exploration, degree: int) -> list[Any]:
    node, is_start = nodes.shown(stop.node), stop is found.start
    others = degree - len(stop.children) - (not is_start)
    facts = parts.faint(
        node.kind,
        stop.relation,
        node.fact and html.Span(node.fact, className="suspect" * node.is_suspect),
        others and f"{counted(others, 'more edge')}",
        stop.asked and not stop.children and "leads to nothing new",
    )
    title = parts.cut(node.title, LONGEST_TITLE)
    opened = (
        [one for one in found.opened if one != stop.handle] if stop.asked else [*found.opened, stop.handle]
    )
    button = _button(
        [html.B(title), facts],
        stop.handle,
        [] if is_start else opened,
        title=title,
        **{"aria-expanded": str(bool(stop.asked)).lower()},
    )
    if not node.address:
        return [button]
    if node.kind == "fact-check":
        return [button, parts.outside_link(node.address, "read")]
    return [button, parts.link("page", node.address, title=f"The {node.kind}'s page")]


def _more(stop: Stop, found: Exploration) -> Any:
    if stop.asked == len(LIMITS):
        return parts.faint(f"Only the first {LIMITS[-1]} of each sort are shown.")
    return _button("Show more", stop.handle, [*found.opened, stop.handle])


def _button(content: Any, handle: str, opened: list[str], **props: Any) -> Any:
    """`explore.js` puts `opened` in the address."""
    return html.Button(content, **props, **{"data-node": handle, "data-opens": "-".join(opened)})


def _lines(cells: list[Cell], found: Exploration) -> Any:
    """One picture of all the edges, behind the nodes. It holds numbers alone."""
    places = {cell.stop.handle: (cell.column, cell.row) for cell in cells if not cell.is_more}
    branches = {frozenset((cell.stop.handle, child.handle)) for cell in cells for child in cell.stop.children}
    paths = [
        f"<path d='{_curve(*sorted(places[handle] for handle in edge))}' {DASHED * (edge not in branches)}/>"
        for edge in found.edges
    ]
    width, height = (
        (max(ends) + 1) * step
        for ends, step in zip(zip(*places.values(), strict=True), (COLUMN, ROW), strict=True)
    )
    svg = (
        f"<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' fill='none' "
        f"stroke='#9aa0a6' stroke-width='1.5'>{''.join(sorted(paths))}</svg>"
    )
    return html.Img(src=f"data:image/svg+xml,{quote(svg)}", alt="")


def _curve(left: tuple[int, int], right: tuple[int, int]) -> str:
    """An SVG path between two cells. It keeps to the gaps, so that it never seems to touch a third node."""
    gap, lane = COLUMN - WIDTH, right[1] * ROW + (HEIGHT + ROW) / 2
    x, y = left[0] * COLUMN + WIDTH, left[1] * ROW + HEIGHT / 2
    end_x, end_y = right[0] * COLUMN, right[1] * ROW + HEIGHT / 2

    def bend(x: float, y: float, to_y: float) -> str:
        return f"C{x + gap / 2} {y} {x + gap / 2} {to_y} {x + gap} {to_y}"

    if left[0] == right[0]:
        return f"M{x} {y}C{x + gap} {y} {x + gap} {end_y} {x} {end_y}"
    if left[0] + 1 == right[0]:
        return f"M{x} {y}{bend(x, y, end_y)}"
    return f"M{x} {y}{bend(x, y, lane)}H{end_x - gap}{bend(end_x - gap, lane, end_y)}"
