"""Brings the graph up to SQL. Nothing else writes to it, and a write that was cut short is repeated."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np
import polars as pl
import sqlalchemy as sa

from rumorscope.corpus import Corpus
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.services.workspace.retries import persistently
from rumorscope.store import sql
from rumorscope.store.graph import Write, writes
from rumorscope.store.graph.ladybug import LadybugGraph
from rumorscope.store.sql import claim_rows, contents, graph_changes, tables
from rumorscope.store.sql.graph_changes import Changes

ANEW_FROM_SHARE = 0.2  # of the interactions: to change more of an embedded graph takes longer than a new one


def mirror(workspace: Workspace) -> None:
    if workspace.is_graph_behind():
        workspace.graph  # noqa: B018 (a server that is down from the start is reported, not waited for)
        with workspace.progress("Writing the graph", None):
            persistently(_mirror, workspace)


def _mirror(workspace: Workspace) -> None:
    graph = workspace.graph
    with workspace.lock("mirror"):
        with workspace.sql.snapshot() as connection:
            numbers, changes = graph_changes.pending(connection)
            reader = _Reader(connection, workspace.settings.batch_size)
            if not (build := connection.scalar(sa.select(tables.facts.c.value).filter_by(name="graph"))):
                return  # a rebuild has begun, and will write it all
            if isinstance(graph, LadybugGraph) and (graph.is_torn() or reader.is_mostly(changes)):
                graph.replace(workspace.id, build, reader.additions(reader.everything()))
            elif numbers:
                graph.apply(chain(_removals(changes), reader.additions(changes)))
        graph_changes.strike(workspace.sql, numbers)


def _removals(changes: Changes) -> Iterator[Write]:
    """All come before any addition, since a post may have moved from one cascade to another."""
    for dataset, news_ids in changes["content"].items():
        yield "delete_cascades", writes.news_keys(dataset, news_ids)
    for name, kind in (("delete_engagements", "enrichment"), ("delete_claim_links", "claim")):
        for dataset, news_ids in changes[kind].items():  # type: ignore[index]
            yield name, writes.news_keys(dataset, news_ids - changes["content"][dataset])
    for platform in changes["network"]:
        yield "delete_co_engagement", pl.DataFrame({"platform": [platform]})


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
        total = self.connection.scalar(sa.select(sa.func.sum(tables.cascades.c.interactions + 1)))
        return changed > ANEW_FROM_SHARE * (total or 0)

    def everything(self) -> Changes:
        changes: Changes = defaultdict(lambda: defaultdict(set))
        for kind, columns in (
            ("content", tables.cascades.c[sql.CASCADE]),
            ("profile", tables.profiles.c["platform", "id"]),
            ("network", tables.networks.c["platform", "platform"]),
        ):
            for scope, one in self.connection.execute(sa.select(*columns)):
                changes[kind][scope].add(one)  # type: ignore[index]
        return changes

    def additions(self, changes: Changes) -> Iterator[Write]:
        links: dict[tuple[str, ...], sql.Row] = {}
        for dataset in self.platforms:
            added, enriched = changes["content"][dataset], changes["enrichment"][dataset]
            for corpus, edges in self._batches(dataset, added):
                yield from writes.cascades(dataset, corpus)
                yield writes.engagements(dataset, corpus, edges)
            for corpus, edges in self._batches(dataset, enriched - added):
                yield writes.affect(dataset, corpus.interactions)
                yield writes.engagements(dataset, corpus, edges)
            yield from self._results(dataset, added | enriched | changes["verdict"][dataset])
            links |= claim_rows.links(self.connection, dataset, added | changes["claim"][dataset], added)
        yield writes.claim_links(list(links.values()))
        for platform, user_ids in changes["profile"].items():
            for some in pl.Series(list(user_ids)).to_frame().iter_slices(self.batch_size):
                users = contents.read_profiles(self.connection, platform, some.to_series())
                yield from writes.profiles(platform, users)
        for platform in changes["network"]:
            yield from self._network(platform)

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
            yield Corpus(news, interactions, platform=self.platforms[dataset]), edges

    def _results(self, dataset: str, news_ids: set[str]) -> Iterator[Write]:
        stored, features, verdicts = tables.cascades, tables.stage_features, tables.verdicts
        query = (
            sa.select(stored.c.news_id, *features.c[*writes.SHAPES], *verdicts.c[*writes.VERDICTS])
            .outerjoin(features, tables.same_cascade(features, stored))
            .outerjoin(verdicts, tables.same_cascade(verdicts, stored) & verdicts.c.current)
        )
        for some in sql.of_cascades(stored, dataset, news_ids):
            yield writes.results(dataset, list(sql.stream(self.connection, query.where(some))))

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
