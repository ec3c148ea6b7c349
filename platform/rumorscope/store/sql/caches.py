"""Affect scores, text embeddings and the predictions of trained folds, so that none is computed twice."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np
import polars as pl
from filelock import BaseFileLock
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from rumorscope.affect import AffectModel, own_words
from rumorscope.features.bert import token_states
from rumorscope.features.extractors import post_clauses, post_words
from rumorscope.features.text import Embeddings, body_text, post_text, title_text
from rumorscope.store.files import atomically
from rumorscope.store.journal import read_part, write_part
from rumorscope.store.sql import Database, among, upsert
from rumorscope.store.sql.tables import embeddings

TEXTS_AT_ONCE = 256
SMALL_FILE_BYTES = 2**20
TOKEN_STATES = " tokens"  # ends the name under which they are cached


class CachedAffect:
    """An affect model behind a folder of Parquet files. `lock` is held to read or change them."""

    def __init__(self, model: AffectModel, folder: Path, lock: BaseFileLock) -> None:
        self.model, self.version, self.folder, self.lock = model, model.version, folder / model.version, lock

    def score(self, texts: pl.Series) -> pl.DataFrame:
        hashes = _hashes(texts)
        known = [self.model.score(texts.clear()).with_columns(hashes.clear())]
        with self.lock:
            if parts := list(self.folder.glob("*.parquet")):
                known.append(
                    pl.scan_parquet(parts, glob=False)
                    .filter(pl.col("hash").is_in(hashes.implode()))
                    .collect()
                )
        is_new = ~hashes.is_in(known[-1]["hash"].implode())
        if is_new.any():
            known.append(self.model.score(texts.filter(is_new)).with_columns(hashes.filter(is_new)))
            self._add(known[-1])
        scores = pl.concat(known).unique("hash")
        return hashes.to_frame().join(scores, on="hash", how="left", maintain_order="left").drop("hash")

    def _add(self, scores: pl.DataFrame) -> None:
        """A small file is merged into the next, or a scheduler would leave one behind every minute."""
        with self.lock:
            small = [part for part in self.folder.glob("*.parquet") if part.stat().st_size < SMALL_FILE_BYTES]
            write_part(self.folder / f"{uuid4().hex}.parquet", pl.concat([scores, *map(read_part, small)]))
            for part in small:
                part.unlink()


class CachedTrials:
    """Each trained fold's predictions, by a digest of all that decided them. They hold no id and no text."""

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
    def encoded(new: list[str]) -> list[bytes]:
        return [vector.tobytes() for vector in compute(new).astype("<f4")]

    return np.stack(
        [np.frombuffer(one, "<f4") for one in _cached(database, made_by, encoded, texts, advance)]
    )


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
    """Computes what is new a few texts at a time, so that an interrupted run keeps what it has done."""
    hashes = {text: xxh3_128_hexdigest(text.encode()) for text in sorted(texts, key=len)}
    by_length = list(hashes)
    vectors: dict[str, bytes] = {}
    for start in range(0, len(by_length), TEXTS_AT_ONCE):
        some = {hashes[text]: text for text in by_length[start : start + TEXTS_AT_ONCE]}
        stored = embeddings.select().where(embeddings.c.encoder == encoder, embeddings.c.text_hash.in_(some))
        vectors |= {row["text_hash"]: row["vector"] for row in database.rows(stored)}
        if new := sorted(some.keys() - vectors.keys()):
            vectors |= zip(new, compute([some[text_hash] for text_hash in new]), strict=True)
            rows = [{"encoder": encoder, "text_hash": one, "vector": vectors[one]} for one in new]
            with database.transaction() as connection:
                connection.execute(upsert(connection, embeddings).values(rows).on_conflict_do_nothing())
        advance(len(some))
    return [vectors[hashes[text]] for text in texts]


def forget_texts(database: Database, affect_folder: Path, posts: pl.DataFrame) -> None:
    """Drops what was cached for these posts' titles and texts, under every model."""
    scored = (own_words(pl.col("text")), post_words(), post_clauses().explode().drop_nulls())
    erased = _hashes(pl.concat(posts.select(words=one).to_series() for one in scored).unique()).implode()
    for part in affect_folder.glob("*/*.parquet"):
        write_part(part, read_part(part).filter(~pl.col("hash").is_in(erased)))
    texts = pl.concat(
        posts.select(title=title_text(), body=body_text(), post=post_text()).get_columns()
    ).unique()
    for some in among(embeddings.c.text_hash, (xxh3_128_hexdigest(text.encode()) for text in texts)):
        database.execute(embeddings.delete().where(some))


def _hashes(texts: pl.Series) -> pl.Series:
    return pl.Series("hash", [xxh3_64_intdigest(text) for text in texts.cast(pl.Binary)], pl.UInt64)
