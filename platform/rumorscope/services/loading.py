"""Loading: read everything, keep what is new in the journal, and only then touch the graph."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from rumorscope.corpus import Records
from rumorscope.corpus.records import ORIGIN, POSTS, ROWS, changes, distinct_posts, distinct_users
from rumorscope.corpus.tables import USERS
from rumorscope.errors import InputError
from rumorscope.readers import ReadOptions, read_records
from rumorscope.services.applying import Applied, apply_pending, journal_parts, settle
from rumorscope.services.retrying import persistently
from rumorscope.services.workspace import Workspace
from rumorscope.store import tables
from rumorscope.store.journal import JOURNAL_FORMAT, Journal, Spill, Table, append_part, latest, read_part

NAME = re.compile(r"\w[\w.-]{0,63}")


@dataclass
class LoadReport:
    """`read` is `stored`, plus `unchanged`, plus all that is `rejected`. Repaired rows are stored."""

    datasets: list[str] = field(default_factory=list)
    news: int = 0
    interactions: int = 0
    users: int = 0
    read: int = 0
    stored: int = 0
    unchanged: int = 0
    repaired: dict[str, int] = field(default_factory=dict)
    rejected: dict[str, int] = field(default_factory=dict)
    rejected_file: str | None = None


def load(
    workspace: Workspace,
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    dataset: str | None = None,
    platform: str | None = None,
) -> LoadReport:
    """Stores all the paths or, if one cannot be read, none."""
    batches = (records for path in paths for records in read_records(path, options or ReadOptions()))
    named = (
        replace(one, dataset=dataset or one.dataset, platform=platform or one.platform) for one in batches
    )
    return load_records(workspace, named)


def load_records(workspace: Workspace, batches: Iterable[Records], synthetic: bool = False) -> LoadReport:
    """Takes checked records from any source."""
    with workspace.lock("load"):
        apply_pending(workspace)
        workspace.graph  # noqa: B018 (a graph that cannot be reached stops the load before it starts)
        try:
            report = _journal(workspace, batches, synthetic)
        finally:
            persistently(settle, workspace)
        applied: Applied = apply_pending(workspace)
    return replace(
        report,
        news=applied.news,
        interactions=applied.interactions,
        users=applied.users,
        repaired=dict(sorted(applied.repaired.items())),
    )


class _Incoming:
    """One data set's share of a load, on disk."""

    def __init__(self, workspace: Workspace, dataset: dict[str, Any]) -> None:
        journal = Journal(workspace.home)
        self.workspace, self.dataset = workspace, dataset
        self.scratch, self.folder = journal.scratch(), journal.scratch()
        self.staged = {"posts": Spill(self.scratch, ROWS), "users": Spill(self.scratch, USERS)}

    def add(self, posts: pl.DataFrame, users: pl.DataFrame) -> None:
        for spill, rows in ((self.staged["posts"], posts), (self.staged["users"], users)):
            spill.append(rows)

    def beside_stored(self, table: Table) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Bounded groups of incoming rows, each with what the journal holds under the same ids."""
        staged = self.staged[table]
        groups = -(-staged.rows // self.workspace.settings.batch_size)
        if not groups:
            return
        incoming, stored = (
            Spill(self.scratch, staged.schema),
            Spill(self.scratch, POSTS if table == "posts" else USERS),
        )
        hashes = []
        for rows in staged.parts():
            hashes.append(rows["id"].hash())
            incoming.add(rows, hashes[-1] % groups)
        wanted = pl.concat(hashes).sort()
        for part in journal_parts(self.workspace, self.dataset["name"], table):
            hashed = read_part(part, ["id"])["id"].hash()
            if (met := wanted.search_sorted(hashed, "right") > wanted.search_sorted(hashed, "left")).any():
                stored.add(read_part(part).filter(met), hashed.filter(met) % groups)
        for group in range(groups):
            yield incoming.take(group), latest(stored.take(group))


def _journal(workspace: Workspace, batches: Iterable[Records], synthetic: bool) -> LoadReport:
    report, rejected = LoadReport(), Spill(Journal(workspace.home).scratch(), ROWS)
    known = {row["name"]: row for row in workspace.datasets()}
    incoming: dict[str, _Incoming] = {}
    with workspace.progress("Reading", None) as advance:
        for records in batches:
            name = records.dataset or "default"
            dataset = known.setdefault(
                name, {"name": name, "platform": records.platform or name, "synthetic": synthetic}
            )
            _check_fit(dataset, records.platform, synthetic)
            if name not in incoming:
                incoming[name] = _Incoming(workspace, dataset)
            usable = records.posts["problem"].is_null()
            incoming[name].add(records.posts.filter(usable), records.users)
            rejected.append(records.posts.filter(~usable))
            report.read += len(usable)
            advance(len(usable))
    _check_usable(report.read, rejected, any(share.staged["users"].rows for share in incoming.values()))

    with workspace.progress("Journalling", report.read - rejected.rows) as advance:
        for share in incoming.values():
            for rows, stored in share.beside_stored("posts"):
                posts, refused = distinct_posts(rows, stored)
                changed = changes(posts, stored)
                append_part(share.folder, "posts", changed)
                rejected.append(refused)
                report.stored += changed.height
                report.unchanged += posts.height - changed.height
                advance(rows.height)
            for rows, stored in share.beside_stored("users"):
                append_part(share.folder, "users", changes(distinct_users(rows), stored))

    report.datasets = list(incoming)
    report.rejected, report.rejected_file = _keep_rejected(workspace, rejected)
    persistently(_commit, workspace, [share for share in incoming.values() if any(share.folder.iterdir())])
    return report


def _check_fit(dataset: dict[str, Any], platform: str | None, synthetic: bool) -> None:
    for flag, name in (("--dataset", dataset["name"]), ("--platform", dataset["platform"])):
        if not NAME.fullmatch(name):
            raise InputError(f"{flag} {name!r}: use up to 64 letters, digits, '_', '.' and '-'")
    if platform not in (None, dataset["platform"]):
        raise InputError(
            f"The data set {dataset['name']} is from {dataset['platform']}, and these posts are from "
            f"{platform}. Give them another --dataset."
        )
    if synthetic != dataset["synthetic"]:
        raise InputError(
            f"The data set {dataset['name']} would mix real and synthetic posts. Use another --dataset."
        )


def _check_usable(read: int, rejected: Spill, has_profiles: bool) -> None:
    if not read and not has_profiles:
        raise InputError("There are no posts in this input")
    if rejected.rows * 2 > read:
        first = next(rejected.parts()).row(0, named=True)
        place = f"{first['file']}, line {first['line']}" if first["line"] else first["file"]
        stated = f" (its time is {first['stated_time']!r})" if first["stated_time"] else ""
        raise InputError(
            f"{place}: {first['problem']}{stated}. {rejected.rows} of {read} rows are unusable, so nothing was stored."
        )


def _keep_rejected(workspace: Workspace, rejected: Spill) -> tuple[dict[str, int], str | None]:
    """Writes the rejected rows as a plain table, which can be mended and loaded."""
    if not rejected.rows:
        return {}, None
    reasons: Counter[str] = Counter()
    path = workspace.home / "rejected" / f"{tables.now():%Y%m%d-%H%M%S-%f}.jsonl"
    path.parent.mkdir(exist_ok=True)
    time = pl.coalesce("stated_time", pl.col("time").dt.to_string("iso:strict"))
    with path.open("wb") as file:
        for rows in rejected.parts():
            reasons.update(dict(rows["problem"].value_counts().rows()))
            fields = pl.exclude(*ORIGIN, "yearless")
            rows.with_columns(time=time).select(
                "file", "line", pl.col("problem").alias("reason"), fields
            ).write_ndjson(file)
    return dict(sorted(reasons.items())), str(path)


def _commit(workspace: Workspace, shares: list[_Incoming]) -> None:
    with workspace.sql.transaction() as connection:
        for share in shares:
            name, folder = share.dataset["name"], share.folder.name
            if not connection.scalar(tables.datasets.select().filter_by(name=name)):
                connection.execute(tables.datasets.insert().values(share.dataset))
            if not connection.scalar(tables.loads.select().filter_by(folder=folder)):
                connection.execute(
                    tables.loads.insert().values(
                        dataset=name, folder=folder, format=JOURNAL_FORMAT, applied=False
                    )
                )
