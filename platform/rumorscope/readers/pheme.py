"""PHEME (Zubiaga et al.), in its five- and nine-event releases: `EVENT/LABEL/THREAD/reactions/*.json`."""

import html
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from rumorscope.corpus import Records
from rumorscope.readers.files import batched_rows, read_json, reading, visible
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.times import X_FORMAT

LABEL_FOLDERS = {"rumours": "rumour", "non-rumours": "non-rumour"}


def recognises(path: Path) -> bool:
    """One event's folder."""
    return any(any((path / folder).glob("*/source-tweet*")) for folder in LABEL_FOLDERS)


def read(path: Path, options: ReadOptions) -> Iterator[Records]:
    event = path.resolve().name.removesuffix("-all-rnr-threads")
    threads = (
        _thread(thread, label, event, veracity=options.format == "pheme-veracity")
        for folder, label in LABEL_FOLDERS.items()
        for thread in visible(path / folder, "*/")
    )
    for rows in batched_rows(threads):
        with reading(path, "PHEME threads"):
            tweets = pl.DataFrame(rows, infer_schema_length=None)
            posts = tweets.with_columns(time=_time("stated_time"))
            users = tweets.with_columns(id="user_id", created=_time("created"))
            dataset = "pheme-veracity" if options.format == "pheme-veracity" else "pheme"
            yield Records(posts, users, dataset, "twitter").checked()


def _time(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).str.to_datetime(X_FORMAT, time_zone="UTC", strict=False)


def _thread(folder: Path, label: str, event: str, veracity: bool) -> list[dict[str, Any]]:
    """Rumour and veracity labels answer different questions, so a load takes one or the other."""
    if veracity:
        if label != "rumour":
            return []
        label = _veracity(folder / "annotation.json")
    roots = [
        _tweet(file, folder.name) | {"parent_id": None, "label": label, "event": event}
        for file in visible(folder, "source-tweet*/*.json")
    ]
    return roots + [_tweet(file, folder.name) for file in visible(folder / "reactions", "*.json")]


def _veracity(file: Path) -> str:
    with reading(file, "a PHEME annotation"):
        annotation = read_json(file)
        if str(annotation.get("misinformation")) == "1":
            return "false"
        return "true" if str(annotation.get("true")) == "1" else "unverified"


def _tweet(file: Path, news_id: str) -> dict[str, Any]:
    with reading(file, "a tweet"):
        tweet = read_json(file)
        user, parent = tweet["user"], tweet.get("in_reply_to_status_id")
        return {
            "id": str(tweet["id"]),
            "parent_id": parent and str(parent),
            "news_id": news_id,
            "user_id": str(user["id"]),
            "stated_time": tweet["created_at"],
            "kind": "reply",
            "text": html.unescape(tweet["text"]),
            "file": str(file),
            "name": user.get("screen_name"),
            "followers": user.get("followers_count"),
            "following": user.get("friends_count"),
            "posts": user.get("statuses_count"),
            "verified": user.get("verified"),
            "created": user.get("created_at"),
        }
