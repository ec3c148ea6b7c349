"""The costly steps (affect, text embeddings and BERT's states), and where their models come from."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rumorscope.affect import EMOTIONS, STANCES, AffectModel, load_model, own_words
from rumorscope.corpus import Corpus
from rumorscope.features.bert import token_states
from rumorscope.features.text import Embeddings, body_text, encode, post_text, title_text

BARE_REPOST = "repost"
ALL_STANCES = (*STANCES, BARE_REPOST)


@dataclass(frozen=True)
class Extractors:
    """By default the models themselves. A workspace puts its caches in front of them."""

    affect_model: Callable[[str], AffectModel] = load_model
    encode: Callable[[str, list[str]], Embeddings] = encode
    token_states: Callable[[str, int, list[str]], list[bytes]] = token_states

    def with_affect(self, corpus: Corpus, name: str) -> Corpus:
        """Gives each interaction `valence`, `intensity`, `emotion`, `stance` and each emotion's share."""
        if corpus.extractors.get("affect") == name:
            return corpus
        words = corpus.interactions.select(words=own_words(pl.col("text")))
        distinct = words.unique()
        scores = labelled(self.affect_model(name).score(distinct["words"])).hstack(distinct)
        scored = words.join(scores, on="words", how="left", maintain_order="left")
        stance = pl.when(pl.col("words") == "").then(pl.lit(BARE_REPOST)).otherwise("stance")
        scored = scored.select("valence", "emotion", *EMOTIONS, stance=stance)
        interactions = corpus.interactions.with_columns(scored).with_columns(
            valence=pl.coalesce("given_valence", "valence"),
            stance=pl.coalesce("given_stance", "stance"),
            intensity=1 - pl.col("neutral").cast(pl.Float64),
        )
        return replace(corpus, interactions=interactions, extractors=corpus.extractors | {"affect": name})

    def with_embeddings(self, corpus: Corpus, name: str) -> Corpus:
        """Gives each post a `title_embedding` and a `body_embedding`: zeros where it has no such text."""
        if corpus.extractors.get("encoder") == name:
            return corpus
        texts = pl.concat(corpus.news.select(title=title_text(), body=body_text()).get_columns())
        distinct = texts.filter(texts != "").unique().sort()
        # With no text at all, one is still encoded, to learn the width.
        vectors = self.encode(name, distinct.to_list() or ["."])
        rows = texts.replace_strict(
            distinct, range(len(distinct)), default=len(vectors), return_dtype=pl.Int64
        )
        titles, bodies = np.split(np.vstack([vectors, np.zeros_like(vectors[0])])[rows.to_numpy()], 2)
        news = corpus.news.with_columns(title_embedding=titles, body_embedding=bodies)
        return replace(corpus, news=news, extractors=corpus.extractors | {"encoder": name})

    def with_token_states(self, corpus: Corpus, name: str, positions: int) -> Corpus:
        """Gives each post its `token_states`."""
        if corpus.extractors.get("bert") == (made_by := f"{name} {positions}"):
            return corpus
        states = self.token_states(name, positions, corpus.news.select(post_text()).to_series().to_list())
        news = corpus.news.with_columns(token_states=pl.Series(states, dtype=pl.Binary))
        return replace(corpus, news=news, extractors=corpus.extractors | {"bert": made_by})


def labelled(scores: pl.DataFrame) -> pl.DataFrame:
    """An affect model's scores, with the likeliest `emotion` and `stance`."""

    def likeliest(names: tuple[str, ...]) -> pl.Series:
        return pl.Series(names).gather(scores.select(names).to_numpy().argmax(axis=1))

    return scores.with_columns(emotion=likeliest(EMOTIONS), stance=likeliest(STANCES))
