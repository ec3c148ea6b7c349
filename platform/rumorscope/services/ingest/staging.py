"""The first half of a load: read everything and find what is new, in scratch files. Nothing is stored yet."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl
import sqlalchemy as sa

from rumorscope.corpus import Records
from rumorscope.corpus.records import POSTS, ROWS, changes, distinct_posts, distinct_users
from rumorscope.corpus.tables import USERS
from rumorscope.errors import InputError
from rumorscope.readers.tally import Tally
from rumorscope.services.ingest.applying import journal_parts
from rumorscope.services.workspace import Workspace
from rumorscope.store.journal import Journal, Spill, Table, append_part, latest, read_part
from rumorscope.store.sql import tables

NAME = re.compile(r"\w[\w.-]{0,63}")


class Share:
    """One data set's share of a load, on disk."""

    def __init__(self, workspace: Workspace, dataset: dict[str, Any]) -> None:
        journal = Journal(workspace.home)
        self.workspace, self.dataset = workspace, dataset
        self.scratch, self.folder = journal.scratch(), journal.scratch()
        self.staged = {"posts": Spill(self.scratch, ROWS), "users": Spill(self.scratch, USERS)}
        self.rejected = Spill(self.scratch, ROWS)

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


@dataclass
class Staged:
    tally: Tally = field(default_factory=Tally)
    shares: dict[str, Share] = field(default_factory=dict)
    changed: int = 0


def stage(workspace: Workspace, batches: Iterable[Records], synthetic: bool = False) -> Staged:
    """The caller holds the load lock, and settles the journal afterwards."""
    staged = _read(workspace, batches, synthetic)
    tally = staged.tally
    tally.check_usable()
    for name in staged.shares:
        labels = sa.select(tables.cascades.c.label).filter_by(dataset=name).distinct()
        tally.check_labels(name, set(workspace.sql.values(labels)) - {None})

    with workspace.progress("Journalling", tally.read - tally.rejected.total()) as advance:
        for share in staged.shares.values():
            for rows, stored in share.beside_stored("posts"):
                posts, refused = distinct_posts(rows, stored)
                changed = changes(posts, stored)
                append_part(share.folder, "posts", changed)
                share.rejected.append(refused)
                tally.reject(refused)
                staged.changed += changed.height
                advance(rows.height)
            for rows, stored in share.beside_stored("users"):
                append_part(share.folder, "users", changes(distinct_users(rows), stored))
    tally.check_share_rejected()
    return staged


def _read(workspace: Workspace, batches: Iterable[Records], synthetic: bool) -> Staged:
    staged = Staged()
    known = {row["name"]: row for row in workspace.datasets()}
    with workspace.progress("Reading", None) as advance:
        for records in batches:
            usable, rejected = staged.tally.add(records)
            if records.source.skipped:
                continue
            name = records.dataset or "default"
            dataset = known.setdefault(
                name, {"name": name, "platform": records.platform or name, "synthetic": synthetic}
            )
            _check_fit(dataset, records.platform, synthetic)
            if name not in staged.shares:
                staged.shares[name] = Share(workspace, dataset)
            staged.shares[name].add(usable, records.users)
            staged.shares[name].rejected.append(rejected)
            advance(records.posts.height)
    return staged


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
