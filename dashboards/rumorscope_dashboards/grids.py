"""Long tables, which sort and page in the browser. Ids link to their cascades and accounts."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import dash_ag_grid as dag
import orjson

from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.parts import Row

PAGE_ROWS, LONGEST_CELL = 15, 500
WIDE = ("text", "post", "reason", "error")


def grid(rows: Sequence[Row], dataset: str | None = None, platform: str | None = None) -> Any:
    """`dataset` and `platform` stand in where a row names none."""
    platforms = {row["name"]: row["platform"] for row in desk.workspace.datasets()}

    def cells(row: Row) -> dict[str, Any]:
        own = str(row.get("dataset") or dataset or "")
        links = _links(row, own, row.get("platform") or platform or platforms.get(own))
        return {f"c{place}": _cell(value) for place, value in enumerate(row.values())} | {
            "links": {f"c{place}": links[name] for place, name in enumerate(row) if name in links}
        }

    return dag.AgGrid(
        columnDefs=[_column(place, name, rows) for place, name in enumerate(rows[0])],
        rowData=[cells(row) for row in rows],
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
    size = {"flex": 6 if name in WIDE else 1, "minWidth": min(36 + 9 * longest, 260)}
    return {"field": f"c{place}", "headerName": name.replace("_", " ")} | size


def _links(row: Row, dataset: str, platform: str | None) -> dict[str, str]:
    """Beside a `news_id`, a `depth` in a path or a denial's `stage`, an `id` is a response's."""
    is_response = "news_id" in row or ("account" in row and row.keys() & {"stage", "depth"})
    cascades = {"news_id": dataset, "other_id": row.get("other_dataset")} | (
        {} if is_response else {"id": dataset}
    )
    links = {
        name: parts.cascade_address(own, row[name]) for name, own in cascades.items() if own and row.get(name)
    }
    accounts = [name for name in ("account", "other") if platform and row.get(name)]
    return links | {name: parts.account_address(platform or "", row[name]) for name in accounts}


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
        case dict() | list():
            return orjson.dumps(value).decode()[:LONGEST_CELL]
    return str(value)[:LONGEST_CELL]
