"""Ids and content as hashes that are the same on every machine and in every release."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from rumorscope.corpus.tables import NEWS, Corpus

Keys = NDArray[np.uint64]


def keys_of(platform: str, ids: pl.Series | list[str]) -> Keys:
    """Stable hashes, which take less room than ids and tell platforms apart."""
    seed = xxh3_64_intdigest(platform.encode())
    return np.fromiter((xxh3_64_intdigest(one.encode(), seed) for one in ids), np.uint64, len(ids))


def revisions(corpus: Corpus) -> list[str]:
    """A digest of each cascade, which changes whenever anything in it does."""

    def line(*names: str) -> pl.Expr:
        fields = [pl.col("time").dt.epoch("us"), *map(pl.col, names)]
        return pl.concat_str((field.cast(pl.String).fill_null("") for field in fields), separator="\0")

    stated = line("id", "parent_id", "user_id", "kind", "text", "given_valence", "given_stance")
    responses = (
        corpus.interactions.select("news_id", responses=stated)
        .group_by(id="news_id")
        .agg(pl.col("responses").str.join("\0"))
    )
    cascades = corpus.news.join(responses, on="id", how="left", maintain_order="left").select(
        line(*(name for name in NEWS if name != "time"), "responses").cast(pl.Binary)
    )
    return [xxh3_64_hexdigest(content) for content in cascades.to_series()]
