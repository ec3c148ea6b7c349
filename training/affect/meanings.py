"""A vector for each common word, from a multilingual encoder.

A head learns from the vectors as well as from the n-grams, so what it learns of one word carries to words
of like meaning that no corpus holds. Both parts are linear, and fold into one row for each n-gram.
"""

from pathlib import Path

import numpy as np
import polars as pl

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def word_vectors(texts: pl.Series, cache: Path) -> pl.DataFrame:
    """`word` and its unit `vector`, for the words of `texts` and the encoder's Chinese words and emoji."""
    if not cache.exists():
        from sentence_transformers import SentenceTransformer

        encoder = SentenceTransformer(ENCODER)
        found = texts.str.to_lowercase().str.extract_all(r"[a-z]+(?:'[a-z]+)?").explode().drop_nulls()
        known = pl.Series(list(encoder.tokenizer.get_vocab())).str.strip_prefix("▁")
        words = pl.concat(
            [
                found.filter(found.is_duplicated()),
                known.filter(known.str.contains(r"^(?:\p{Han}{1,3}|\p{Emoji_Presentation})$")),
            ]
        )
        words = words.unique().sort()
        vectors = encoder.encode(words.to_list(), batch_size=256, normalize_embeddings=True)
        cache.parent.mkdir(parents=True, exist_ok=True)
        pl.DataFrame({"word": words, "vector": np.asarray(vectors)}).write_parquet(cache)
    return pl.read_parquet(cache)
