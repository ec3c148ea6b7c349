"""What fusion knows of a cascade, signal by signal."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rumorscope.detectors.contract import Floats

Signal = Literal[
    "post-words", "meaning", "vocabulary", "phrasing", "similar-posts", "style", "author", "profile",
    "reply-words", "stances", "emotions", "stages", "pace", "accounts",
]  # fmt: skip

TITLES: dict[Signal, str] = {
    "post-words": "the post's words",
    "meaning": "the post's meaning",
    "vocabulary": "the kinds of word in the post",
    "phrasing": "the post's phrasing",
    "similar-posts": "similar posts that the model learnt from",
    "style": "the post's style and emotion",
    "author": "the author's record",
    "profile": "the author's profile",
    "reply-words": "the replies' words",
    "stances": "denial, doubt and support in the replies",
    "emotions": "the crowd's emotions",
    "stages": "emotion by stage",
    "pace": "the cascade's pace and shape",
    "accounts": "the record of the accounts that engaged",
}
# These keep something of single posts or accounts, so a model that is passed on goes without them.
REMEMBERING: tuple[Signal, ...] = ("similar-posts", "author", "accounts")
ENCODED: tuple[Signal, ...] = ("meaning", "vocabulary", "similar-posts")
# What users' data may lack as a whole.
SOURCES: dict[str, tuple[Signal, ...]] = {
    "post text": ("post-words", *ENCODED, "phrasing", "style"),
    "reply text": ("reply-words", "stances", "emotions", "stages"),
    "known accounts": ("author", "accounts"),
    "profile": ("profile",),
}


@dataclass(frozen=True, eq=False)
class Signals:
    """The stack's inputs, with a row for each cascade at one age.

    An absent signal's scores are zeros, and its figures NaN.
    """

    scores: dict[Signal, Floats]  # from the linear views: one for two classes, else one for each class
    figures: dict[Signal, Floats]
    worded: Floats  # the number of replies with words of their own
    familiarity: Floats  # from 0 for a new story to 1 for one that the model learnt from

    @classmethod
    def concat(cls, parts: list[Signals]) -> Signals:
        return cls(
            {name: np.concatenate([part.scores[name] for part in parts]) for name in parts[0].scores},
            {name: np.concatenate([part.figures[name] for part in parts]) for name in parts[0].figures},
            np.concatenate([part.worded for part in parts]),
            np.concatenate([part.familiarity for part in parts]),
        )

    def with_hidden_sources(self, share: float, random: np.random.Generator) -> Signals:
        """Hide each source in a random share of the rows, so that its absence says nothing of the label."""
        hidden = {source: random.random(len(self.worded)) < share for source in SOURCES}
        is_hidden = {
            signal: hidden[source][:, None] for source, signals in SOURCES.items() for signal in signals
        }
        return Signals(
            {name: np.where(is_hidden[name], 0, scores) for name, scores in self.scores.items()},
            {
                name: np.where(is_hidden.get(name, False), np.nan, values)
                for name, values in self.figures.items()
            },
            self.worded * ~hidden["reply text"],
            self.familiarity * ~hidden["post text"],
        )
