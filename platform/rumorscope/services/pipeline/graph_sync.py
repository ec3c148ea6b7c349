"""Brings the graph up to SQL. Nothing else writes to it, and a write that was cut short is repeated."""

from collections.abc import Iterator
from itertools import chain
from uuid import uuid4

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus import Corpus
from rumorscope.corpus.links import links_of
from rumorscope.errors import Unavailable
from rumorscope.services.pipeline import graph_stories
from rumorscope.services.pipeline.coordination import members_of
from rumorscope.services.review.ranked import graph_results
from rumorscope.services.workspace import GRAPH, Workspace, cascades
from rumorscope.services.workspace.retries import with_retries
from rumorscope.store import sql
from rumorscope.store.graph import Write, writes
from rumorscope.store.sql import claim_rows, contents, graph_changes, profiles, story_rows, tables
from rumorscope.store.sql.graph_changes import Changes, Kind
from rumorscope.store.sql.stances import read_counted, with_counted
from rumorscope.store.sql.story_rows import STORIES

GROWTH: tuple[Kind, ...] = ("reply", "interaction", "engagement")
ANEW_FROM_SHARE = 0.2  # of the interactions: to change more of an embedded graph takes longer than a new one
ANEW_FROM_ROWS = 5000


def mirror(workspace: Workspace, checking: bool = False) -> None:
    """Apply what the outbox lists. With `checking`, the graph is looked at even if that is nothing."""
    if checking or workspace.is_graph_behind():
        workspace.graph.build(
            workspace.id
        )  # a server that is down from the start is reported, not waited for
        with workspace.progress("Writing the graph", None):
            with_retries(_mirror, workspace)


def _mirror(workspace: Workspace) -> None:
    graph, is_embedded = workspace.graph, not workspace.settings.graph_url
    with workspace.lock("mirror"):
        with workspace.sql.snapshot() as connection:
            numbers, changes = graph_changes.pending(connection)
            reader, build = (
                _Reader(connection, workspace.settings.batch_size),
                sql.fact(connection, GRAPH) or "",
            )
            if is_embedded and build.startswith("Neo4j:"):
                raise Unavailable(
                    "This workspace's graph is in Neo4j. Set RUMORSCOPE_GRAPH_URL, or run "
                    "`rumorscope rebuild` to move it to this host."
                )
            is_lost = "everything" in changes or graph.build(workspace.id) != build
            if is_lost or (is_embedded and reader.is_mostly(changes)):
                graph.check_replaceable(workspace.id)
                build = f"{graph.dialect}:{uuid4().hex}"
                graph.replace(workspace.id, build, reader.additions(reader.everything()))
            elif numbers:
                reader.add_stories_of_rewritten(changes)
                graph.apply(workspace.id, build, chain(_removals(changes), reader.additions(changes)))
        with workspace.sql.transaction() as connection:
            graph_changes.acknowledge(connection, numbers)
            sql.set_fact(connection, GRAPH, build)


def _removals(changes: Changes) -> Iterator[Write]:
    """All come before any addition, since a post may have moved from one cascade to another."""
    for dataset, news_ids in changes["content"].items():
        yield "delete_cascades", writes.keys(dataset, news_ids)
    for name, kind in (("delete_engagements", "enrichment"), ("delete_claim_links", "claim")):
        for dataset, news_ids in changes[kind].items():  # type: ignore[index]
            yield name, writes.keys(dataset, news_ids - changes["content"][dataset])
    for dataset, pairs in changes["reply"].items():  # which a write that was cut short may have added
        yield "delete_interactions", writes.keys(dataset, (post for _, post in pairs))
    for platform, user_ids in changes["departure"].items():
        yield "delete_users", writes.keys(platform, user_ids)
    for platform in changes["network"]:
        yield "delete_co_engagement", pl.DataFrame({"platform": [platform]})
    yield "delete_stories", pl.Series("key", list(changes["story"][STORIES]), pl.String).to_frame()
    yield "delete_groups", pl.Series("dataset", list(changes["group"]), pl.String).to_frame()


def _growth(dataset: str, corpus: Corpus, edges: pl.DataFrame, changes: Changes) -> Iterator[Write]:
    """The single interactions and edges that have changed in cascades which stay in the graph."""
    new, altered = (
        corpus.interactions.filter(pl.col("id").is_in([post for _, post in changes[kind][dataset]]))
        for kind in GROWTH[:2]
    )
    yield from writes.replies(dataset, corpus.platform, new)
    yield from writes.affect(dataset, altered)
    engaged = changes["engagement"][dataset].union(
        *(some["news_id", "user_id"].rows() for some in (new, altered))
    )
    pairs = [pair for pair in engaged if pair[0] not in changes["enrichment"][dataset]]
    listed = pl.DataFrame(pairs, {"news_id": pl.String, "user_id": pl.String}, orient="row")
    name, rows = writes.engagements(dataset, corpus, edges.join(listed, listed.columns, "semi"))
    yield "delete_engagement", rows
    yield name, rows


def _with_links(posts: pl.DataFrame) -> pl.DataFrame:
    """Find the links of posts that have no details at all, since 0.1.0 stored none."""
    is_bare = pl.all_horizontal(pl.col("links", "address", "language").is_null())
    found = links_of(posts.select(pl.when(is_bare).then(pl.col("^(url|title|text)$")).name.keep()))
    return posts.with_columns(pl.coalesce("links", found)) if found.count() else posts


class _Reader:
    """Reads one snapshot of SQL as writes to the graph, a batch of cascades at a time."""

    def __init__(self, connection: sa.Connection, batch_size: int) -> None:
        self.connection, self.batch_size = connection, batch_size
        self.platforms = {row.name: row.platform for row in connection.execute(tables.datasets.select())}

    def is_mostly(self, changes: Changes) -> bool:
        changed = sum(
            row["interactions"] + 1
            for dataset in self.platforms
            for row in self._sizes(dataset, changes["content"][dataset] | changes["enrichment"][dataset])
        )
        total = sa.select(sa.func.sum(tables.cascades.c.interactions + 1))
        return changed >= ANEW_FROM_ROWS and changed > ANEW_FROM_SHARE * self.connection.scalars(total).one()

    def everything(self) -> Changes:
        changes = graph_changes.no_changes()
        for kind, columns in (
            ("content", tables.cascades.c[sql.CASCADE]),
            ("profile", tables.profiles.c["platform", "id"]),
            ("network", tables.networks.c["platform", "platform"]),
            ("group", tables.coordination_searches.c["dataset", "dataset"]),
        ):
            for scope, one in self.connection.execute(sa.select(*columns)):
                changes[kind][scope].add(one)  # type: ignore[index]
        story_ids = self.connection.scalars(sa.select(tables.story_posts.c.story).distinct())
        changes["story"][STORIES].update(map(str, story_ids))
        return changes

    def add_stories_of_rewritten(self, changes: Changes) -> None:
        """A cascade that is written again loses the edge to its story, so list that too."""
        posts = [(dataset, one) for dataset, news_ids in changes["content"].items() for one in news_ids]
        changes["story"][STORIES].update(map(str, story_rows.stories_of(self.connection, posts).values()))

    def additions(self, changes: Changes) -> Iterator[Write]:
        links: dict[tuple[str, ...], sql.Row] = {}
        for dataset in self.platforms:
            added, enriched = changes["content"][dataset], changes["enrichment"][dataset]
            for corpus, edges in self._batches(dataset, added):
                yield from writes.cascades(dataset, corpus)
                yield writes.engagements(dataset, corpus, edges)
            grown = {news_id for kind in GROWTH for news_id, _ in changes[kind][dataset]} - added
            for corpus, edges in self._batches(dataset, grown):
                yield from _growth(dataset, corpus, edges, changes)
            for corpus, edges in self._batches(dataset, enriched - added):
                yield from writes.affect(dataset, corpus.interactions)
                yield writes.engagements(dataset, corpus, edges)
            yield from self._results(dataset, added | enriched | grown | changes["verdict"][dataset])
            links |= claim_rows.links(self.connection, dataset, added | changes["claim"][dataset], added)
        yield writes.claim_links(list(links.values()))
        for platform, user_ids in changes["profile"].items():
            for id_batch in pl.DataFrame({"id": list(user_ids)}).iter_slices(self.batch_size):
                yield from writes.profiles(
                    platform, id_batch, profiles.read(self.connection, platform, id_batch["id"])
                )
        for platform in changes["network"].keys() & set(
            self.connection.scalars(sa.select(tables.networks.c.platform))
        ):
            yield from self._network(platform)
        yield from graph_stories.additions(self.connection, map(int, changes["story"][STORIES]))
        for dataset in changes["group"].keys() & self.platforms:
            yield from writes.groups(dataset, self.platforms[dataset], members_of(self.connection, dataset))

    def _sizes(self, dataset: str, news_ids: set[str]) -> list[sql.Row]:
        queries = map(cascades.stored(dataset).where, sql.of_cascades(tables.cascades, dataset, news_ids))
        return [row for query in queries for row in sql.stream(self.connection, query)]

    def _batches(self, dataset: str, wanted: set[str]) -> Iterator[tuple[Corpus, pl.DataFrame]]:
        """Cascades with what enrichment found, if it has run, and their ENGAGED edges."""
        for news_ids in cascades.in_batches(self._sizes(dataset, wanted), self.batch_size):
            news, interactions, affect, edges = (
                contents.read(self.connection, name, dataset, news_ids)
                for name in ("news", "interactions", "affect", "engagements")
            )
            interactions = interactions.join(affect, on="id", how="left", maintain_order="left")
            interactions = with_counted(interactions, read_counted(self.connection, dataset, news_ids))
            yield (
                Corpus(_with_links(news), _with_links(interactions), platform=self.platforms[dataset]),
                edges,
            )

    def _results(self, dataset: str, news_ids: set[str]) -> Iterator[Write]:
        for id_batch in pl.DataFrame({"id": list(news_ids)}).iter_slices(sql.IDS_AT_ONCE):
            features = sql.select_cascades(self.connection, tables.stage_features, dataset, id_batch["id"])
            shapes = {row["news_id"]: row for row in features}
            ranked = graph_results(self.connection, dataset, id_batch["id"])
            yield writes.results(dataset, [shapes.get(row["news_id"], {}) | row for row in ranked])

    def _network(self, platform: str) -> Iterator[Write]:
        """Scores do not depend on CO_ENGAGED edges: a model has its own snapshot."""
        from rumorscope.features.coengagement import co_engagement  # Numba is slow to import

        # Most accounts are in one cascade and can have no edge. Finding the others first spares memory.
        hashes = np.sort(np.concatenate([edges["user_id"].hash() for edges in self._engagements(platform)]))
        active = pl.Series(np.unique(hashes[1:][hashes[1:] == hashes[:-1]])).implode()
        edges = pl.concat(
            some.filter(pl.col("user_id").hash().is_in(active)) for some in self._engagements(platform)
        )
        for pairs in co_engagement(edges).iter_slices(self.batch_size):
            yield writes.co_engagement(platform, pairs)

    def _engagements(self, platform: str) -> Iterator[pl.DataFrame]:
        """A post in two data sets is one cascade."""
        seen: set[str] = set()
        columns = ["user_id", "news_id", "valence", "first_age"]
        yield contents.ENGAGEMENTS.to_frame()[columns]
        for dataset in sorted(name for name, its in self.platforms.items() if its == platform):
            rows = list(sql.stream(self.connection, cascades.stored(dataset)))
            for news_ids in cascades.in_batches(
                [one for one in rows if one["news_id"] not in seen], self.batch_size
            ):
                yield contents.read(self.connection, "engagements", dataset, news_ids)[columns]
            seen.update(row["news_id"] for row in rows)
