"""When fusion withholds a label, and why."""

from itertools import starmap

import numpy as np
import polars as pl

from rumorscope.corpus import Corpus
from rumorscope.corpus.trees import rows_of
from rumorscope.defaults import TOO_EARLY, UNCERTAIN, UNFAMILIAR
from rumorscope.detectors.contract import Arrays, Probabilities
from rumorscope.features.extractors import BARE_REPOST, post_words
from rumorscope.features.languages import language_name, main_languages, plausible_languages

ENOUGH_INTERACTIONS = 20
LONGEST_FACTOR, ALWAYS_SHORT = 5, 1000


def fit_limits(corpus: Corpus) -> Arrays:
    facts = _facts(corpus)
    return {
        "languages": np.frombuffer(" ".join(main_languages(corpus)).encode(), np.uint8),
        "longest_post": np.array([np.quantile(facts["length"], 0.99)]),
        "median_size": np.array([np.median(facts["size"])]),
        "worded_share": np.array([facts["has_words"].mean()]),
    }


def abstentions(
    corpus: Corpus, probabilities: Probabilities, classes: list[str], learnt: Arrays, certainty: float
) -> list[tuple[str | None, str | None]]:
    """Return each cascade's abstaining verdict and its reason, or two Nones where the label stands."""
    known = learnt["languages"].tobytes().decode().split()
    longest, enough = (
        learnt["longest_post"].item(),
        min(ENOUGH_INTERACTIONS, learnt["median_size"].item() / 2),
    )

    def abstention(
        languages: list[str], facts: tuple[int, int, bool], shares: Probabilities
    ) -> tuple[str | None, str | None]:
        length, size, has_words = facts
        if languages and known and not set(languages) & set(known):
            learnt_from = " and ".join(map(language_name, known))
            return (
                UNFAMILIAR,
                f"It seems to be in {language_name(languages[0])}, and the model learnt from {learnt_from}.",
            )
        if known and length > max(ALWAYS_SHORT, LONGEST_FACTOR * longest):
            return (
                UNFAMILIAR,
                f"It has {length:,} characters, and the model learnt from posts of up to {longest:,.0f}.",
            )
        if not has_words and learnt["worded_share"].item() > 0.95 and size < max(1, enough):
            return (
                UNFAMILIAR,
                "It has no words and hardly any interactions, unlike what the model learnt from.",
            )
        if shares.max() >= certainty:
            return None, None
        leaning = f"the likeliest label, {classes[shares.argmax()]}, has only {shares.max():.0%}"
        if size < enough:
            return TOO_EARLY, f"With {size} interaction{'s' * (size != 1)} so far, {leaning}."
        return UNCERTAIN, f"The signals are weak or disagree: {leaning}."

    cascades = zip(plausible_languages(corpus), _facts(corpus).rows(), probabilities, strict=True)
    return list(starmap(abstention, cascades))


def _facts(corpus: Corpus) -> pl.DataFrame:
    cascade = rows_of(corpus.interactions["news_id"], corpus.news["id"])
    worded = np.bincount(cascade, (corpus.interactions["stance"] != BARE_REPOST).to_numpy(), len(corpus))
    return corpus.news.select(
        length=post_words().str.len_chars(),
        size=pl.Series(np.bincount(cascade, minlength=len(corpus))),
        has_words=(post_words() != "") | pl.Series(worded > 0),
    )
