"""Long tables, which sort and page in the browser. Ids link to their pages."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import dash_ag_grid as dag

from rumorscope.services.investigate.accounts import names_of
from rumorscope.services.review.verdicts import existing
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.figures.networks import name_of
from rumorscope_dashboards.parts import Row

PAGE_ROWS, LONGEST_CELL = 15, 500
WIDE = ("text", "title", "link", "post", "reason", "error", "in_common")
TITLES = {"news_id": "cascade", "other_news_id": "other's cascade"}


class Target(NamedTuple):
    scope: str  # a data set, or an account's platform
    id: str
    is_account: bool

    @property
    def address(self) -> str:
        return (parts.account_address if self.is_account else parts.cascade_address)(self.scope, self.id)


def grid(rows: Sequence[Row], dataset: str | None = None, platform: str | None = None) -> Any:
    """`dataset` and `platform` stand in where a row names none."""
    platforms = {row["name"]: row["platform"] for row in desk.workspace.datasets()}

    links = [_links(row, dataset, platform, platforms) for row in rows]
    keys = {(one.scope, one.id) for row in links for one in row.values() if not one.is_account}
    real = existing(desk.workspace, keys)
    links = [
        {name: one for name, one in row.items() if one.is_account or (one.scope, one.id) in real}
        for row in links
    ]
    wanted = {target for row in links for target in row.values() if target.is_account}
    names = {
        (scope, account): name
        for scope in {target.scope for target in wanted}
        for account, name in names_of(
            desk.workspace, scope, (one.id for one in wanted if one.scope == scope)
        ).items()
    }

    def cells(row: Row, targets: dict[str, Target]) -> dict[str, Any]:
        shown = {
            name: names[one.scope, one.id]
            for name, one in targets.items()
            if one.is_account and (one.scope, one.id) in names and isinstance(row[name], str)
        }
        addresses = {name: one.address for name, one in targets.items()} | _other_addresses(row)
        return {f"c{place}": _cell(shown.get(name, row[name])) for place, name in enumerate(row)} | {
            "links": {f"c{place}": addresses[name] for place, name in enumerate(row) if name in addresses}
        }

    return dag.AgGrid(
        columnDefs=[_column(place, name, rows) for place, name in enumerate(rows[0])],
        rowData=list(map(cells, rows, links, strict=False)),
        defaultColDef={"cellRenderer": "Cell", "cellDataType": False},
        dashGridOptions={
            "domLayout": "autoHeight",
            "pagination": len(rows) > PAGE_ROWS,
            "paginationPageSize": PAGE_ROWS,
            "paginationPageSizeSelector": False,
            "enableCellTextSelection": True,
            "rowHeight": 34,
            "headerHeight": 36,
        },
        style={"height": None},
    )


def _column(place: int, name: str, rows: Sequence[Row]) -> dict[str, Any]:
    longest = max(len(name) + 2, *(len(str(_cell(row[name]))) for row in rows[:100]))
    size = {"flex": 6 if name in WIDE or longest > 40 else 1, "minWidth": min(36 + 9 * longest, 260)}
    return {"field": f"c{place}", "headerName": TITLES.get(name, name.replace("_", " "))} | size


def _links(
    row: Row, dataset: str | None, platform: str | None, platforms: dict[str, str]
) -> dict[str, Target]:
    """What each cell may lead to, going by its column's name or the node in it."""
    dataset = str(row.get("dataset") or dataset or "")
    platform = str(row.get("platform") or platform or platforms.get(dataset) or "")
    scopes = dict.fromkeys(("id", "news_id", "other_news_id"), dataset) | {
        "other_id": str(row.get("other_dataset") or "")
    }
    links = {
        name: Target(scope, row[name], False)
        for name, scope in scopes.items()
        if scope and isinstance(row.get(name), str)
    }
    # Beside a `platform`, an `id` is an account's.
    links |= {
        name: Target(platform, row[name], True)
        for name in (
            "account",
            "other",
            "author",
            "user_id",
            *["id"] * ("platform" in row and "dataset" not in row),
        )
        if platform and isinstance(row.get(name), str)
    }
    if row.get("kind") in ("User", "News") and isinstance(key := row.get("key"), str):  # a step of a path
        scope, _, name = key.partition(":")
        links["key"] = Target(scope, name, row["kind"] == "User")
    return links | {name: target for name, value in row.items() if (target := _node_target(value))}


def _other_addresses(row: Row) -> dict[str, str]:
    """The pages of the stories, domains and links that a row names."""
    addresses = {}
    for name, value in row.items():
        match row.get("kind") if name == "key" else name, value:
            case ("story", int(story)) | ("Story", str(story)) | (_, {"_label": "Story", "key": story}):
                addresses[name] = parts.address("/story", id=story)
            case ("domain", str(domain)) | (_, {"_label": "Domain", "key": domain}) if "." in domain:
                addresses[name] = parts.address("/domain", name=domain)
            case ("link", str(link)) | (_, {"_label": "Link", "key": link}):
                addresses[name] = parts.address("/explore", link=link)
    return addresses


def _node_target(value: Any) -> Target | None:
    match value:
        case {"_label": "User", "platform": platform, "id": account}:
            return Target(platform, account, True)
        case {"_label": "News", "key": key} | {"_label": "Interaction", "news_key": key}:
            dataset, _, news_id = key.partition(":")
            return Target(dataset, news_id, False)
    return None


def _cell(value: Any) -> Any:
    match value:
        case None | bool():
            return value
        case int():
            return value if abs(value) < 2**53 else str(value)  # JavaScript would round it
        case float():
            return float(f"{value:.4g}") if abs(value) < 100 else round(value, 1)
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S}"
    return _described(value)[:LONGEST_CELL]


def _described(value: Any) -> str:
    """Nodes, edges and paths in a few words, not as all their properties."""
    match value:
        case {"_nodes": nodes}:
            return " → ".join(f"{node['_label']} {name_of(node)}" for node in nodes)
        case {"_label": label, "_source": _}:
            return (
                f"{label} {_described({name: one for name, one in value.items() if name[0] != '_'})}".strip()
            )
        case {"_label": label}:
            words = value.get("name") or value.get("title") or value.get("text") or value.get("claim")
            return f"{label} {name_of(value)}" + (f": {words}" if words else "")
        case dict():
            return ", ".join(f"{name}: {_cell(one)}" for name, one in value.items())
        case list():
            return f"[{', '.join(str(_cell(one)) for one in value)}]"
    return str(value)
