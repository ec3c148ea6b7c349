"""Searching a data set for coordinated accounts. The latest search of each is stored."""

from collections import defaultdict
from typing import Any

import polars as pl
import sqlalchemy as sa
from xxhash import xxh3_64_hexdigest

from rumorscope.analysis.actions import actions_of
from rumorscope.errors import InputError
from rumorscope.services.ingest.applying import apply_pending
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import Row, tables
from rumorscope.store.sql.tables import coordinated_pairs, coordination_searches

WINDOW_SECONDS, FALSE_DISCOVERY = 60, 0.01
LONGEST_WINDOW = 30 * 86_400


def search(
    workspace: Workspace, dataset: str, window: float | None = None, false_discovery: float | None = None
) -> None:
    """Does nothing if the stored search still holds. A setting that is left out stays as it was."""
    workspace.datasets(dataset)
    last = _last_search(workspace, dataset)
    wanted: dict[str, Any] = {
        "dataset": dataset,
        "window_seconds": last.get("window_seconds", WINDOW_SECONDS) if window is None else window,
        "false_discovery": last.get("false_discovery", FALSE_DISCOVERY)
        if false_discovery is None
        else false_discovery,
    }
    if not (0 <= wanted["window_seconds"] <= LONGEST_WINDOW and 0 < wanted["false_discovery"] < 1):
        raise InputError(
            "The --window takes 0 seconds to 30 days, and --false-discovery a share between 0 and 1"
        )
    if last == wanted | {"revision": _revision(workspace, dataset)}:
        return
    with workspace.lock("load"), workspace.progress("Looking for coordination", None):
        apply_pending(workspace)
        pairs = _find(workspace, **wanted)
        wanted["revision"] = _revision(workspace, dataset)
        with workspace.sql.transaction() as connection:
            erase(connection, dataset, with_settings=True)
            sql.insert(connection, coordinated_pairs, pairs)
            sql.insert(connection, coordination_searches, [wanted])


def repeat_searches(workspace: Workspace, dataset: str | None = None) -> None:
    """Keeps up to date the data sets that someone has searched."""
    for name in workspace.sql.values(sa.select(coordination_searches.c.dataset)):
        if dataset in (None, name):
            search(workspace, name)


def coordinated_groups(workspace: Workspace, dataset: str | None = None) -> list[Row]:
    """The stored groups, each data set's largest first, with their `pairs` and each pair's `evidence`."""
    platforms = {row["name"]: row["platform"] for row in workspace.datasets(dataset)}
    query = coordinated_pairs.select().where(coordinated_pairs.c.dataset.in_(platforms))
    groups = defaultdict(list)
    for pair in workspace.sql.rows(query.order_by("dataset", "group", "q", "account", "other", "signal")):
        groups[pair.pop("dataset"), pair.pop("group")].append(pair)
    windows = {
        row["dataset"]: row["window_seconds"] for row in workspace.sql.rows(coordination_searches.select())
    }
    return [
        {
            "dataset": name,
            "platform": platforms[name],
            "group": number,
            "window_seconds": windows.get(name),
            "accounts": sorted({pair[end] for pair in pairs for end in ("account", "other")}),
            "signals": sorted({pair["signal"] for pair in pairs}),
            "pairs": pairs,
        }
        for (name, number), pairs in groups.items()
    ]


def erase(connection: sa.Connection, dataset: str, with_settings: bool) -> None:
    connection.execute(coordinated_pairs.delete().filter_by(dataset=dataset))
    change = (
        coordination_searches.delete()
        if with_settings
        else coordination_searches.update().values(revision=None)
    )
    connection.execute(change.filter_by(dataset=dataset))


def _find(workspace: Workspace, dataset: str, window_seconds: float, false_discovery: float) -> list[Row]:
    from rumorscope.analysis.coordination import coordinated_pairs  # SciPy's graphs are slow to import

    actions = [
        actions_of(cascades.read_cascades(workspace, dataset, news_ids)[0])
        for news_ids in cascades.batches(workspace, cascades.stored(dataset))
    ]
    if not actions:
        return []
    pairs = coordinated_pairs(pl.concat(actions), window_seconds, false_discovery)
    return pairs.with_columns(dataset=pl.lit(dataset)).to_dicts()


def _last_search(workspace: Workspace, dataset: str) -> Row:
    return next(iter(workspace.sql.rows(coordination_searches.select().filter_by(dataset=dataset))), {})


def _revision(workspace: Workspace, dataset: str) -> str:
    revisions = workspace.sql.values(cascades.stored(dataset).with_only_columns(tables.cascades.c.revision))
    return xxh3_64_hexdigest("".join(sorted(revisions)).encode())
