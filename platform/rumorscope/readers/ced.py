"""CED (Song et al. 2018): Weibo posts in `original-microblog/`, with their reposts in a folder a label."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from rumorscope.corpus import Records
from rumorscope.readers.files import batched_rows, read_json, reading, visible
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.times import X_FORMAT, from_epoch

ROOTS = "original-microblog"
LABEL_FOLDERS = {"rumor": "rumor-repost", "non-rumor": "non-rumor-repost"}
REPOST_COLUMNS = ("id", "parent_id", "user_id", "stated_time", "text", "news_id", "file")


def recognises(path: Path) -> bool:
    return (path / ROOTS).is_dir()


def read(path: Path, options: ReadOptions) -> Iterator[Records]:
    repost_files = {
        file: label for label, folder in LABEL_FOLDERS.items() for file in visible(path / folder, "*.json")
    }
    labels = {file.name: label for file, label in repost_files.items()}
    for rows in batched_rows(
        [_root(file, labels.get(file.name))] for file in visible(path / ROOTS, "*.json")
    ):
        with reading(path / ROOTS, "CED posts"):
            yield _roots(rows)
    for rows in batched_rows(map(_reposts, repost_files)):
        with reading(path, "CED reposts"):
            reposts = pl.DataFrame(rows, dict.fromkeys(REPOST_COLUMNS, pl.String), orient="row")
        yield Records(_with_times(reposts), dataset="ced", platform="weibo")


def _id_and_author(file: Path) -> tuple[str, str]:
    """The name is `INDEX_ID_AUTHOR.json`. The index gives the label away and is dropped."""
    _, news_id, author = file.stem.split("_", 2)
    return news_id, author


def _root(file: Path, label: str | None) -> dict[str, Any]:
    with reading(file, "a CED post named INDEX_ID_AUTHOR.json"):
        news_id, author = _id_and_author(file)
        post = read_json(file)
        profile = post["user"] if isinstance(post["user"], dict) else {}
        return {
            "id": news_id,
            "user_id": author,
            "stated_time": str(post["time"]),
            "text": post["text"],
            "label": label,
            "file": str(file),
            "followers": profile.get("followers"),
            "following": profile.get("friends"),
            "posts": profile.get("messages"),
            "verified": profile.get("verified"),
            "verified_type": profile.get("verified_type"),
            "created": profile.get("time"),
        }


def _roots(rows: list[dict[str, Any]]) -> Records:
    roots = pl.DataFrame(rows, infer_schema_length=None)
    stated = pl.col("stated_time")
    time = pl.coalesce(from_epoch(stated), stated.str.to_datetime(X_FORMAT, time_zone="UTC", strict=False))
    users = roots.with_columns(id="user_id", created=from_epoch(pl.col("created")))
    return Records(roots.with_columns(time=time), users, "ced", "weibo").checked()


def _reposts(file: Path) -> list[tuple[Any, ...]]:
    with reading(file, "a list of CED reposts named INDEX_ID_AUTHOR.json"):
        news_id, name = _id_and_author(file)[0], str(file)
        return [
            (row["mid"], row["parent"], row["uid"], row["date"], row["text"], news_id, name)
            for row in read_json(file)
        ]


def _with_times(reposts: pl.DataFrame) -> pl.DataFrame:
    stated = pl.col("stated_time")
    full = stated.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False, cache=False)
    yearless = ("2000年" + pl.when(stated.str.contains("月")).then(stated)).str.to_datetime(
        "%Y年%m月%d日 %H:%M", strict=False
    )
    beijing_time = pl.coalesce(full, yearless)
    return reposts.with_columns(
        time=(beijing_time - pl.duration(hours=8)).dt.replace_time_zone("UTC"),
        yearless=yearless.is_not_null(),
        kind=pl.lit("repost"),
    )
