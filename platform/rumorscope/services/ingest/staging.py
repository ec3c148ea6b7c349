"""The first half of a load: read all the input, and sort it into batches of linked posts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus import Records
from rumorscope.corpus.records import UPWARD
from rumorscope.errors import InputError
from rumorscope.readers.tally import Tally
from rumorscope.services.ingest.watches import NAME
from rumorscope.services.workspace import Workspace
from rumorscope.store.spill import Spill
from rumorscope.store.sql import Row, contents, erased, key_index, tables


class Share:
    """One data set's share of the input."""

    def __init__(self, workspace: Workspace, dataset: Row) -> None:
        self.workspace, self.dataset = workspace, dataset
        self.posts, self.users, self.rejected = (Spill(workspace.cache) for _ in range(3))

    def linked_batches(
        self, connection: sa.Connection, beside_stored: bool = True
    ) -> Iterator[tuple[pl.DataFrame, list[Row]]]:
        """Yield bounded batches of posts, each with the stored cascades that they may change."""
        if not self.posts.rows:
            return
        name, batch_size = self.dataset["name"], self.workspace.settings.batch_size
        links = [_links(name, rows) for rows in self.posts.parts()]
        found = (
            key_index.find(connection, np.concatenate(links).ravel())
            if beside_stored
            else key_index.NO_ENTRIES
        )
        stored = [row for row in contents.groups_by_key(connection, found[:, 1]) if row["dataset"] == name]
        sizes = np.array([row["interactions"] for row in stored], int)
        if self.posts.rows + sizes.sum() <= batch_size:
            yield self.posts.take(), stored
            return
        from rumorscope.corpus.linking import linked_groups  # SciPy's graphs are slow to import

        roots = np.array([[row["key"]] * 2 for row in stored], np.int64).reshape(-1, 2)
        group = linked_groups(
            pl.DataFrame(np.concatenate([roots, *links, found]), ["id", "upward"], orient="row")
        )
        counted = group[: len(stored) + self.posts.rows]
        totals = np.bincount(counted, np.concatenate([sizes, np.ones(self.posts.rows, int)])).astype(int)
        batch = ((totals.cumsum() - totals) // batch_size)[counted]
        del links, found, group, counted
        batches, start = Spill(self.workspace.cache), len(stored)
        for rows in self.posts.parts():
            batches.add(rows, pl.Series(batch[start : (start := start + rows.height)]))
        for number in sorted(batches.groups):
            yield (
                batches.take(number),
                [stored[place] for place in np.flatnonzero(batch[: len(stored)] == number)],
            )

    def user_batches(self) -> Iterator[pl.DataFrame]:
        """Yield bounded batches of profiles. All of one account's are in the same batch, in their order."""
        count, batches = (
            -(-self.users.rows // self.workspace.settings.batch_size),
            Spill(self.workspace.cache),
        )
        for users in self.users.parts():
            batches.add(users, users["id"].hash() % count)
        return map(batches.take, batches.groups)


def _links(dataset: str, rows: pl.DataFrame) -> key_index.Entries:
    """Return the keys of each post and of the post that leads towards its root."""
    upward = rows.select(UPWARD).to_series()
    return np.column_stack([key_index.post_keys(dataset, rows["id"]), key_index.post_keys(dataset, upward)])


@dataclass
class Staged:
    tally: Tally = field(default_factory=Tally)
    shares: dict[str, Share] = field(default_factory=dict)
    erased: int = 0  # rows that were left out because `forget` had erased them
    replacing: bool = False
    collecting: bool = False  # a watch or a fetch brought the posts


def stage(
    workspace: Workspace, batches: Iterable[Records], synthetic: bool = False, replacing: bool = False
) -> Staged:
    """Read all the input into spills. Refuse input that does not fit its data set, or is mostly unusable."""
    staged, known = Staged(replacing=replacing), {row["name"]: row for row in workspace.datasets()}
    with workspace.progress("Reading", None) as advance:
        for records in batches:
            if records.source.skipped:
                staged.tally.add(records)
                continue
            name = records.dataset or "default"
            dataset = known.setdefault(
                name, {"name": name, "platform": records.platform or name, "synthetic": synthetic}
            )
            _check_fit(dataset, records.platform, synthetic)
            allowed = _without_erased(workspace, dataset, records)
            staged.erased += records.posts.height - allowed.posts.height
            usable, rejected = staged.tally.add(allowed)
            share = staged.shares.setdefault(name, Share(workspace, dataset))
            share.posts.append(usable)
            share.users.append(allowed.users)
            share.rejected.append(rejected)
            advance(records.posts.height)
    if staged.tally.read or not staged.erased:
        staged.tally.check_usable()
    for name in staged.shares:
        staged.tally.check_labels(name, _stored_labels(workspace, name))
    return staged


def stage_collected(workspace: Workspace, dataset: Row, records: Records) -> Staged:
    """Stage a source's usable posts. Nothing is refused: the next try would bring the same."""
    share, allowed = Share(workspace, dataset), _without_erased(workspace, dataset, records)
    share.posts.append(allowed.posts)
    share.users.append(allowed.users)
    return Staged(shares={dataset["name"]: share}, collecting=True)


def _without_erased(workspace: Workspace, dataset: Row, records: Records) -> Records:
    """Drop erased posts and profiles.

    A profile is left out with its account, or with all of the account's posts in these records.
    """
    with workspace.sql.transaction() as connection:
        if not erased.is_any(connection, dataset["name"], dataset["platform"]):
            return records
        posts = erased.screened(connection, dataset["name"], dataset["platform"], records.posts)
        gone = set(erased.find(connection, erased.ACCOUNT, dataset["platform"], records.users["id"]))
    if posts.height < records.posts.height:
        gone |= set(records.posts["user_id"]) - set(posts["user_id"]) - {None}
    return replace(records, posts=posts, users=records.users.filter(~pl.col("id").is_in(list(gone))))


def _stored_labels(workspace: Workspace, dataset: str) -> set[str]:
    """Return the data set's labels, stepping through the index rather than reading every cascade's."""
    label = tables.cascades.c.label
    following = sa.select(sa.func.min(label)).filter_by(dataset=dataset).where(label > sa.bindparam("last"))
    labels = [""]
    with workspace.sql.transaction() as connection:
        while found := connection.scalar(following, {"last": labels[-1]}):
            labels.append(found)
    return set(labels[1:])


def _check_fit(dataset: Row, platform: str | None, synthetic: bool) -> None:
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
