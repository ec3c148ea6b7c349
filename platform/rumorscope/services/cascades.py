"""Reading stored cascades back as corpora, in bounded batches."""

from collections.abc import Container, Iterable, Iterator
from functools import partial

import sqlalchemy as sa

from rumorscope.affect import load_model
from rumorscope.corpus import Corpus
from rumorscope.corpus.tables import INTERACTIONS
from rumorscope.errors import InputError
from rumorscope.features.extractors import Extractors
from rumorscope.features.text import Embeddings, encode
from rumorscope.features.word_vectors import token_means
from rumorscope.services.workspace import Workspace
from rumorscope.store import graph_rows, sql, tables
from rumorscope.store.caches import CachedAffect, cached_token_states, cached_vectors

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


def read_all(workspace: Workspace, dataset: str, news_ids: Container[str]) -> Corpus:
    """At once, as training needs."""
    wanted = ([one for one in ids if one in news_ids] for ids in batches(workspace, stored(dataset)))
    return Corpus.concat([read_cascades(workspace, dataset, ids)[0] for ids in wanted])


def read_labelled(workspace: Workspace, dataset: str) -> Corpus:
    """With the labels that were loaded."""
    workspace.datasets(dataset)
    if not (news_ids := workspace.sql.values(stored(dataset).where(tables.cascades.c.label.is_not(None)))):
        raise InputError(
            f"The data set {dataset} has no labelled cascades. Load posts with a `label` column."
        )
    return read_all(workspace, dataset, set(news_ids))


def read_posts(workspace: Workspace, dataset: str) -> Iterator[Corpus]:
    """The root posts alone, in batches."""
    platform = workspace.datasets(dataset)[0]["platform"]
    for news_ids in batches(workspace, stored(dataset)):
        with workspace.graph.reading() as session:
            news = graph_rows.read_news(session, dataset, news_ids)
        yield Corpus(news, INTERACTIONS.to_frame(), platform=platform)


def cached_extractors(workspace: Workspace) -> Extractors:
    return Extractors(
        affect_model=lambda name: CachedAffect(
            load_model(name), workspace.home / "affect", workspace.lock("affect")
        ),
        encode=partial(_encode, workspace),
        token_means=partial(_token_means, workspace),
        token_states=partial(_token_states, workspace),
    )


def _encode(workspace: Workspace, encoder: str, texts: list[str]) -> Embeddings:
    with workspace.progress("Encoding posts", len(texts)) as advance:
        return cached_vectors(workspace.sql, encoder, partial(encode, encoder), texts, advance)


def _token_means(workspace: Workspace, encoder: str, texts: list[str]) -> Embeddings:
    return cached_vectors(
        workspace.sql, f"{encoder}, token means", partial(token_means, encoder), texts, lambda done: None
    )


def _token_states(workspace: Workspace, bert: str, positions: int, texts: list[str]) -> list[bytes]:
    with workspace.progress("Running BERT", len(texts)) as advance:
        return cached_token_states(workspace.sql, bert, positions, texts, advance)
