"""Groups posts into stories as they arrive. A post is compared with the few stories of its neighbours."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from math import hypot, inf, sqrt

import numpy as np
from scipy.sparse import csr_array

from rumorscope.features.text import Embeddings

FOUNDERS = 32  # the first posts of a story stand for it, so that it cannot drift
STORIES_COMPARED = 5
SAME_STORY, MERGING_MARGIN = 0.67, 0.1
MEANING_SHARE = 0.6
SAME_TIME_BONUS, HALVED_AFTER_HOURS = 0.2, 2
TIE_BONUS = 0.25
# In a language that the encoder hardly knows all posts lie together, so meaning needs shared words too.
# With no embedding, it is guessed from those alone.
MEANING_WITHOUT_WORDS, MEANING_A_WORDING = 0.4, 2

Key = tuple[str, str]  # of a post or a known claim


@dataclass(frozen=True)
class Profile:
    """The sum of some posts' unit embeddings and of their unit TF-IDF vectors, and their times in order."""

    meaning: Embeddings
    wording: dict[int, float]
    hours: list[float]
    posts: int

    @classmethod
    def of_groups(
        cls, sizes: list[int], wordings: csr_array, meanings: Embeddings, hours: list[float | None]
    ) -> list[Profile]:
        """One for each run of so many rows."""
        ends = np.cumsum([0, *sizes])
        groups = csr_array((np.ones(ends[-1], np.float32), np.arange(ends[-1]), ends), (len(sizes), ends[-1]))
        terms, columns = np.unique(wordings.indices, return_inverse=True)
        sums = groups @ csr_array((wordings.data, columns, wordings.indptr), (ends[-1], len(terms)))
        keys, weights = terms[sums.indices].tolist(), sums.data.tolist()
        return [
            cls(
                meaning,
                dict(zip(keys[first:last], weights[first:last], strict=True)),
                sorted(hour for hour in hours[start:end] if hour is not None),
                end - start,
            )
            for meaning, (first, last), (start, end) in zip(
                groups @ meanings, pairwise(sums.indptr), pairwise(ends), strict=True
            )
        ]

    @cached_property
    def lengths(self) -> tuple[float, float]:
        """Of the meaning and of the wording."""
        return sqrt(self.meaning @ self.meaning), hypot(*self.wording.values())

    def __add__(self, other: Profile) -> Profile:
        wording = self.wording | other.wording
        for term in self.wording.keys() & other.wording.keys():
            wording[term] += self.wording[term]
        hours = sorted(self.hours + other.hours)
        return Profile(self.meaning + other.meaning, wording, hours, self.posts + other.posts)


@dataclass(frozen=True)
class Arrival:
    """A post, with its closest earlier posts first.

    It is `tied` to those that share a link or picture with it, that it copies, or that it translates.
    `known` is the known claim that it surely matches.
    """

    post: Key
    profile: Profile
    neighbours: list[Key]
    tied: set[Key] = field(default_factory=set)
    known: Key | None = None


def compared(arrival: Arrival, places: Mapping[Key, int]) -> set[int]:
    """The post's own story, those of the posts that it is tied to, and the few of its closest neighbours."""
    near = dict.fromkeys(places[post] for post in arrival.neighbours if post in places)
    sure = (places[post] for post in (arrival.post, *arrival.tied) if post in places)
    return {*sure, *list(near)[:STORIES_COMPARED]}


def likeness(first: Profile, second: Profile, is_tied: bool = False) -> float:
    """How strongly two posts or stories read as one. `SAME_STORY` is on this scale."""
    if not (first.wording and second.wording):
        return 0
    shared = first.wording.keys() & second.wording.keys()
    wording = sum(first.wording[term] * second.wording[term] for term in shared)
    wording /= first.lengths[1] * second.lengths[1]
    lengths = first.lengths[0] * second.lengths[0]
    meaning = (
        float(first.meaning @ second.meaning) / lengths if lengths else min(1, MEANING_A_WORDING * wording)
    )
    if not is_tied:
        meaning = min(meaning, MEANING_WITHOUT_WORDS + MEANING_A_WORDING * wording)
    bonus = SAME_TIME_BONUS / (1 + _hours_apart(first.hours, second.hours) / HALVED_AFTER_HOURS)
    return MEANING_SHARE * meaning + (1 - MEANING_SHARE) * wording + max(bonus, TIE_BONUS * is_tied)


def _hours_apart(first: list[float], second: list[float]) -> float:
    around = ((hour, bisect(second, hour)) for hour in first)
    return min(
        (abs(hour - near) for hour, at in around for near in second[max(at - 1, 0) : at + 1]), default=inf
    )


@dataclass
class Stories:
    """Those that arrivals may join. A story that `take` begins has an id from `next_id` on."""

    profiles: dict[int, Profile] = field(default_factory=dict)
    places: dict[Key, int] = field(default_factory=dict)  # each post's story, before any merge
    holders: dict[Key | None, set[int]] = field(default_factory=lambda: defaultdict(set))  # of known claims
    curated: set[int] = field(default_factory=set)  # never merged
    next_id: int = 0
    least: float = SAME_STORY
    merged: dict[int, int] = field(default_factory=dict)

    def story_of(self, post: Key) -> int:
        return self.surviving(self.places[post])

    def surviving(self, story: int) -> int:
        while story in self.merged:
            story = self.merged[story]
        return story

    def take(self, arrival: Arrival) -> None:
        """Place a post that has no story. Then merge its story with any that it shows to be the same."""
        own = {self.story_of(arrival.post)} if arrival.post in self.places else set()
        holders = {self.surviving(story) for story in self.holders.get(arrival.known, ())} - own
        tied = holders | {self.story_of(post) for post in arrival.tied if post in self.places} - own
        scores = {
            story: likeness(arrival.profile, self.profiles[story], story in tied)
            for story in sorted({*map(self.surviving, compared(arrival, self.places)), *holders} - own)
        }
        fitting = sorted(
            (story for story, score in scores.items() if score >= self.least or story in holders),
            key=lambda story: (story not in holders, -scores[story]),
        )
        if not own:
            self._place(arrival, fitting if arrival.profile.wording else sorted(tied))
        elif fitting and self.profiles[self.story_of(arrival.post)].posts == 1:
            self._merge(self.story_of(arrival.post), fitting[0])
        for other in fitting:
            story, other = self.story_of(arrival.post), self.surviving(other)
            is_tied = other in tied
            if likeness(self.profiles[story], self.profiles[other], is_tied) >= self.least + MERGING_MARGIN:
                self._merge(story, other)
        if arrival.known:
            self.holders[arrival.known].add(self.story_of(arrival.post))

    def _place(self, arrival: Arrival, fitting: list[int]) -> None:
        if fitting:
            self.places[arrival.post] = fitting[0]
            self._add(fitting[0], arrival.profile)
        else:
            self.places[arrival.post], self.profiles[self.next_id] = self.next_id, arrival.profile
            self.next_id += 1

    def _merge(self, *stories: int) -> None:
        older, newer = sorted(stories)
        if older != newer and self.curated.isdisjoint(stories):
            self.merged[newer] = older
            self._add(older, self.profiles[newer])

    def _add(self, story: int, profile: Profile) -> None:
        if self.profiles[story].posts < FOUNDERS:
            self.profiles[story] += profile
