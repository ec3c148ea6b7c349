"""What a post's own text says: whether it is a checkable claim, and whether it reads like a false one."""

from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import load_file
from scipy.special import expit

from rumorscope.analysis.sketches import MENTION, claim_text
from rumorscope.features.extractors import Extractors
from rumorscope.signals.encoder import signal_encoder

WEIGHTS = Path(__file__).with_name("posts.safetensors")
SIGNALS = {"claim": pl.Float64, "wording": pl.Float64}


def post_signals(news: pl.DataFrame, extractors: Extractors, encoder: str) -> pl.DataFrame:
    """`news_id`, `claim` and `wording` for each post, in order. Both are null if it cannot be read."""
    has_words = claim_text().str.replace_all(MENTION, "").str.contains(r"\p{L}")
    posts = news.select(
        news_id="id", text=pl.when(has_words, ~pl.col("placeholder").fill_null(False)).then(claim_text())
    )
    texts = posts["text"].drop_nulls().unique().sort()
    scores = np.empty((0, len(SIGNALS)))
    if len(texts):
        model = load_file(WEIGHTS)
        scores = expit(
            extractors.encode(signal_encoder(encoder), texts.to_list()) @ model["weight"].T + model["bias"]
        )
    scored = pl.DataFrame(scores, schema=SIGNALS, orient="row").with_columns(text=texts)
    return posts.join(scored, on="text", how="left", maintain_order="left").drop("text")
