"""Loading: read everything, keep what is new in the journal, and only then make its cascades."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from rumorscope.corpus.records import POSTS, Records, Source
from rumorscope.readers import ReadOptions, read_paths
from rumorscope.services.ingest.applying import Applied, apply_pending, settle
from rumorscope.services.ingest.staging import Share, Staged, stage
from rumorscope.services.workspace import Workspace
from rumorscope.services.workspace.retries import persistently
from rumorscope.store import sql
from rumorscope.store.journal import JOURNAL_FORMAT, parts_in, read_part
from rumorscope.store.sql import tables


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
    sources: list[Source] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # file -> why it was not read


def load(
    workspace: Workspace,
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    dataset: str | None = None,
    platform: str | None = None,
) -> LoadReport:
    """Stores all the paths or, if one cannot be read, none. The data set remembers `options.columns`."""
    options = options or ReadOptions()
    report = load_records(workspace, read_for(workspace, paths, options, dataset, platform))
    if options.columns:
        columns = {**_remembered_columns(workspace, dataset), **options.columns}
        persistently(workspace.set_fact, _fact_name(dataset), json.dumps({"columns": columns}))
    return report


def read_for(
    workspace: Workspace,
    paths: Sequence[Path],
    options: ReadOptions,
    dataset: str | None,
    platform: str | None,
) -> Iterator[Records]:
    options = replace(options, remembered=_remembered_columns(workspace, dataset))
    for records in read_paths(paths, options):
        yield replace(records, dataset=dataset or records.dataset, platform=platform or records.platform)


def _fact_name(dataset: str | None) -> str:
    return f"reading:{dataset or 'default'}"


def _remembered_columns(workspace: Workspace, dataset: str | None) -> dict[str, str]:
    """Label codes, zones and date orders are not kept: the next file may differ without showing it."""
    return json.loads(workspace.fact(_fact_name(dataset)) or "{}").get("columns", {})


def load_records(workspace: Workspace, batches: Iterable[Records], synthetic: bool = False) -> LoadReport:
    """Takes checked records from any source."""
    with workspace.lock("load"):
        apply_pending(workspace)
        workspace.graph  # noqa: B018 (a graph that cannot be reached stops the load before it starts)
        try:
            staged = stage(workspace, batches, synthetic)
            rejected_file = _keep_rejected(workspace, staged)
            changed = [share for share in staged.shares.values() if any(share.folder.iterdir())]
            persistently(_outdate_verdicts, workspace, changed)
            persistently(_commit, workspace, changed)
        finally:
            persistently(settle, workspace)
        applied = apply_pending(workspace)
    return replace(report_of(staged, applied), rejected_file=rejected_file)


def report_of(staged: Staged, applied: Applied) -> LoadReport:
    tally = staged.tally
    return LoadReport(
        datasets=list(staged.shares),
        news=applied.news,
        interactions=applied.interactions,
        users=applied.users,
        read=tally.read,
        stored=staged.changed,
        unchanged=tally.read - staged.changed - tally.rejected.total(),
        repaired=dict(sorted(applied.repaired.items())),
        rejected=dict(sorted(tally.rejected.items())),
        sources=tally.sources,
        skipped=tally.skipped,
    )


def _keep_rejected(workspace: Workspace, staged: Staged) -> str | None:
    """Writes the rejected rows as a plain table, which can be mended and loaded."""
    if not staged.tally.rejected:
        return None
    path = workspace.home / "rejected" / f"{tables.now():%Y%m%d-%H%M%S-%f}.jsonl"
    path.parent.mkdir(exist_ok=True)
    time = pl.coalesce("stated_time", pl.col("time").dt.to_string("iso:strict"))
    fields = [name for name in POSTS if name != "yearless"]
    with path.open("wb") as file:
        for share in staged.shares.values():
            into = {"dataset": pl.lit(share.dataset["name"]), "platform": pl.lit(share.dataset["platform"])}
            for rows in share.rejected.parts():
                rows = rows.with_columns(time=time, reason="problem")
                rows.select("file", "line", "reason", *fields, "raw", **into).write_ndjson(file)
    return str(path)


def _outdate_verdicts(workspace: Workspace, shares: list[Share]) -> None:
    """Detectors read the author's profile, which is no part of a cascade's revision."""
    verdicts, cascades, datasets = tables.verdicts, tables.cascades, tables.datasets
    for share in shares:
        posts = sa.select(*cascades.c[sql.CASCADE]).join(datasets, datasets.c.name == cascades.c.dataset)
        for part in parts_in(share.folder, "users"):
            for some in sql.among(cascades.c.author, read_part(part, ["id"])["id"]):
                theirs = posts.where(datasets.c.platform == share.dataset["platform"], some)
                stale = verdicts.update().where(
                    sa.tuple_(*verdicts.c[sql.CASCADE]).in_(theirs), verdicts.c.current
                )
                workspace.sql.execute(stale.values(revision=None))


def _commit(workspace: Workspace, shares: list[Share]) -> None:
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
