"""Ids and content as hashes that are the same on every machine and in every release."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from rumorscope.corpus.tables import DETAILS, NEWS, TIME, Corpus

Keys = NDArray[np.uint64]


def keys_of(platform: str, ids: pl.Series | list[str]) -> Keys:
    """Hash ids to stable 64-bit keys, which take less room and differ between platforms."""
    seed = xxh3_64_intdigest(platform.encode())
    return np.fromiter((xxh3_64_intdigest(name.encode(), seed) for name in ids), np.uint64, len(ids))


def revisions(corpus: Corpus) -> list[str]:
    """A digest of each cascade, which changes whenever anything in it does."""

    def line(*names: str) -> pl.Expr:
        fields = [pl.col("time").dt.epoch("us"), *map(pl.col, names)]
        return pl.concat_str((field.cast(pl.String).fill_null("") for field in fields), separator="\0")

    stated = line("id", "parent_id", "user_id", "kind", "text", "given_valence", "given_stance")
    responses = (
        corpus.interactions.select("news_id", responses=stated + _details(corpus.interactions))
        .group_by(id="news_id")
        .agg(pl.col("responses").str.join("\0"))
    )
    fields = (name for name in NEWS if name not in ("time", "deleted", *DETAILS))
    cascades = corpus.news.join(responses, on="id", how="left", maintain_order="left").select(
        (line(*fields, "responses") + _details(corpus.news)).cast(pl.Binary)
    )
    return [xxh3_64_hexdigest(content) for content in cascades.to_series()]


def _details(posts: pl.DataFrame) -> pl.Expr:
    """Spell out each post's details for its digest. Absent ones add nothing, so digests match 0.1.0's."""

    def spelt(name: str) -> pl.Expr:
        value = pl.col(name).dt.epoch("us") if posts.schema[name] == TIME else pl.col(name)
        return pl.when(pl.col(name).is_not_null()).then(pl.struct(value).struct.json_encode())

    names = [name for name in (*DETAILS, "deleted") if name in posts and posts[name].count()]
    return pl.concat_str(pl.lit(""), *map(spelt, names), ignore_nulls=True)
