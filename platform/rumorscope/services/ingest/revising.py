"""A change to one data set's record: worked out a batch of cascades at a time, then written at once.

Loads, erasures, rebuilds and the upgrade all go through here.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus import Corpus
from rumorscope.corpus.cleaning import clean_placed, place
from rumorscope.corpus.keys import revisions
from rumorscope.corpus.tables import INTERACTIONS, NEWS
from rumorscope.errors import StoreDown
from rumorscope.services.workspace import Workspace
from rumorscope.services.workspace.cascades import RECORD_VERSION
from rumorscope.store import sql
from rumorscope.store.spill import Spill
from rumorscope.store.sql import (
    Row,
    caches,
    changes,
    contents,
    edits,
    graph_changes,
    key_index,
    profiles,
    tables,
)
from rumorscope.store.sql.contents import STATED
from rumorscope.store.sql.key_index import is_among
from rumorscope.store.sql.packing import pack

EXCERPT_CHARACTERS = 200
# A cascade may have a part for each so many interactions. Then they are merged, so that reading stays quick.
ROWS_A_PART, MOST_PARTS = 100, 32
POSTS, CASCADES, PROFILES, OLD_TEXTS = range(4)  # the groups of a revision's spill
SUMMARY = ("dataset", "news_id", "revision", "interactions", "posted_at", "label", "excerpt", "author")


def record_version(connection: sa.Connection) -> int:
    return int(sql.fact(connection, RECORD_VERSION) or 0)


@contextmanager
def committing(workspace: Workspace, version: int) -> Iterator[sa.Connection]:
    """Open the transaction for revisions that were planned from this version of the record."""
    with workspace.sql.exclusive() as connection:
        if record_version(connection) != version:  # a restart of Postgres has freed the load lock
            raise StoreDown("Another process changed the posts meanwhile. Nothing was stored: try again.")
        sql.set_fact(connection, RECORD_VERSION, str(version + 1))
        yield connection


class Revision:
    """The pending changes to one data set.

    It holds one batch in memory, and two hashes for each entry that the index gains or loses.
    """

    def __init__(self, workspace: Workspace, dataset: Row) -> None:
        self.dataset, self.name, self.platform = dataset, dataset["name"], dataset["platform"]
        self.spill = Spill(workspace.cache)
        self.news = self.interactions = 0  # gained
        self.repaired: Counter[str] = Counter()
        self.touched: set[str] = set()
        self.gone: set[str] = set()  # no longer cascades
        self.emptied: set[str] = set()  # and holding no stated post either
        self.added: list[key_index.Entries] = []
        self.removed: list[key_index.Entries] = []
        self._grown: dict[graph_changes.Kind, list[tuple[str, str]]] = {"reply": [], "interaction": []}
        self._only_grown: set[str] = set()
        self._reworked: set[str] = set()  # a post of theirs has changed, moved or gone

    def replace(
        self,
        connection: sa.Connection,
        before: pl.DataFrame,
        after: pl.DataFrame,
        changed: pl.Series,
        stored: list[Row] | None = None,
    ) -> None:
        """Put the posts `after` in the place of whole cascades. `changed` has the new and restated ids.

        What is new in a large cascade is appended if it is among `stored`, from `contents.groups`.
        """
        placed = place(after)
        corpus, repairs = clean_placed(placed, platform=self.platform)
        stated, news_ids = placed.sort("cascade", maintain_order=True), corpus.news["id"].to_list()
        former, groups = set(before["cascade"].unique()), stated["cascade"].unique().to_list()
        sizes = sql.select_cascades(connection, tables.cascades, self.name, former)
        self.news += len(set(news_ids) - {row["news_id"] for row in sizes})
        self.interactions += corpus.interactions.height - sum(row["interactions"] for row in sizes)
        if repairs.height:
            self.repaired.update(repairs.filter(pl.col("id").is_in(changed.implode()))["repair"])
        self.gone |= former - set(news_ids)
        self.emptied |= former - set(groups)
        self.touched.update(former, news_ids)
        self._index(before, stated)
        self._keep_old_texts(before, after, changed)
        stays = is_among(_hashes(before, "id", "cascade"), _hashes(stated, "id", "cascade"))
        self._reworked.update(
            before["cascade"].filter(~stays | before["id"].is_in(changed.implode()).to_numpy()).unique()
        )

        parts = {
            row["news_id"]: row["part"] + 1
            for row in stored or ()
            if row["news_id"] in former
            and row["part"] + 1 < min(row["interactions"] // ROWS_A_PART, MOST_PARTS)
        }
        interactions = corpus.interactions
        if parts:
            stated, interactions = self._appended(connection, parts, before, stated, corpus, changed)
        posts = {
            "dataset": self.name,
            "news_id": groups,
            "part": [parts.get(news_id, 0) for news_id in groups],
            "key": key_index.post_keys(self.name, groups),
            "stated": pack(stated, STATED, "cascade", groups),
        }
        self.spill.append(pl.DataFrame(posts), POSTS)
        packed = {
            "part": pl.Series([parts.get(news_id, 0) for news_id in news_ids]),
            "news": pl.Series(pack(corpus.news, NEWS, "id", news_ids)),
            "packed": pl.Series(pack(interactions, INTERACTIONS, "news_id", news_ids)),
        }
        self.spill.append(_summaries(self.name, corpus).with_columns(**packed), CASCADES)

    def set_profiles(self, users: pl.DataFrame, known: pl.Series) -> None:
        """Queue whole profiles for writing. The data set has one already for the `known` accounts."""
        self.spill.append(users, PROFILES)
        new = users["id"].filter(~users["id"].is_in(known.implode()))
        self.added.append(key_index.profile_entries(self.name, self.platform, new))

    def _index(self, before: pl.DataFrame, after: pl.DataFrame) -> None:
        old, new = (key_index.post_entries(self.name, self.platform, posts) for posts in (before, after))
        self.added.append(key_index.without(new, old))
        self.removed.append(key_index.without(old, new))

    def _keep_old_texts(self, before: pl.DataFrame, after: pl.DataFrame, changed: pl.Series) -> None:
        """Keep the words that were edited or erased, so that what was cached for them goes too."""
        if after.height != before.height + len(changed):
            words = ["id", "title", "text"]
            self.spill.append(before[words].join(after[words], words, "anti", nulls_equal=True), OLD_TEXTS)

    def _appended(
        self,
        connection: sa.Connection,
        parts: dict[str, int],
        before: pl.DataFrame,
        stated: pl.DataFrame,
        corpus: Corpus,
        changed: pl.Series,
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the rows that no earlier part has. A cascade that lost a row is taken out of `parts`."""
        old, new = contents.read(connection, "interactions", self.name, parts), corpus.interactions
        placed, was_placed = _hashes(stated, "id", "cascade"), _hashes(before, "id", "cascade")
        ids, old_ids = _hashes(new, "id", "news_id"), _hashes(old, "id", "news_id")
        for lost in (
            before["cascade"].filter(~is_among(was_placed, placed)),
            old["news_id"].filter(~is_among(old_ids, ids)),
        ):
            for news_id in set(lost):
                parts.pop(news_id, None)
        is_stated = is_among(placed, was_placed) & ~stated["id"].is_in(changed.implode()).to_numpy()
        restated = stated.filter(~(is_stated & stated["cascade"].is_in(list(parts)).to_numpy()))
        differs = ~(is_among(_hashes(new), _hashes(old)) & new["news_id"].is_in(list(parts)).to_numpy())

        # The graph takes single interactions if the others have changed in nothing but their reach.
        fields = [name for name in INTERACTIONS if name != "reach"]
        edited = set(old["news_id"].filter(~is_among(_hashes(old, *fields), _hashes(new, *fields))))
        old_news = contents.read(connection, "news", self.name, parts)
        edited.update(old_news["id"].filter(~is_among(_hashes(old_news), _hashes(corpus.news))))
        self._only_grown |= parts.keys() - edited
        new = new.filter(differs)
        for news_id, post, is_old in zip(
            new["news_id"], new["id"], is_among(ids[differs], old_ids), strict=True
        ):
            if news_id in self._only_grown:
                self._grown["interaction" if is_old else "reply"].append((news_id, post))
        return restated, new

    def write(self, connection: sa.Connection, version: int) -> None:
        """Write all but the index, which `write_revisions` does for every data set at once."""
        connection.execute(sql.upsert(connection, tables.datasets).on_conflict_do_nothing(), self.dataset)
        sql.set_fact(connection, f"{RECORD_VERSION}:{self.name}", str(version + 1))
        retire(connection, self.name, self.gone)
        sql.delete_cascades(connection, tables.posts, self.name, self.emptied)
        for batch in self.spill.parts(POSTS):
            self._write_parts(connection, tables.posts, batch.to_dicts())
        for batch in self.spill.parts(CASCADES):
            self._write_cascades(connection, batch.to_dicts())
        stamp = {"dataset": self.name, "version": version + 1}
        reworked = sql.select_cascades(connection, tables.cascades, self.name, self._reworked)
        sql.put(connection, tables.reworked, [stamp | {"news_id": row["news_id"]} for row in reworked])
        for posts in self.spill.parts(OLD_TEXTS):
            caches.forget_texts(connection, posts)
        for users in self.spill.parts(PROFILES):
            profiles.write(connection, self.platform, self.name, users, version)
            outdate_authors(connection, self.platform, users["id"].to_list())
        changes.note(connection, changes.AFTER_A_LOAD, self.name, self.touched)
        graph_changes.note(connection, "content", self.name, self.touched - self._only_grown)
        for kind, pairs in self._grown.items():
            graph_changes.note(connection, kind, self.name, pairs)

    def _write_cascades(self, connection: sa.Connection, rows: list[Row]) -> None:
        revisions = {row["news_id"]: row["revision"] for row in rows}
        stale = {
            row["news_id"]
            for row in sql.select_cascades(connection, tables.cascades, self.name, revisions)
            if row["revision"] != revisions[row["news_id"]]
        }
        edits.note_edits(
            connection, self.name, {row["news_id"]: row["news"] for row in rows if row["news_id"] in stale}
        )
        sql.put(connection, tables.cascades, [{name: row[name] for name in SUMMARY} for row in rows])
        sql.delete_cascades(connection, tables.stage_features, self.name, stale)
        sql.delete_cascades(connection, tables.enrichments, self.name, stale - self._only_grown)
        kept = ("dataset", "news_id", "part", "news")
        parts = [{name: row[name] for name in kept} | {"interactions": row["packed"]} for row in rows]
        self._write_parts(connection, tables.contents, parts)

    def _write_parts(self, connection: sa.Connection, table: sa.Table, rows: list[Row]) -> None:
        """Insert cascades' parts. A part numbered 0 replaces all earlier ones."""
        sql.delete_cascades(connection, table, self.name, (row["news_id"] for row in rows if not row["part"]))
        sql.insert(connection, table, rows)


def write_revisions(connection: sa.Connection, revisions: list[Revision], version: int) -> None:
    for revision in revisions:
        revision.write(connection, version)
    added, removed = (
        [part for revision in revisions for part in revision.added],
        [part for revision in revisions for part in revision.removed],
    )
    key_index.change(connection, added, removed)


def retire(connection: sa.Connection, dataset: str, news_ids: set[str]) -> None:
    """Delete cascades that are no longer roots. Their decisions and verdict history stay."""
    sql.delete_cascades(connection, tables.cascades, dataset, news_ids)
    for wanted in sql.of_cascades(tables.verdicts, dataset, news_ids):
        connection.execute(tables.verdicts.update().where(wanted).values(current=False, evidence=[]))


def outdate_authors(connection: sa.Connection, platform: str, user_ids: list[str]) -> None:
    """Mark these accounts' posts for scoring again.

    Detectors read the author's profile, which no revision covers.
    """
    cascades, verdicts = tables.cascades, tables.verdicts
    query = (
        sa.select(*cascades.c[sql.CASCADE])
        .join(tables.datasets)
        .where(tables.datasets.c.platform == platform)
    )
    theirs: dict[str, list[str]] = {}
    for authors in sql.among(cascades.c.author, user_ids):
        for dataset, news_id in connection.execute(query.where(authors)):
            theirs.setdefault(dataset, []).append(news_id)
    for dataset, news_ids in theirs.items():
        for wanted in sql.of_cascades(verdicts, dataset, news_ids):
            connection.execute(verdicts.update().where(wanted, verdicts.c.current).values(revision=None))
        changes.note(connection, changes.AFTER_A_LOAD, dataset, news_ids)
    graph_changes.note(connection, "profile", platform, user_ids)


def _summaries(dataset: str, corpus: Corpus) -> pl.DataFrame:
    sizes = dict(corpus.interactions["news_id"].value_counts().rows())
    return corpus.news.select(
        "label",
        "author",
        interactions=pl.Series([sizes.get(news_id, 0) for news_id in corpus.news["id"]], dtype=pl.Int64),
        dataset=pl.lit(dataset),
        news_id="id",
        revision=pl.Series(revisions(corpus), dtype=pl.String),
        posted_at="time",
        excerpt=pl.coalesce("title", "text").str.head(EXCERPT_CHARACTERS),
    )


def _hashes(frame: pl.DataFrame, *columns: str) -> np.ndarray:
    return (frame[list(columns)] if columns else frame).hash_rows().to_numpy()
