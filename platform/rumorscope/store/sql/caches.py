"""Affect scores, text embeddings and the predictions of trained folds, so that none is computed twice."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from rumorscope.affect import AffectModel, own_words
from rumorscope.affect.contract import COLUMNS
from rumorscope.corpus.trees import rows_of
from rumorscope.features.bert import token_states
from rumorscope.features.extractors import post_clauses, post_words
from rumorscope.features.text import Embeddings, body_text, post_text, title_text
from rumorscope.store.files import atomically
from rumorscope.store.sql import Database, among, upsert
from rumorscope.store.sql.tables import embeddings

TEXTS_AT_ONCE, MOST_RECENT = 256, 20_000
AFFECT = "affect "  # begins the name under which an affect model's scores are cached
TOKEN_STATES = " tokens"  # ends the name under which token states are cached


class CachedAffect:
    """An affect model whose scores are cached as vectors."""

    def __init__(self, model: AffectModel, database: Database) -> None:
        self.model, self.version, self.database = model, model.version, database

    def score(self, texts: pl.Series) -> pl.DataFrame:
        def compute(new: list[str]) -> list[bytes]:
            return _encoded(self.model.score(pl.Series(new)).to_numpy())

        scores = _cached(self.database, AFFECT + self.version, compute, texts.to_list(), lambda done: None)
        rows = np.frombuffer(b"".join(scores), "<f4").reshape(-1, len(COLUMNS))
        return pl.DataFrame(rows, schema=COLUMNS, orient="row")


class RecentAffect:
    """An affect model that remembers its last small batch, which the next step or reply mostly repeats."""

    def __init__(self, model: AffectModel) -> None:
        self.model, self.version = model, model.version
        self.last = pl.Series(dtype=pl.String), model.score(pl.Series(dtype=pl.String))

    def score(self, texts: pl.Series) -> pl.DataFrame:
        if len(texts) > MOST_RECENT:
            return self.model.score(texts)
        texts, (known, scores) = texts.fill_null(""), self.last
        if len(new := texts.filter(~texts.is_in(known.implode())).unique()):
            known, scores = pl.concat([known, new]), pl.concat([scores, self.model.score(new)])
        distinct = texts.unique()
        self.last = distinct, scores[rows_of(distinct, known)]
        return scores[rows_of(texts, known)]


class CachedTrials:
    """Each trained fold's predictions, keyed by a digest of their inputs. They hold no id and no text."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> NDArray[np.float64] | None:
        return np.load(self.folder / key) if (self.folder / key).exists() else None

    def __setitem__(self, key: str, answers: NDArray[np.float64]) -> None:
        with atomically(self.folder / key) as partial_file, partial_file.open("wb") as file:
            np.save(file, answers)


def cached_vectors(
    database: Database,
    made_by: str,
    compute: Callable[[list[str]], Embeddings],
    texts: list[str],
    advance: Callable[[int], None],
) -> Embeddings:
    vectors = _cached(database, made_by, lambda new: _encoded(compute(new)), texts, advance)
    return np.stack([np.frombuffer(vector, "<f4") for vector in vectors])


def _encoded(vectors: NDArray[Any]) -> list[bytes]:
    return [vector.tobytes() for vector in vectors.astype("<f4")]


def cached_token_states(
    database: Database, bert: str, positions: int, texts: list[str], advance: Callable[[int], None]
) -> list[bytes]:
    states = partial(token_states, bert, positions)
    return _cached(database, f"{bert}, {positions}{TOKEN_STATES}", states, texts, advance)


def _cached(
    database: Database,
    encoder: str,
    compute: Callable[[list[str]], list[bytes]],
    texts: list[str],
    advance: Callable[[int], None],
) -> list[bytes]:
    """Return each text's cached vector, computing and storing the missing ones.

    They are stored a batch at a time, so that an interrupted run keeps what it has done.
    """
    digest = xxh3_64_hexdigest if encoder.startswith(AFFECT) else xxh3_128_hexdigest
    hashes = {text: digest(text.encode()) for text in sorted(texts, key=len)}
    by_length = list(hashes)
    vectors: dict[str, bytes] = {}
    for start in range(0, len(by_length), TEXTS_AT_ONCE):
        batch = {hashes[text]: text for text in by_length[start : start + TEXTS_AT_ONCE]}
        stored = embeddings.select().where(embeddings.c.encoder == encoder, embeddings.c.text_hash.in_(batch))
        vectors |= {row["text_hash"]: row["vector"] for row in database.rows(stored)}
        if new := sorted(batch.keys() - vectors.keys()):
            vectors |= zip(new, compute([batch[text_hash] for text_hash in new]), strict=True)
            rows = [
                {"encoder": encoder, "text_hash": text_hash, "vector": vectors[text_hash]}
                for text_hash in new
            ]
            with database.transaction() as connection:
                connection.execute(upsert(connection, embeddings).values(rows).on_conflict_do_nothing())
        advance(len(batch))
    return [vectors[hashes[text]] for text in texts]


def forget_texts(connection: sa.Connection, posts: pl.DataFrame) -> None:
    """Delete what any model has cached for these posts' titles and texts."""
    if not connection.scalar(sa.select(embeddings.c.text_hash).limit(1)):
        return
    scored = (own_words(pl.col("text")), post_words(), post_clauses().explode())
    encoded = (title_text(), body_text(), post_text())
    for digest, readings in ((xxh3_64_hexdigest, scored), (xxh3_128_hexdigest, encoded)):
        texts = (
            pl.concat(posts.select(text=reading).to_series() for reading in readings).drop_nulls().unique()
        )
        for hash_batch in among(embeddings.c.text_hash, map(digest, texts.cast(pl.Binary))):
            connection.execute(embeddings.delete().where(hash_batch))
