"""Posts to learn from, as frames of `text` (as the product reads it), `label` and `source`."""

import html
import json
from functools import cache
from pathlib import Path

import polars as pl

from rumorscope.analysis.sketches import claim_text

CLAIM_LANGUAGES = ("english", "dutch", "turkish", "arabic", "bulgarian")
NEWS_SUBREDDITS = ("nottheonion", "upliftingnews", "neutralnews", "usnews", "usanews")
SNAPSHOT_SUBREDDITS = ("mildlyinteresting", "pareidolia", "confusing_perspective", "pic")


def checkthat_claims(data: Path, language: str, part: str) -> pl.DataFrame:
    """Tweets that people labelled as checkable claims, or not."""
    path = data / "checkthat" / "2022_claim" / f"CT22_{language}_1B_claim_{part}.tsv"
    rows = pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)
    return posts(rows["tweet_text"], rows["class_label"] == "1", f"checkthat-{language}")


def checkworthy(data: Path, part: str) -> pl.DataFrame:
    """Tweets that people labelled as worth checking, or not."""
    rows = pl.read_csv(data / "checkthat" / "2023_checkworthy" / f"{part}.csv", infer_schema=False)
    return posts(rows["tweet_text"], rows["class_label"] == "Yes", "checkworthy")


@cache
def false_or_not(data: Path) -> pl.DataFrame:
    """The roots of the nine sources, labelled true where the post was found false."""
    tables = {
        path.stem: pl.read_ndjson(path, infer_schema_length=None).filter(pl.col("label").is_not_null())
        for path in sorted((data / "false_or_not").glob("*.jsonl"))
    }
    return pl.concat(posts(rows["text"], rows["label"] == "false", name) for name, rows in tables.items())


def hoaxes_and_news(data: Path) -> pl.DataFrame:
    """More sources for wording: titles of false and true articles, and checked claims beside headlines."""
    titles = [
        posts(pl.read_csv(data / "isot_sample" / f"{kind}_sample.csv")["title"], kind == "fake", "isot")
        for kind in ("fake", "true")
    ]
    claims = weak_claims(data).filter(
        pl.col("source").is_in(["checkthat-snopes", "checkthat-checked", "headlines"])
    )
    checked = claims.with_columns(label=pl.col("source") != "headlines", source=pl.lit("checkthat-hoaxes"))
    return pl.concat([*titles, checked])


@cache
def weak_claims(data: Path) -> pl.DataFrame:
    """Samples of corpora that are mostly claims or mostly chatter, labelled by where they come from."""
    snopes = pl.read_ndjson(data / "checkthat" / "2022_retrieval" / "vclaims.jsonl")["vclaim"]
    queries = data / "checkthat" / "2022_retrieval" / "CT2022-Task2A-EN-Train-Dev_Queries.tsv"
    checked = pl.read_csv(queries, separator="\t", quote_char=None, infer_schema=False).to_series(1)
    reddit = pl.read_csv(data / "fakeddit" / "posts_Hakurem" / "multimodal_train.tsv", separator="\t")
    comments = pl.read_csv(data / "goemotions" / "train.tsv", separator="\t", has_header=False)
    weibo = pl.read_json(data / "smp2020_ewect" / "derived" / "usual_train.json")
    ced = data / "ced" / "CED_Dataset"
    rumours = [
        json.loads((ced / "original-microblog" / path.name).read_bytes())["text"]
        for path in sorted((ced / "rumor-repost").glob("*.json"))
    ]
    samples = [
        (snopes, True, "checkthat-snopes", 2500),
        (checked.str.replace(r"—[^—]*\(@\w+\).*$", ""), True, "checkthat-checked", 500),
        (reddit.filter(pl.col("subreddit").is_in(NEWS_SUBREDDITS))["title"], True, "headlines", 1300),
        (pl.read_csv(data / "pheme_stories" / "posts.csv")["text"], True, "pheme9", 700),
        (pl.Series(rumours), True, "weibo-rumours", 400),
        (reddit.filter(pl.col("subreddit").is_in(SNAPSHOT_SUBREDDITS))["title"], False, "snapshots", 700),
        (comments.filter(pl.nth(1) != "27").to_series(), False, "goemotions", 2500),  # 27 is neutral
        (weibo.filter(pl.col("label").is_in(["happy", "sad"]))["content"], False, "weibo-moods", 900),
        (_personal_tweets(data), False, "semeval", 1000),
    ]
    return pl.concat(
        posts(texts.drop_nulls().unique().sort().shuffle(seed=0).head(count), label, source)
        for texts, label, source, count in samples
    )


def _personal_tweets(data: Path) -> pl.Series:
    """Tweets with a sentiment, in the first person."""
    lines = pl.read_lines(data / "semeval2017_task4a" / "downloaded" / "twitter-2016test-A.tsv").to_series()
    tweets = lines.str.extract(r"^\d+\t(?:positive|negative)\t([^\t]*)").str.strip_chars('"')
    return tweets.filter(tweets.str.contains(r"\b(?:I|[Mm]y)\b"))


def posts(texts: pl.Series, label: pl.Series | bool, source: str) -> pl.DataFrame:
    rows = pl.DataFrame({"text": [html.unescape(text or "") for text in texts]})
    rows = rows.with_columns(title=pl.lit(None, pl.String), label=label)
    return rows.select(text=claim_text(), label="label", source=pl.lit(source))


def family(source: pl.Expr) -> pl.Expr:
    """A source's name up to its hyphen."""
    return source.str.split("-").list.first()
