"""Twitter15 and Twitter16 (Ma, Gao and Wong 2017): `tree/ID.txt`, `label.txt` and `source_tweets.txt`."""

import html
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from rumorscope.corpus import Records
from rumorscope.errors import InputError
from rumorscope.readers.files import batched_rows, reading, visible
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.times import from_epoch, snowflake_seconds

_NODE = r"\['(?<{0}user>[^']*)', *'(?<{0}tweet>[^']*)', *'(?<{0}minutes>[^']*)'\]"
EDGE = f"^{_NODE.format('parent_')}->{_NODE.format('')}$"
LONE_ROOT = "['ROOT', 'ROOT', '0.0']->['', '{}', '0.0']"


def parts(path: Path) -> list[Path]:
    tree, labels = path / "tree", path / "label.txt"
    return [tree, labels, path / "source_tweets.txt"] if tree.is_dir() and labels.is_file() else []


def read(path: Path, options: ReadOptions) -> Iterator[Records]:
    labels = {news_id: label for label, news_id in _pairs(path / "label.txt", ":")}
    texts = {news_id: html.unescape(text) for news_id, text in _pairs(path / "source_tweets.txt", "\t")}
    name = path.resolve().name.lower()
    dataset = name if name in ("twitter15", "twitter16") else None
    trees = visible(path / "tree", "*.txt")
    treeless = sorted(labels.keys() - {tree.stem for tree in trees})
    lone_roots = (
        [(news_id, str(path / "label.txt"), None, LONE_ROOT.format(news_id))] for news_id in treeless
    )
    for rows in batched_rows(chain(map(_edges, trees), lone_roots)):
        schema = {"news_id": pl.String, "file": pl.String, "line": pl.Int64, "edge": pl.String}
        posts = _posts(pl.DataFrame(rows, schema, orient="row"))
        root_id = pl.when(pl.col("id") == pl.col("news_id")).then("id")
        posts = posts.with_columns(
            label=root_id.replace_strict(labels, default=None, return_dtype=pl.String),
            text=root_id.replace_strict(texts, default=None, return_dtype=pl.String),
        )
        yield Records(posts, dataset=dataset, platform="twitter")


def _lines(file: Path) -> list[tuple[int, str]]:
    with reading(file, "UTF-8 text"):
        lines = file.read_text("utf-8-sig").split("\n")
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def _pairs(file: Path, separator: str) -> Iterator[tuple[str, str]]:
    for number, line in _lines(file):
        left, _, right = line.partition(separator)
        if not (left.isdigit() or right.isdigit()):
            raise InputError(f"{file}, line {number}: expected a tweet's id on one side of {separator!r}")
        yield left, right


def _edges(file: Path) -> list[tuple[str, str, int, str]]:
    news_id, name = file.stem, str(file)
    return [(news_id, name, number, line) for number, line in _lines(file)]


def _posts(edges: pl.DataFrame) -> pl.DataFrame:
    """Make a post of each edge's child.

    Retweets reuse the root's tweet id, so a node's id is its whole triple.
    """

    def node(side: str) -> pl.Expr:
        return pl.concat_str("news_id", f"{side}user", f"{side}tweet", f"{side}minutes", separator="-")

    def post_id(side: str) -> pl.Expr:
        root = node("").filter(pl.col("parent_user") == "ROOT").first().over("news_id")
        return pl.when(node(side) == root).then("news_id").otherwise(node(side))

    edges = edges.with_columns(pl.col("edge").str.extract_groups(EDGE).struct.unnest())
    edges = edges.with_columns(id=post_id(""), parent_id=post_id("parent_"))
    is_root = pl.col("id") == pl.col("news_id")
    root_seconds = snowflake_seconds(pl.col("news_id"))
    delay = pl.when(is_root).then(0.0).otherwise(pl.col("minutes").cast(pl.Float64, strict=False) * 60)
    is_retweet = (pl.col("tweet") == pl.col("parent_tweet")) | (pl.col("tweet") == pl.col("news_id"))
    return edges.with_columns(
        parent_id=pl.when(~is_root).then("parent_id"),
        user_id="user",
        time=from_epoch(root_seconds + delay),
        stated_time="minutes",
        kind=pl.when(is_retweet).then(pl.lit("repost")).otherwise(pl.lit("reply")),
        raw=pl.when(pl.col("user").is_null()).then("edge"),
        problem=pl.when(pl.col("user").is_null()).then(pl.lit("not an edge")),
    )
