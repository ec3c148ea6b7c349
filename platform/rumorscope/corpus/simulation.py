"""Seeded, labelled cascades, for detectors, tests and benchmarks. No real post or account is used."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import product

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rumorscope.corpus.tables import TIME

START = datetime(2026, 1, 5, tzinfo=UTC)
CASCADES_AT_ONCE = 400

SUBJECTS = {
    "flood": ["the dam", "the river wall", "the pumping station", "the ferry"],
    "health": ["the clinic", "the water supply", "the pharmacy", "the care home"],
    "transport": ["the rail bridge", "the tunnel", "the bus depot", "the airport"],
    "schools": ["the college", "the school kitchen", "the exam hall", "the library"],
    "money": ["the savings bank", "the market hall", "the pension office", "the factory"],
}
SOBER = ["reopens on Monday, the council says", "closes for planned repairs", "passes its yearly inspection"]
ALARMING = [
    "was secretly evacuated, share now!",
    "is unsafe and they are hiding it!",
    "shuts for good tonight!",
]
REPLIES = {
    "deny": ["This is fake", "Not true, that photo is old", "False, it was debunked", "Stop spreading lies"],
    "query": ["Source?", "Is this real?", "Can anyone confirm this?", "Where did you hear that?"],
    "alarm": ["This is terrifying", "I am so scared", "Disgraceful, I am furious", "How awful and sad"],
    "calm": ["Thanks for the update", "Good to know", "Great news, well done", "I pass it every day"],
}
REPLY_SHARES = {True: [0.2, 0.2, 0.35, 0.25], False: [0.05, 0.1, 0.2, 0.65]}  # by "is a rumour"
PLACES = [
    "".join(parts)
    for parts in product(
        ["", "North ", "South ", "East ", "West ", "Upper ", "Lower ", "Little ", "Old ", "New "],
        ["Ash", "Birch", "Clay", "Elm", "Fern", "Hazel", "Lark", "Moss", "Oak", "Reed", "Thorn", "Wren"],
        ["bury", "by", "combe", "dale", "field", "ford", "gate", "haven", "holm", "mere", "stead", "wick"],
    )
]


def simulate(cascades: int = 200, seed: int = 0, median_size: int = 60) -> Iterator[pl.DataFrame]:
    """Batches of a plain table, with heavy-tailed sizes, hub accounts, and each reply's `planted_stage`."""
    random = np.random.default_rng(seed)
    accounts = cascades * median_size
    for first in range(0, cascades, CASCADES_AT_ONCE):
        numbers = range(first, min(first + CASCADES_AT_ONCE, cascades))
        yield pl.concat(
            (_cascade(f"n{number}", random, median_size, accounts) for number in numbers), how="diagonal"
        )


def _cascade(news_id: str, random: np.random.Generator, median_size: int, accounts: int) -> pl.DataFrame:
    is_rumour = bool(random.random() < 0.45)
    size = int(random.lognormal(np.log(median_size), 1.0))
    ages, stages = _life_cycle(size, random)
    event = str(random.choice(list(SUBJECTS)))
    wording = ALARMING if random.random() < (0.8 if is_rumour else 0.2) else SOBER
    claim = (
        f"{PLACES[random.integers(len(PLACES))]}: {random.choice(SUBJECTS[event])} {random.choice(wording)}"
    )

    ids = pl.Series([news_id, *(f"{news_id}-{number}" for number in range(size))])
    earlier_post = (random.random(size) * np.arange(1, size + 1)).astype(int)
    parents = np.where(random.random(size) < 0.7, 0, earlier_post)
    users = (accounts * random.random(size + 1) ** 3).astype(int)  # low numbers are hubs
    seconds = START.timestamp() + random.integers(90 * 86400) + np.append(0, ages).round()
    root_only = [None] * size
    return pl.DataFrame(
        {
            "id": ids,
            "parent_id": [None, *ids.gather(parents)],
            "user_id": [f"u{user}" for user in users],
            "time": pl.Series(seconds * 1e6).cast(pl.Int64).cast(TIME),
            "text": [claim, *_replies(size, is_rumour, random)],
            "label": ["rumour" if is_rumour else "non-rumour", *root_only],
            "event": [event, *root_only],
            "planted_stage": [None, *stages.tolist()],
        },
        schema_overrides={"parent_id": pl.String, "planted_stage": pl.String},
    )


def _life_cycle(size: int, random: np.random.Generator) -> tuple[NDArray[np.float64], NDArray[np.str_]]:
    """Ages drawn from a rate that rises exponentially to a peak and then falls as a power law.

    The planted burst runs from 50% of the true peak rate on the way up to 20% on the way down.
    """
    pace, exponent = random.lognormal(np.log(3600), 0.8), random.uniform(2.0, 3.0)
    rise = pace * random.uniform(0.2, 1.0)
    peak = rise * random.uniform(2, 5) if random.random() < 0.5 else 0.0
    before, after = rise * -np.expm1(-peak / rise), pace / (exponent - 1)
    mass = np.sort(random.random(size)) * (before + after * 0.99)
    rising = mass < before
    ages = np.empty(size)
    ages[rising] = peak + rise * np.log(mass[rising] / rise + np.exp(-peak / rise))
    ages[~rising] = peak + pace * ((1 - (mass[~rising] - before) / after) ** (1 / (1 - exponent)) - 1)
    burst_start, burst_end = peak + rise * np.log(0.5), peak + pace * (0.2 ** (-1 / exponent) - 1)
    return ages, np.array(["initiation", "burst", "decay"])[np.searchsorted([burst_start, burst_end], ages)]


def _replies(size: int, is_rumour: bool, random: np.random.Generator) -> list[str | None]:
    """About 40% are bare reposts. Each crowd has its own mood around what is usual for its label."""
    moods = random.choice(list(REPLIES), size, p=random.dirichlet(np.array(REPLY_SHARES[is_rumour]) * 8))
    phrases, places = random.integers(4, size=size), random.integers(len(PLACES), size=size)
    return [
        f"{REPLIES[mood][phrase]} ({PLACES[place]})" if has_text else None
        for mood, phrase, place, has_text in zip(
            moods, phrases, places, random.random(size) < 0.6, strict=True
        )
    ]
