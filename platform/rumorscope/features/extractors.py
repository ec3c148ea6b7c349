"""The costly, label-free steps, and where their models come from.

Each adds columns that depend on one row's text alone, so they hold however a corpus is later cut.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rumorscope.affect import EMOTIONS, STANCES, AffectModel, load_model, own_words
from rumorscope.affect.lexicon import lexicon_scores
from rumorscope.affect.tokens import split_clauses
from rumorscope.corpus import Corpus
from rumorscope.features.bert import token_states
from rumorscope.features.text import Embeddings, body_text, encode, lower_layers, post_text, title_text
from rumorscope.features.word_vectors import token_means

BARE_REPOST = "repost"
ALL_STANCES = (*STANCES, BARE_REPOST)


@dataclass(frozen=True)
class Extractors:
    """Adds model outputs to a corpus. It calls the models directly, unless a workspace gives it caches."""

    affect_model: Callable[[str], AffectModel] = load_model
    encode: Callable[[str, list[str]], Embeddings] = encode
    token_means: Callable[[str, list[str]], Embeddings] = token_means
    token_states: Callable[[str, int, list[str]], list[bytes]] = token_states

    def with_affect(self, corpus: Corpus, name: str) -> Corpus:
        """Give each interaction `valence`, `intensity`, `emotion`, `stance` and each emotion's share."""
        if corpus.extractors.get("affect") == name:
            return corpus
        scored = self._affect(name, corpus.interactions.select(own_words(pl.col("text"))).to_series())
        stance = pl.when(pl.col("words") == "").then(pl.lit(BARE_REPOST)).otherwise("stance")
        scored = scored.select("valence", "emotion", *EMOTIONS, stance=stance)
        interactions = corpus.interactions.with_columns(scored).with_columns(
            valence=pl.coalesce("given_valence", "valence"),
            stance=pl.coalesce("given_stance", "stance"),
            intensity=1 - pl.col("neutral").cast(pl.Float64),
        )
        return _marked(corpus, "affect", name, interactions=interactions)

    def with_post_affect(self, corpus: Corpus, name: str) -> Corpus:
        """Give each post its `valence` and each emotion's share."""
        if corpus.extractors.get("post affect") == name:
            return corpus
        scored = self._affect(name, corpus.news.select(post_words()).to_series())
        news = corpus.news.with_columns(scored.select("valence", *EMOTIONS))
        return _marked(corpus, "post affect", name, news=news)

    def with_emotion_sequences(self, corpus: Corpus, name: str) -> Corpus:
        """Give each post its `emotion_sequence`: the likeliest emotion of each clause, in order."""
        if corpus.extractors.get("clause affect") == name:
            return corpus
        clauses = corpus.news.select("id", words=post_clauses()).explode("words").drop_nulls()
        sequences = (
            clauses.select("id", emotion_sequence=self._affect(name, clauses["words"])["emotion"])
            .group_by("id")
            .all()
        )
        news = corpus.news.drop("emotion_sequence", strict=False)
        news = news.join(sequences, on="id", how="left", maintain_order="left")
        return _marked(
            corpus, "clause affect", name, news=news.with_columns(pl.col("emotion_sequence").fill_null([]))
        )

    def with_lexicon(self, corpus: Corpus, name: str) -> Corpus:
        """Give posts and interactions their `lexicon_scores`, and `has_words`."""
        if corpus.extractors.get("lexicon") == name:
            return corpus

        def scored(rows: pl.DataFrame, text: pl.Expr) -> pl.DataFrame:
            scores = _once_each(rows.select(text).to_series(), lambda words: lexicon_scores(words, name))
            return rows.with_columns(scores.drop("words"), has_words=scores["words"] != "")

        news, interactions = (
            scored(corpus.news, post_words()),
            scored(corpus.interactions, own_words(pl.col("text"))),
        )
        return _marked(corpus, "lexicon", name, news=news, interactions=interactions)

    def with_embeddings(self, corpus: Corpus, name: str) -> Corpus:
        """Give each post a `title_embedding` and a `body_embedding`: zeros where it has no such text."""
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
        return _marked(corpus, "encoder", name, news=news)

    def with_layer_means(self, corpus: Corpus, name: str, layer: int) -> Corpus:
        """Give each post its `layer_mean`: the mean of the encoder's states at that layer, or zeros."""
        if corpus.extractors.get("layer means") == (encoder := lower_layers(name, layer)):
            return corpus
        texts = corpus.news.select(post_text()).to_series()
        means = (
            self.encode(encoder, texts.to_list() or ["."])[: len(texts)] * (texts != "").to_numpy()[:, None]
        )
        return _marked(corpus, "layer means", encoder, news=corpus.news.with_columns(layer_mean=means))

    def with_token_means(self, corpus: Corpus, name: str) -> Corpus:
        """Give each post its `token_mean`."""
        if corpus.extractors.get("token means") == name:
            return corpus
        means = self.token_means(name, corpus.news.select(post_text()).to_series().to_list())
        return _marked(corpus, "token means", name, news=corpus.news.with_columns(token_mean=means))

    def with_token_states(self, corpus: Corpus, name: str, positions: int) -> Corpus:
        """Give each post its `token_states`."""
        if corpus.extractors.get("bert") == (made_by := f"{name} {positions}"):
            return corpus
        states = self.token_states(name, positions, corpus.news.select(post_text()).to_series().to_list())
        news = corpus.news.with_columns(token_states=pl.Series(states, dtype=pl.Binary))
        return _marked(corpus, "bert", made_by, news=news)

    def _affect(self, name: str, words: pl.Series) -> pl.DataFrame:
        return _once_each(words, lambda distinct: labelled(self.affect_model(name).score(distinct)))


def post_words() -> pl.Expr:
    """Select a post's title and body, with whatever it quotes, and without mentions."""
    text = pl.concat_str(title_text().replace("", None), body_text(), separator=". ", ignore_nulls=True)
    return text.str.replace_all(r"@[\w·-]+", " ").str.strip_chars()


def post_clauses() -> pl.Expr:
    return split_clauses(post_words())


def labelled(scores: pl.DataFrame) -> pl.DataFrame:
    """Add the likeliest `emotion` and `stance` to an affect model's scores."""

    def likeliest(names: tuple[str, ...]) -> pl.Series:
        return pl.Series(names).gather(scores.select(names).to_numpy().argmax(axis=1))

    return scores.with_columns(emotion=likeliest(EMOTIONS), stance=likeliest(STANCES))


def _once_each(texts: pl.Series, score: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """Return the texts as `words`, with their scores. Each distinct one is scored once."""
    words = texts.to_frame("words")
    distinct = words.unique()
    return words.join(
        score(distinct["words"]).hstack(distinct), on="words", how="left", maintain_order="left"
    )


def _marked(corpus: Corpus, step: str, made_by: str, **frames: pl.DataFrame) -> Corpus:
    return replace(corpus, extractors=corpus.extractors | {step: made_by}, **frames)  # type: ignore[arg-type]
