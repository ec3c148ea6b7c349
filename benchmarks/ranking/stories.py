"""Is it the same story? PHEME's rumours in time order, and the decisions that MiDe22's false posts take.

`python -m benchmarks.ranking.stories FILE` lists the largest stories of any file or folder, to be read.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import rumorscope
from benchmarks.measuring import embedded_workspace
from rumorscope.analysis.sketches import claim_text
from rumorscope.analysis.stories import SAME_STORY, Arrival, Stories
from rumorscope.corpus import Records
from rumorscope.corpus.records import POSTS
from rumorscope.corpus.tables import conform
from rumorscope.defaults import TEXT_ENCODER
from rumorscope.features.languages import languages_of
from rumorscope.services import Workspace
from rumorscope.services.claims.arrivals import arrivals_of
from rumorscope.services.claims.linking import link_claims
from rumorscope.services.claims.neighbours import Search
from rumorscope.services.ingest.loading import load_records
from rumorscope.store.sql import tables
from rumorscope.store.sql.caches import cached_vectors
from training.matching import corpora
from training.signals.cache import cached_encode

THRESHOLDS = SAME_STORY + np.arange(-0.08, 0.081, 0.01)
LEAST_PRECISION = 0.66  # asked of the other events, with a little to spare
LARGEST, SHOWN = 10, 8
TWITTER_EPOCH = 1_288_834_974_657  # milliseconds; a tweet's id counts from it


def rows(data: Path) -> Iterator[tuple[str, float, float]]:
    yield from _pheme(data / "pheme_stories/posts.csv")
    yield from _mide22(data / "mide22/EN/mide22_en_misinfo_tweets.tsv")
    yield from _translations("held_out")


def _pheme(file: Path) -> Iterator[tuple[str, float, float]]:
    truth = pl.read_csv(file, infer_schema=False).select(news_id="id", truth="story")
    with joined(rumorscope.read(file).news) as workspace:
        shipped, arrivals = members(workspace).join(truth, "news_id"), arrivals_in(workspace)
    event = pl.col("truth").str.split(":").list.first()
    runs = [b_cubed(grouped(arrivals, least).join(truth, "news_id")) for least in THRESHOLDS]

    def merit(run: pl.DataFrame, left_out: str) -> tuple[float, float]:
        f1, precision = scores(run.filter(event != left_out))
        return min(precision, LEAST_PRECISION), f1

    events = truth.select(event).to_series().unique()
    held_out = pl.concat(
        max(runs, key=partial(merit, left_out=name)).filter(event == name) for name in events
    )
    for name, posts in (("threshold from other events", held_out), ("as shipped", b_cubed(shipped))):
        f1, precision = scores(posts)
        yield f"Same story, {name}: B-cubed F1", f1, 0.6
        yield f"Same story, {name}: precision", precision, 0.65


def _mide22(file: Path) -> Iterator[tuple[str, float, float]]:
    """A decision on a story covers its posts that deny nothing. Stories with most false posts come first."""
    tweets = pl.read_csv(file, separator="\t").drop_nulls(["label", "text"]).unique("tweet_id", keep="first")
    time = pl.from_epoch(pl.col("tweet_id") // 2**22 + TWITTER_EPOCH, "ms").dt.replace_time_zone("UTC")
    tweets = tweets.with_columns(id=pl.col("tweet_id").cast(pl.String), time=time)
    with joined(tweets["id", "time", "text"]) as workspace:
        posts = members(workspace).join(tweets["id", "label"], left_on="news_id", right_on="id")
    half = -(-posts.filter(label="False").height // 2)
    counts = (pl.col("label").eq(label).sum().alias(label) for label in ("False", "True"))
    stories = posts.filter(~pl.col("denies")).group_by("story").agg(*counts, posts=pl.len())
    decided = stories.sort(-pl.col("False").cast(int), "story").filter(
        pl.col("False").cum_sum() - pl.col("False") < half
    )
    covered = decided.sum().row(0, named=True)
    yield "MiDe22: decisions that cover half of the false posts, by post", half, np.nan
    yield "MiDe22: the same by story", decided.height, np.nan
    yield (
        "MiDe22: % of the covered posts that are not false",
        100 - 100 * covered["False"] / covered["posts"],
        np.nan,
    )
    yield (
        "MiDe22: % of the covered posts that correct the claim",
        100 * covered["True"] / covered["posts"],
        np.nan,
    )
    for label, kind in (("True", "corrections"), ("False", "false posts")):
        denies = posts.filter(pl.col("story").is_in(decided["story"].implode()), label=label)["denies"]
        yield (
            f"MiDe22: % of the {kind} in those stories that are set apart as denials",
            100 * denies.to_numpy().mean(),
            np.nan,
        )


def _translations(name: str) -> Iterator[tuple[str, float, float]]:
    """Model-written claims, and then posts about them days apart, so that time ties nothing."""
    examples = corpora.written(name)
    texts = list(dict.fromkeys([*(one.claim.text for one in examples), *(one.post for one in examples)]))
    news = pl.DataFrame({"text": texts}).with_row_index("id")
    time = pl.from_epoch(10**9 + pl.col("id").cast(int) * 5 * 86_400).dt.replace_time_zone("UTC")
    with joined(news.with_columns(pl.col("id").cast(pl.String), time=time)) as workspace:
        story = {texts[int(row["news_id"])]: row["story"] for row in members(workspace).to_dicts()}
    outcomes = defaultdict(list)
    for one in examples:
        is_translated = languages_of(one.claim.text)[0] not in languages_of(one.post)
        kind = f"{one.stance}, in {'another' if is_translated else 'its'} language"
        outcomes[one.stance if one.stance == "other" else kind].append(
            story[one.post] == story[one.claim.text]
        )
    for kind, joins in sorted(outcomes.items()):
        yield (
            f"Written: % of {len(joins)} posts that join the claim's story: {kind}",
            100 * np.mean(joins),
            np.nan,
        )


@contextmanager
def joined(news: pl.DataFrame) -> Iterator[Workspace]:
    """A scratch workspace with these posts in their stories. Embeddings come from the benchmarks' cache."""
    posts = conform(
        news.select(pl.selectors.by_name("id", "time", "title", "text", require_all=False)), POSTS
    )
    with TemporaryDirectory() as home, embedded_workspace(home) as workspace:
        load_records(workspace, [Records(posts).checked()])
        texts = posts.select(claim_text()).to_series().to_list()
        cached_vectors(
            workspace.sql, TEXT_ENCODER, partial(cached_encode, TEXT_ENCODER), texts, lambda done: None
        )
        link_claims(workspace, encode=True)
        yield workspace


def members(workspace: Workspace) -> pl.DataFrame:
    posts, claims = tables.story_posts, tables.claims
    query = posts.select().add_columns(claims.c.text).join(claims, tables.same_cascade(posts, claims))
    return pl.DataFrame(workspace.sql.rows(query.order_by(claims.c.id)))


def arrivals_in(workspace: Workspace) -> list[Arrival]:
    """Without ties by translation, since the head that finds those learnt from PHEME's stories."""
    claims = workspace.sql.rows(tables.claims.select().order_by("id"))
    with workspace.sql.transaction() as connection:
        search = Search(workspace, connection)
        return arrivals_of(search, claims, search.neighbours(claims), {}, None)


def grouped(arrivals: list[Arrival], least: float) -> pl.DataFrame:
    stories = Stories(least=least)
    for arrival in arrivals:
        stories.take(arrival)
    places = [(post[1], stories.story_of(post)) for post in stories.places]
    return pl.DataFrame(places, ["news_id", "story"], orient="row")


def b_cubed(posts: pl.DataFrame) -> pl.DataFrame:
    both = pl.len().over("story", "truth")
    return posts.with_columns(precision=both / pl.len().over("story"), recall=both / pl.len().over("truth"))


def scores(posts: pl.DataFrame) -> tuple[float, float]:
    """F1 and precision."""
    precision, recall = posts["precision", "recall"].mean().row(0)
    return 2 * precision * recall / (precision + recall), precision


def print_largest(posts: pl.DataFrame) -> None:
    print(f"{posts.height:,} posts in {posts['story'].n_unique():,} stories")
    for story in sorted(posts.partition_by("story"), key=len, reverse=True)[:LARGEST]:
        print(f"\n{story.height} posts")
        for post in story.gather_every(-(-story.height // SHOWN)).to_dicts():
            print(" ", "denies:" if post["denies"] else "-", post["text"][:130])


if __name__ == "__main__":
    with joined(rumorscope.read(sys.argv[1]).news) as scratch:
        print_largest(members(scratch))
