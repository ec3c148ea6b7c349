"""Loading: read everything, work out what it changes, and store that in one transaction."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from rumorscope.corpus.records import Records, Source
from rumorscope.readers import ReadOptions, read_paths
from rumorscope.services.ingest import rejected
from rumorscope.services.ingest.planning import Plan
from rumorscope.services.ingest.revising import committing, write_revisions
from rumorscope.services.ingest.staging import Staged, stage
from rumorscope.services.workspace import Workspace
from rumorscope.services.workspace.retries import with_retries
from rumorscope.store.sql import tables

ERASED = "erased by `forget`"


@dataclass
class LoadReport:
    """The counts of a load. `read` is `stored`, plus `unchanged`, plus all that is `rejected`.

    Repaired rows are among the stored, and so are the `updated`, which changed a post that was there.
    """

    datasets: list[str] = field(default_factory=list)
    news: int = 0
    interactions: int = 0
    users: int = 0
    read: int = 0
    stored: int = 0
    updated: int = 0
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
    """Store all the paths or, if one cannot be read, none. The data set remembers `options.columns`."""
    options = options or ReadOptions()
    batches = read_for(workspace, paths, options, dataset, platform)
    report = load_records(workspace, batches, replacing=options.replace)
    if options.columns:
        columns = {**_remembered_columns(workspace, dataset), **options.columns}
        with_retries(workspace.set_fact, _fact_name(dataset), json.dumps({"columns": columns}))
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
    """Return the column names that earlier loads gave.

    Label codes, zones and date orders are not kept: the next file may differ without showing it.
    """
    return json.loads(workspace.fact(_fact_name(dataset)) or "{}").get("columns", {})


def load_records(
    workspace: Workspace, batches: Iterable[Records], synthetic: bool = False, replacing: bool = False
) -> LoadReport:
    """Store checked records from any source, in one transaction."""
    with workspace.lock("load"):
        staged = stage(workspace, batches, synthetic, replacing)
        path = workspace.home / "rejected" / f"{tables.now():%Y%m%d-%H%M%S-%f}.jsonl"
        plan = with_retries(_store, workspace, staged, path.name)
        if not plan.tally.rejected:
            return report_of(staged, plan)
        with workspace.sql.transaction() as connection:
            rejected.write_copy(connection, path)
    return replace(report_of(staged, plan), rejected_file=str(path))


def _store(workspace: Workspace, staged: Staged, rejected_file: str) -> Plan:
    plan = Plan(workspace, staged)
    if plan.revisions or plan.tally.rejected:
        with committing(workspace, plan.version) as connection:
            write_revisions(connection, plan.revisions, plan.version)
            if plan.tally.rejected:
                parts = (rejected.as_lines(rows, dataset) for dataset, rows in plan.rejected_rows())
                rejected.store(connection, rejected_file, chain.from_iterable(parts))
    return plan


def report_of(staged: Staged, plan: Plan) -> LoadReport:
    tally = plan.tally
    return LoadReport(
        datasets=list(staged.shares),
        news=sum(revision.news for revision in plan.revisions),
        interactions=sum(revision.interactions for revision in plan.revisions),
        users=plan.new_accounts,
        read=tally.read + staged.erased,
        stored=plan.changed,
        updated=plan.updated,
        unchanged=tally.read - plan.changed - tally.rejected.total(),
        repaired=dict(sorted(sum((revision.repaired for revision in plan.revisions), Counter()).items())),
        rejected=dict(sorted((tally.rejected + Counter({ERASED: staged.erased})).items())),
        sources=tally.sources,
        skipped=tally.skipped,
    )
