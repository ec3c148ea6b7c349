"""CED (Song et al. 2018): Weibo posts in `original-microblog/`, and their reposts in one folder per label."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl

from rumorscope.corpus import Records
from rumorscope.readers.documents import read_json
from rumorscope.readers.files import batched_rows, reading, visible
from rumorscope.readers.grids import as_text
from rumorscope.readers.limits import BATCH_ROWS
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.platforms.common import counts
from rumorscope.readers.rows import Row, frame_of, records_of
from rumorscope.readers.times import Times

ROOTS = "original-microblog"
LABEL_FOLDERS = {"rumor": "rumor-repost", "non-rumor": "non-rumor-repost"}
REPOST_FIELDS = {"id": "mid", "parent_id": "parent", "user_id": "uid", "stated_time": "date", "text": "text"}


def parts(path: Path) -> list[Path]:
    return [path / name for name in (ROOTS, *LABEL_FOLDERS.values())] if (path / ROOTS).is_dir() else []


def read(path: Path, options: ReadOptions) -> Iterator[Records]:
    repost_files = {
        file: label for label, folder in LABEL_FOLDERS.items() for file in visible(path / folder, "*.json")
    }
    labels = {file.name: label for file, label in repost_files.items()}
    roots = visible(path / ROOTS, "*.json")
    for rows in batched_rows([_root(file, labels.get(file.name))] for file in roots):
        yield records_of(frame_of(rows), Times(str(path), options), "ced", "weibo")
    # Where the post's file is absent, its reposts carry the label.
    rootless = {
        str(file): repost_files[file] for file in repost_files if not (path / ROOTS / file.name).exists()
    }
    for columns in _batched_columns(repost_files):
        reposts = pl.DataFrame({name: as_text(values) for name, values in columns.items()})
        if rootless:
            reposts = reposts.with_columns(label=pl.col("file").replace_strict(rootless, default=None))
        yield Records(_with_times(reposts), dataset="ced", platform="weibo")


def _id_and_author(file: Path) -> tuple[str, str]:
    """Parse a file name, `INDEX_ID_AUTHOR.json`. The index gives the label away and is dropped."""
    _, news_id, author = file.stem.split("_", 2)
    return news_id, author


def _root(file: Path, label: str | None) -> Row:
    with reading(file, "a CED post named INDEX_ID_AUTHOR.json"):
        news_id, author = _id_and_author(file)
        post = read_json(file)
        profile = post["user"] if isinstance(post["user"], dict) else {}
        return {
            "id": news_id,
            "user_id": author,
            "time": post["time"],
            "text": post["text"],
            "label": label,
            **counts(post.get("reposts"), post.get("comments"), post.get("likes")),
            "file": str(file),
            "followers": profile.get("followers"),
            "following": profile.get("friends"),
            "posts": profile.get("messages"),
            "verified": profile.get("verified"),
            "verified_type": profile.get("verified_type"),
            "created": profile.get("time"),
        }


def _batched_columns(files: Iterable[Path]) -> Iterator[dict[str, list[Any]]]:
    columns: dict[str, list[Any]] = defaultdict(list)
    for file in files:
        with reading(file, "a list of CED reposts named INDEX_ID_AUTHOR.json"):
            reposts = read_json(file)
            for ours, theirs in REPOST_FIELDS.items():
                columns[ours] += map(itemgetter(theirs), reposts)
            columns["news_id"] += [_id_and_author(file)[0]] * len(reposts)
            columns["file"] += [str(file)] * len(reposts)
        if len(columns["id"]) >= BATCH_ROWS:
            yield columns
            columns = defaultdict(list)
    if columns:
        yield columns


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
