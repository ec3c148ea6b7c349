"""Searching a data set for coordinated accounts. The latest search of each is stored."""

from collections import defaultdict
from typing import Any

import polars as pl
import sqlalchemy as sa
from xxhash import xxh3_64_hexdigest

from rumorscope.analysis.actions import actions_of
from rumorscope.analysis.evidence import shared_things
from rumorscope.errors import InputError
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import Row, changes, graph_changes, tables
from rumorscope.store.sql.tables import coordinated_pairs, coordination_searches

WINDOW_SECONDS, FALSE_DISCOVERY = 60, 0.01
LONGEST_WINDOW = 30 * 86_400
SEARCHED_UNASKED = 200_000  # responses in a data set; a larger one would hold up its ranking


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
    with workspace.lock("coordination"), workspace.progress("Looking for coordination", None):
        wanted["revision"] = _revision(workspace, dataset)
        actions, members = _actions(workspace, dataset), group_members(workspace, dataset)
        pairs = _find(actions, wanted["window_seconds"], wanted["false_discovery"])
        moved = pl.concat([members, _members(pairs)]).unique(keep="none")["user_id"]
        pushed = actions.filter(pl.col("account").is_in(moved.implode()))["news_id"].unique()
        with workspace.sql.transaction() as connection:
            erase(connection, dataset, with_settings=True)
            sql.insert(connection, coordinated_pairs, [pair | {"dataset": dataset} for pair in pairs])
            sql.insert(connection, coordination_searches, [wanted])
            for some in sql.of_cascades(tables.signals, dataset, pushed):
                connection.execute(tables.signals.update().where(some).values(revision=None))
            changes.note(connection, ["signals"], dataset, pushed)
            graph_changes.note(connection, "group", dataset, [dataset] if len(moved) else [])


def group_members(workspace: Workspace, dataset: str) -> pl.DataFrame:
    with workspace.sql.transaction() as connection:
        return members_of(connection, dataset)


def members_of(connection: sa.Connection, dataset: str) -> pl.DataFrame:
    """The `user_id` and `group` of each account in the data set's stored groups."""
    query = sa.select(*coordinated_pairs.c["account", "other", "group"]).filter_by(dataset=dataset)
    return _members(list(sql.stream(connection, query)))


def repeat_searches(workspace: Workspace, dataset: str | None = None) -> None:
    """Search each data set that someone has searched, and for the ranking's sake each small one."""
    searched = workspace.sql.values(sa.select(coordination_searches.c.dataset))
    size = sa.select(sa.func.coalesce(sa.func.sum(tables.cascades.c.interactions), 0))
    for name in (row["name"] for row in workspace.datasets(dataset)):
        if name in searched or 0 < workspace.sql.values(size.filter_by(dataset=name))[0] <= SEARCHED_UNASKED:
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


def stored_window(workspace: Workspace, dataset: str) -> float | None:
    """The window of the data set's last search, if it has had one."""
    return _last_search(workspace, dataset).get("window_seconds")


def meetings(workspace: Workspace, dataset: str, pairs: list[Row]) -> list[Row]:
    """Each piece of these pairs' evidence, with the words or the link that the two posts `shared`."""
    rows = [
        {name: pair[name] for name in ("account", "other", "signal")} | one
        for pair in pairs
        for one in pair["evidence"]
    ]
    worded = [row for row in rows if row["signal"] != "repost"]
    corpus, _ = cascades.read_cascades(workspace, dataset, {row["news_id"] for row in worded})
    things = shared_things(corpus, [row["id"] for row in worded])
    return [row | {"shared": things.get(row["id"], {}).get(row["signal"])} for row in rows]


def erase(connection: sa.Connection, dataset: str, with_settings: bool) -> None:
    connection.execute(coordinated_pairs.delete().filter_by(dataset=dataset))
    change = (
        coordination_searches.delete()
        if with_settings
        else coordination_searches.update().values(revision=None)
    )
    connection.execute(change.filter_by(dataset=dataset))


def _actions(workspace: Workspace, dataset: str) -> pl.DataFrame:
    batches = cascades.batches(workspace, cascades.stored(dataset))
    return pl.concat(
        actions_of(cascades.read_cascades(workspace, dataset, ids)[0]) for ids in [*batches] or [[]]
    )


def _find(actions: pl.DataFrame, window_seconds: float, false_discovery: float) -> list[Row]:
    from rumorscope.analysis.coordination import coordinated_pairs  # SciPy's graphs are slow to import

    return coordinated_pairs(actions, window_seconds, false_discovery).to_dicts()


def _members(pairs: list[Row]) -> pl.DataFrame:
    members = {(pair[end], pair["group"]) for pair in pairs for end in ("account", "other")}
    return pl.DataFrame(list(members), {"user_id": pl.String, "group": pl.Int64}, orient="row")


def _last_search(workspace: Workspace, dataset: str) -> Row:
    return next(iter(workspace.sql.rows(coordination_searches.select().filter_by(dataset=dataset))), {})


def _revision(workspace: Workspace, dataset: str) -> str:
    revisions = workspace.sql.values(cascades.stored(dataset).with_only_columns(tables.cascades.c.revision))
    return xxh3_64_hexdigest("".join(sorted(revisions)).encode())
