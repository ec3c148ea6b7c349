"""Reading stored cascades back as corpora, in bounded batches."""

from collections.abc import Iterable, Iterator
from functools import partial

import sqlalchemy as sa

from rumorscope.affect import load_model
from rumorscope.corpus import Corpus
from rumorscope.errors import InputError
from rumorscope.features.extractors import Extractors
from rumorscope.features.text import Embeddings
from rumorscope.services.workspace import Workspace
from rumorscope.store import graph_rows, sql, tables
from rumorscope.store.caches import CachedAffect, cached_embeddings, cached_token_states

MOST_CASCADES = 1000


def batches(workspace: Workspace, cascades: sa.Select) -> Iterator[list[str]]:
    """The ids that a query over the `cascades` table finds, in bounded batches."""
    batch: list[str] = []
    size = 0
    for row in sorted(workspace.sql.rows(cascades), key=lambda row: row["news_id"]):
        if batch and (
            size + row["interactions"] > workspace.settings.batch_size or len(batch) == MOST_CASCADES
        ):
            yield batch
            batch, size = [], 0
        batch.append(row["news_id"])
        size += row["interactions"]
    if batch:
        yield batch


def stored(dataset: str) -> sa.Select:
    """A data set's cascades, but for any that a load is rewriting."""
    cascades = tables.cascades.c
    return sa.select(cascades.news_id, cascades.interactions).where(
        cascades.dataset == dataset, cascades.revision.is_not(None)
    )


def current_revisions(workspace: Workspace, dataset: str, news_ids: Iterable[str]) -> dict[str, str]:
    with workspace.sql.transaction() as connection:
        rows = sql.select_cascades(connection, tables.cascades, dataset, news_ids)
    return {row["news_id"]: row["revision"] for row in rows if row["revision"]}


def still_current(workspace: Workspace, dataset: str, revisions: dict[str, str]) -> dict[str, str]:
    """Those of the revisions that no load has replaced since they were read."""
    return dict(current_revisions(workspace, dataset, revisions).items() & revisions.items())


def read_cascades(
    workspace: Workspace, dataset: str, news_ids: Iterable[str]
) -> tuple[Corpus, dict[str, str]]:
    """The cascades, and the revision at which each was read."""
    platform = workspace.datasets(dataset)[0]["platform"]
    with workspace.graph.reading() as session:
        revisions = current_revisions(workspace, dataset, news_ids)
        return graph_rows.read_cascades(session, dataset, platform, revisions), revisions


def labelled(dataset: str) -> sa.Select:
    return stored(dataset).where(tables.cascades.c.label.is_not(None))


def read_labelled(workspace: Workspace, dataset: str) -> tuple[Corpus, dict[str, str]]:
    """All of them at once, as training needs."""
    workspace.datasets(dataset)
    parts = [read_cascades(workspace, dataset, ids) for ids in batches(workspace, labelled(dataset))]
    if not parts:
        raise InputError(
            f"The data set {dataset} has no labelled cascades. Load posts with a `label` column."
        )
    revisions = {news_id: revision for _, some in parts for news_id, revision in some.items()}
    return Corpus.concat([corpus for corpus, _ in parts]), revisions


def read_posts(workspace: Workspace, dataset: str) -> Iterator[Corpus]:
    workspace.datasets(dataset)
    return (read_cascades(workspace, dataset, ids)[0] for ids in batches(workspace, stored(dataset)))


def cached_extractors(workspace: Workspace) -> Extractors:
    return Extractors(
        affect_model=lambda name: CachedAffect(
            load_model(name), workspace.home / "affect", workspace.lock("affect")
        ),
        encode=partial(_encode, workspace),
        token_states=partial(_token_states, workspace),
    )


def _encode(workspace: Workspace, encoder: str, texts: list[str]) -> Embeddings:
    with workspace.progress("Encoding posts", len(texts)) as advance:
        return cached_embeddings(workspace.sql, encoder, texts, advance)


def _token_states(workspace: Workspace, bert: str, positions: int, texts: list[str]) -> list[bytes]:
    with workspace.progress("Running BERT", len(texts)) as advance:
        return cached_token_states(workspace.sql, bert, positions, texts, advance)
