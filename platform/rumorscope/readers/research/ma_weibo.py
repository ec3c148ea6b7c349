"""Ma et al.'s Weibo set (2016): `Weibo/EVENT.json`, each a post and its reposts, beside a file of labels."""

import re
from collections.abc import Iterator
from pathlib import Path

from rumorscope.corpus import Records
from rumorscope.errors import InputError
from rumorscope.readers.documents import read_json
from rumorscope.readers.files import batched_rows, reading, visible
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.rows import Row, frame_of, records_of
from rumorscope.readers.times import Times

LABEL_FILES = "[Ww]eibo*.txt"
LABEL_LINE = re.compile(r"(?:eid:)?(\d+)\s+(?:label:)?([01])\b")
LABELS = {"1": "rumor", "0": "non-rumor"}


def parts(path: Path) -> list[Path]:
    labels = visible(path, LABEL_FILES)
    return [path / "Weibo", *labels] if labels and (path / "Weibo").is_dir() else []


def read(path: Path, options: ReadOptions) -> Iterator[Records]:
    labels = {event: label for file in visible(path, LABEL_FILES) for event, label in _labels(file)}
    files = visible(path / "Weibo", "*.json")
    absent = len(labels.keys() - {file.stem for file in files})
    notes = (f"{absent:,} labelled events have no file in Weibo/.",) if absent else ()
    for rows in batched_rows(_event(file, labels.get(file.stem)) for file in files):
        yield records_of(frame_of(rows), Times(str(path), options), "ma-weibo", "weibo", notes)


def _labels(file: Path) -> Iterator[tuple[str, str]]:
    with reading(file, "UTF-8 text"):
        lines = file.read_text("utf-8-sig").splitlines()
    for number, line in enumerate(lines, 1):
        if found := LABEL_LINE.match(line):
            yield found[1], LABELS[found[2]]
        elif line.strip():
            raise InputError(f"{file}, line {number}: expected an event's id and the label 0 or 1")


def _event(file: Path, label: str | None) -> list[Row]:
    """Read one event's posts.

    The root takes the event's id, which also prefixes the others, as events overlap.
    """
    with reading(file, "a list of Weibo posts"):
        posts, event, name = read_json(file), file.stem, str(file)
        root = next((post["mid"] for post in posts if not post["parent"]), None)

        def post_id(mid: str | None) -> str | None:
            return mid and (event if mid == root else f"{event}-{mid}")

        return [
            {
                "id": post_id(post["mid"]),
                "parent_id": post_id(post["parent"]),
                "news_id": event,
                "user_id": post["uid"],
                "time": post["t"],
                "kind": "repost",
                "text": post.get("original_text") or post["text"],
                "label": label if root in (None, post["mid"]) else None,
                "file": name,
                "name": post.get("screen_name"),
                "followers": post.get("followers_count"),
                "following": post.get("friends_count"),
                "posts": post.get("statuses_count"),
                "verified": post.get("verified"),
                "verified_type": post.get("verified_type"),
                "created": post.get("user_created_at"),
            }
            for post in posts
        ]
