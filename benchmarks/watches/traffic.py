"""A busy network: real texts, in cascades of very unequal size that cool as they age."""

import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

import rumorscope
from benchmarks.measuring import data_folder
from benchmarks.watches.stand_ins import Bluesky

WORD = "breaking"
ACCOUNTS = 300_000
REPLY_SHARE, NESTED_SHARE, UNMATCHED_AN_INTERACTION = 0.2, 0.3, 0.3
TAIL, MOST_APPEAL = 1.1, 2000  # a post's appeal has a Pareto distribution
HALF_LIVES = 5  # for which a post draws responses


@dataclass
class Cascade:
    root: str
    born: float
    appeal: float
    size: int = 0
    replies: list[str] = field(default_factory=list)


def real_texts() -> tuple[list[str], list[str]]:
    """Return a newsroom's posts, and PHEME's replies without the names that open them."""
    posts = pl.read_csv(Path(os.environ["RUMORSCOPE_DATA"]) / "background/newsroom.csv")["text"]
    replies = rumorscope.read(data_folder("pheme") / "ottawashooting").interactions["text"]
    return posts.drop_nulls().to_list(), [re.sub(r"^(@\w+ )+", "", one) for one in replies.drop_nulls()]


class Traffic:
    def __init__(self, network: Bluesky, rate: float, post_rate: float, half_life: float) -> None:
        self.network, self.rate, self.post_rate, self.half_life = network, rate, post_rate, half_life
        self.posts, self.replies = real_texts()
        self.cascades: deque[Cascade] = deque()
        self._random, self._numbers = np.random.default_rng(0), count()
        self._owed_posts, self._owed_responses = 1.0, 0.0

    def advance(self, seconds: float) -> Iterator[Cascade]:
        """Publish so many seconds' worth of events. Yield the cascade of each that matches."""
        now, random = self.network.clock(), self._random
        new_posts, self._owed_posts = divmod(self._owed_posts + seconds * self.post_rate, 1)
        responses, self._owed_responses = divmod(self._owed_responses + seconds * self.rate, 1)
        for _ in range(int(new_posts)):
            first, second = (self.posts[one].split() for one in random.integers(len(self.posts), size=2))
            text = " ".join([f"{WORD.title()}:", *first[: len(first) // 2], *second[len(second) // 2 :]])
            appeal = min(1 + random.pareto(TAIL), MOST_APPEAL)
            self.cascades.append(Cascade(self.network.post(self._author(), text, langs=["en"]), now, appeal))
            yield self.cascades[-1]
        while self.cascades[0].born < now - HALF_LIVES * self.half_life and len(self.cascades) > 1:
            self.cascades.popleft()
        alive = list(self.cascades)
        heat = np.array([one.appeal * 0.5 ** ((now - one.born) / self.half_life) for one in alive])
        for place in random.choice(len(alive), int(responses), p=heat / heat.sum()):
            self._respond(alive[place])
            yield alive[place]
        for _ in range(int(responses * UNMATCHED_AN_INTERACTION / 2)):
            self.network.repost(self._author(), self.network.post(self._author(), "What a fine morning"))
        self.network.posts.clear()

    def _respond(self, cascade: Cascade) -> None:
        random = self._random
        cascade.size += 1
        if random.random() >= REPLY_SHARE:
            self.network.repost(self._author(), cascade.root)
            return
        is_nested = cascade.replies and random.random() < NESTED_SHARE
        parent = cascade.replies[random.integers(len(cascade.replies))] if is_nested else cascade.root
        text = f"{self.replies[random.integers(len(self.replies))]} {next(self._numbers)}"
        cascade.replies.append(self.network.post(self._author(), text, parent, cascade.root))

    def _author(self) -> str:
        return f"{self._random.integers(ACCOUNTS):024}"
