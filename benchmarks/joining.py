"""Times how long a new post takes to join its story in a large workspace, once it is encoded.

The stored claims are made up, since encoding a million would take hours: each story blends the terms and the
embeddings of two real posts, and each of its posts adds noise. The new posts are other real ones from the
same sources, loaded and linked as any are. HOME is filled on the first run: minutes for a million.
Usage: python -m benchmarks.joining HOME POSTS
"""

import os
import sys
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import sqlalchemy as sa

from benchmarks.measuring import embedded_workspace
from rumorscope.analysis.sketches import FIRST_UNSPACED_KEY, KEY, meaning_bytes, wording_keys
from rumorscope.corpus import Records
from rumorscope.corpus.records import POSTS
from rumorscope.corpus.tables import conform
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.services import Workspace
from rumorscope.services.claims.linking import link_claims
from rumorscope.services.ingest.loading import load_records
from rumorscope.store import sql
from rumorscope.store.sql import claim_keys, tables
from rumorscope.store.sql.caches import cached_vectors
from training.matching import corpora
from training.signals.cache import cached_encode

AT_ONCE = 50_000
TERMS_OF_EACH, OWN_TERMS = 9, 3
LARGEST_STORY = 2000
CALLS = {1: 100, 20: 10}  # by the number of posts in each
START = datetime(2026, 1, 1, tzinfo=UTC)

encode = partial(cached_encode, TEXT_ENCODER)


def main(home: str, size: str) -> None:
    data = Path(os.environ["RUMORSCOPE_DATA"])
    texts = sorted({*corpora.newsroom(data), *(text for text, _ in corpora.pheme_stories(data))})
    Random(0).shuffle(texts)
    with embedded_workspace(home) as workspace:
        if not workspace.datasets():
            fill(workspace, texts[::2], int(size))
        loaded = workspace.sql.values(sa.select(sa.func.count()).select_from(tables.cascades))[0]
        unused = iter(enumerate(texts[1::2][loaded:], loaded))
        print(f"The first call, which builds or opens the index: {join(workspace, [next(unused)]):.2f} s CPU")
        for posts, calls in CALLS.items():
            seconds = [join(workspace, [next(unused) for _ in range(posts)]) / posts for _ in range(calls)]
            median, high = 1000 * np.percentile(seconds, [50, 95])
            print(f"{posts} a call: {median:.1f} ms CPU a post, and {high:.1f} at the 95th percentile")


def join(workspace: Workspace, posts: list[tuple[int, str]]) -> float:
    """Load and encode the posts, and return the CPU seconds that `link_claims` then takes."""
    rows = [{"id": f"new-{at}", "text": text, "time": START + timedelta(seconds=at)} for at, text in posts]
    load_records(workspace, [Records(conform(pl.DataFrame(rows), POSTS)).checked()])
    cached_vectors(workspace.sql, TEXT_ENCODER, encode, [text for _, text in posts], lambda done: None)
    started = time.process_time()
    link_claims(workspace, encode=True)
    return time.process_time() - started


def fill(workspace: Workspace, texts: list[str], size: int) -> None:
    dice = np.random.default_rng(0)
    texts = [text for text, keys in zip(texts, wording_keys(pl.Series(texts)), strict=True) if keys]
    vectors = encode(texts)
    terms = np.array(
        [dice.choice(np.frombuffer(keys, KEY), TERMS_OF_EACH) for keys in wording_keys(pl.Series(texts))]
    )
    story = np.repeat(np.arange(size), dice.zipf(2.2, size).clip(max=LARGEST_STORY))[:size]
    story = np.unique(dice.permutation(story), return_inverse=True)[1]
    first, second = dice.integers(len(texts), size=(2, story.max() + 1))[:, story]
    own = dice.zipf(1.1, (size, OWN_TERMS)) % FIRST_UNSPACED_KEY
    keys = [sorted(set(row)) for row in np.hstack([terms[first], terms[second], own]).tolist()]
    with workspace.sql.transaction() as connection:
        sql.insert(connection, tables.datasets, [{"name": "old", "platform": "old", "synthetic": False}])
        sql.insert(connection, tables.stories, [{"id": one + 1} for one in range(story.max() + 1)])
        for start in range(0, size, AT_ONCE):
            batch = slice(start, min(start + AT_ONCE, size))
            noise = dice.standard_normal((batch.stop - start, vectors.shape[1]), np.float32) / 30
            meanings = meaning_bytes(vectors[first[batch]] + vectors[second[batch]] + noise)
            posts = [{"dataset": "old", "news_id": f"{at:09}"} for at in range(start, batch.stop)]
            done = {"linked": True, "encoded": True, "matched": tables.MATCHED, "joined": tables.MATCHED}
            claims: list[sql.Row] = [
                post
                | done
                | {"posted_at": START - timedelta(seconds=size - at), "text": texts[first[at]]}
                | {"wording": np.array(keys[at], KEY).tobytes(), "addresses": b"", "meaning": meaning}
                for at, (post, meaning) in enumerate(zip(posts, meanings, strict=True), start)
            ]
            sql.insert(connection, tables.claims, claims)
            places = zip(posts, story[batch].tolist(), strict=True)
            sql.insert(connection, tables.story_posts, [post | {"story": one + 1} for post, one in places])
            claim_keys.add(connection, enumerate((claim["wording"] for claim in claims), start + 1))


if __name__ == "__main__":
    main(*sys.argv[1:])
