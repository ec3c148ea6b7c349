"""The five things that the model learns: which texts, which classes, and which texts tune each."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.model_selection import GroupKFold

from rumorscope.affect import EMOTIONS, STANCES
from rumorscope.affect.builtin import POLARITIES

_POLARITY_OF = {
    "anger": "negative",
    "disgust": "negative",
    "fear": "negative",
    "sadness": "negative",
    "neutral": "mixed",
    "surprise": "mixed",
    "joy": "positive",
}


@dataclass(frozen=True)
class Task:
    language: str
    classes: tuple[str, ...]
    examples: pl.DataFrame
    held_out: list[np.ndarray]
    """Groups of rows. Each is predicted from all other rows, and the predictions tune the blend."""
    balance: float
    rate: float = 0.18
    hints: tuple[str, ...] = ()
    """Tasks on other corpora, whose logits this one may draw on."""
    brevity: bool = True
    """Whether the blend may draw on length. It would guess wildly if no held-out text were short."""
    svm_corpus: str | None = None
    """The one corpus that the SVM reads, where the others would pull it off target."""
    min_topics: int = 0
    """The SVM reads an n-gram only if so many topics use it, which keeps out the words of one event."""

    @property
    def shares(self) -> np.ndarray:
        marks = np.column_stack([self.examples["labels"].list.contains(name) for name in self.classes])
        return marks / marks.sum(axis=1, keepdims=True)


def tasks(corpora: dict[str, pl.DataFrame]) -> dict[str, Task]:
    """Build the five tasks from the corpora's train and dev rows. Test rows are dropped here."""
    known = {name: frame.filter(pl.col("split") != "test") for name, frame in corpora.items()}
    reddit, tweets, threads = known["goemotions"], known["semeval"], known["rumoureval"]
    # SemEval has no very short tweets, and replies are often a word or two.
    remarks = reddit.filter(
        pl.col("labels").list.len() == 1, pl.col("text").str.len_chars() <= 50, split="train"
    )
    tweets = pl.concat([tweets, _as_polarity(remarks), _neutral_openings(tweets)])
    weibo = pl.concat([known["smp_usual"], known["smp_virus"]])
    # SMP's dev set is too small to tune on alone, so a fifth of the training posts joins it.
    tuning = (pl.col("split") == "dev") | (pl.col("index") % 5 == 0)
    weibo_dev = [weibo.with_row_index().filter(tuning, corpus="smp_usual")["index"].to_numpy()]
    weibo = pl.concat([weibo, _neutral_clauses(weibo)])
    weibo_emotions = tuple(emotion for emotion in EMOTIONS if emotion != "disgust")
    topics = [rows for _, rows in GroupKFold(6).split(threads, groups=threads["topic"])]
    return {
        "en emotion": Task("en", EMOTIONS, reddit, _dev(reddit), 0.4, hints=("en polarity",)),
        "en polarity": Task(
            "en", POLARITIES, tweets, _dev(tweets), 1.0, hints=("en emotion",), brevity=False
        ),
        "en stance": Task(
            "en", STANCES, threads, topics, 0.6, 0.1, ("en emotion", "en polarity"), min_topics=4
        ),
        "zh emotion": Task("zh", weibo_emotions, weibo, weibo_dev, 0.4, svm_corpus="smp_usual"),
        "zh polarity": Task("zh", POLARITIES, _as_polarity(weibo), weibo_dev, 1.0),
    }


def _dev(examples: pl.DataFrame) -> list[np.ndarray]:
    rows = examples.with_row_index().filter(pl.col("labels").list.len() == 1, split="dev")
    return [rows["index"].to_numpy()]


def _as_polarity(examples: pl.DataFrame) -> pl.DataFrame:
    return examples.with_columns(pl.col("labels").list.eval(pl.element().replace_strict(_POLARITY_OF)))


def _neutral_clauses(weibo: pl.DataFrame) -> pl.DataFrame:
    """Sample short clauses of neutral posts.

    SMP's neutral posts are long and reposts are short. Without these, short would mean emotional.
    """
    return (
        weibo.filter(pl.col("labels").list.contains("neutral"), split="train")
        .with_columns(pl.col("text").str.extract_all(r"\p{Han}+[。，]?"))
        .explode("text")
        .filter(pl.col("text").str.len_chars().is_between(2, 7))
        .with_columns(pl.col("text").str.strip_suffix("，"))
        .unique("text", maintain_order=True)
        .sample(2000, seed=0)
    )


def _neutral_openings(tweets: pl.DataFrame) -> pl.DataFrame:
    """First words of neutral tweets. Without these, a reply of one plain word would be positive."""
    return (
        tweets.filter(pl.col("labels").list.contains("mixed"), split="train")
        .with_columns(pl.col("text").str.extract(r"^(\S+)"))
        .filter(pl.col("text").str.len_chars() > 0)
        .unique("text", maintain_order=True)
        .sample(2000, seed=0)
    )
