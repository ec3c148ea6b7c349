"""Reading stored cascades back as corpora, in bounded batches."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial

import polars as pl
import sqlalchemy as sa

from rumorscope.affect import AffectModel, load_model
from rumorscope.corpus import Corpus
from rumorscope.corpus.tables import INTERACTIONS
from rumorscope.defaults import AFFECT_MODEL
from rumorscope.errors import InputError
from rumorscope.features.extractors import Extractors
from rumorscope.features.text import Embeddings, encode
from rumorscope.features.word_vectors import token_means
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import contents, tables
from rumorscope.store.sql.caches import CachedAffect, RecentAffect, cached_token_states, cached_vectors

RECORD_VERSION = "record"  # the fact that counts the record's changes; `record:DATASET` has its last
MOST_CASCADES = 1000
TASKS_A_BATCH = 4  # for workers, so that none is left with much when the others are done

_IS_AUTHOR = (tables.profiles.c.platform == tables.datasets.c.platform) & (
    tables.profiles.c.id == tables.cascades.c.author
)
_REVISIONS = sa.select(
    *tables.cascades.c["news_id", "revision"], *tables.profiles.c["dataset", "version"]
).select_from(tables.cascades.join(tables.datasets).outerjoin(tables.profiles, _IS_AUTHOR))


def batches(workspace: Workspace, cascades: sa.Select) -> Iterator[list[str]]:
    """The ids that a query over the `cascades` table finds, in bounded batches."""
    return in_batches(workspace.sql.rows(cascades), workspace.settings.batch_size)


def in_tasks(workspace: Workspace, cascades: sa.Select) -> Iterator[list[str]]:
    parts = TASKS_A_BATCH if workspace.broker else 1
    rows = workspace.sql.rows(cascades)
    return in_batches(rows, workspace.settings.batch_size // parts, MOST_CASCADES // parts)


def in_batches(
    cascades: list[sql.Row], most_interactions: int, most: int = MOST_CASCADES
) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for row in sorted(cascades, key=lambda row: row["news_id"]):
        if batch and (size + row["interactions"] > most_interactions or len(batch) == most):
            yield batch
            batch, size = [], 0
        batch.append(row["news_id"])
        size += row["interactions"]
    if batch:
        yield batch


def stored(dataset: str) -> sa.Select:
    cascades = tables.cascades.c
    return sa.select(cascades.news_id, cascades.interactions).where(cascades.dataset == dataset)


class Revisions(dict[str, str]):
    """The revision at which each cascade was read. `profiles` has its author's, which no revision covers."""

    def __init__(self, connection: sa.Connection, dataset: str, news_ids: Iterable[str]) -> None:
        self.version = int(sql.fact(connection, RECORD_VERSION) or 0)
        self.profiles: dict[str, set[tuple[object, ...]]] = defaultdict(set)
        for news_id, revision, *profile in sql.for_cascades(
            connection, _REVISIONS, tables.cascades, dataset, news_ids
        ):
            self[news_id] = revision
            self.profiles[news_id].add(tuple(profile))


def current_revisions(connection: sa.Connection, dataset: str, news_ids: Iterable[str]) -> dict[str, str]:
    return dict(Revisions(connection, dataset, news_ids))


@contextmanager
def recording(
    workspace: Workspace,
    dataset: str,
    revisions: dict[str, str],
    or_grown: bool = False,
    any_profile: bool = False,
) -> Iterator[tuple[sa.Connection, dict[str, str]]]:
    """Yield a transaction for results, and those of the revisions that no load has replaced meanwhile.

    With the `Revisions` of `read_cascades`, a cascade whose author's profile has changed is left out too,
    unless the results hold for `any_profile`.
    With `or_grown`, one that has only gained posts is kept, or a busy cascade would never get a result.
    It stays listed, and its result names the revision that was read.
    """
    with workspace.sql.exclusive() as connection:
        now = Revisions(connection, dataset, revisions)
        read = revisions if isinstance(revisions, Revisions) else now
        unchanged = now.items() & revisions.items()
        if or_grown and (changed := now.keys() - dict(unchanged).keys()):
            since = tables.reworked.c.version > read.version
            reworked = sql.select_cascades(connection, tables.reworked, dataset, changed, since)
            unchanged |= {(one, revisions[one]) for one in changed - {row["news_id"] for row in reworked}}
        yield (
            connection,
            {
                one: revision
                for one, revision in unchanged
                if any_profile or now.profiles[one] == read.profiles[one]
            },
        )


def read_cascades(workspace: Workspace, dataset: str, news_ids: Iterable[str]) -> tuple[Corpus, Revisions]:
    """Return the cascades, and the revision at which each was read."""
    platform = workspace.datasets(dataset)[0]["platform"]
    with workspace.sql.snapshot() as connection:
        revisions = Revisions(connection, dataset, news_ids)
        return contents.read_corpus(connection, dataset, platform, revisions), revisions


def read_news(workspace: Workspace, dataset: str, news_ids: Iterable[str]) -> pl.DataFrame:
    with workspace.sql.transaction() as connection:
        return contents.read(connection, "news", dataset, news_ids)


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
        yield Corpus(read_news(workspace, dataset, news_ids), INTERACTIONS.to_frame(), platform=platform)


def cached_extractors(workspace: Workspace) -> Extractors:
    return Extractors(
        affect_model=partial(_affect_model, workspace),
        encode=partial(_encode, workspace),
        token_means=partial(_token_means, workspace),
        token_states=partial(_token_states, workspace),
    )


def _affect_model(workspace: Workspace, name: str) -> AffectModel:
    """The built-in model is quicker than a cache in SQL."""
    return _builtin_affect() if name == AFFECT_MODEL else CachedAffect(load_model(name), workspace.sql)


@cache
def _builtin_affect() -> AffectModel:
    return RecentAffect(load_model(AFFECT_MODEL))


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
