"""RumourEval 2019 (Gorrell et al.): Twitter and Reddit threads, with stance and veracity in key files."""

from collections.abc import Iterator
from pathlib import Path

from rumorscope.corpus.records import NOT_A_POST, Records
from rumorscope.readers.documents import read_json
from rumorscope.readers.files import batched_rows, reading, visible
from rumorscope.readers.grids import dumped
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.platforms import reddit, x_v1
from rumorscope.readers.rows import Row, frame_of, records_of
from rumorscope.readers.times import Times

KEYS = "*-key.json"
KEYS_ABOVE = 2  # the test key lies beside the folder, or archive, that holds the test data
STANCE_NOTE = "The key files' stances stand in for the affect model's."


def parts(path: Path) -> list[Path]:
    """Return the thread folders and keys of the training or test data.

    The folder above has only the test key.
    """
    if _threads(path):
        return [*visible(path, "twitter-en*"), *visible(path, "reddit-*"), *visible(path, KEYS)]
    return visible(path, "final-eval-key.json")


def _threads(path: Path) -> list[Path]:
    found = visible(path, "twitter-en*/*/*/source-tweet") + visible(path, "reddit-*/*/source-tweet")
    return [source.parent for source in found]


def read(path: Path, options: ReadOptions) -> Iterator[Records]:
    stances: dict[str, str] = {}
    labels: dict[str, str] = {}
    for folder in (path, *path.absolute().parents[:KEYS_ABOVE]):
        for file in visible(folder, KEYS if folder == path else "final-eval-key.json"):
            with reading(file, "a RumourEval key"):
                key = read_json(file)
                stances |= key["subtaskaenglish"]
                labels |= key["subtaskbenglish"]
    threads = _threads(path)
    notes = [STANCE_NOTE] if stances else []
    if unlabelled := sum(thread.name not in labels for thread in threads):
        notes.append(f"{unlabelled} threads are in no key file, so they have no label.")
    for rows in batched_rows(_thread(thread, labels.get(thread.name), stances) for thread in threads):
        yield records_of(frame_of(rows), Times(str(path), options), "rumoureval", "twitter", tuple(notes))


def _thread(folder: Path, label: str | None, stances: dict[str, str]) -> list[Row]:
    on_reddit = folder.parent.name.startswith("reddit-")
    about = {"label": label, "event": None if on_reddit else folder.parent.name, "parent_id": None}
    roots = [_post(file, on_reddit) | about for file in visible(folder / "source-tweet", "*.json")]
    replies = [
        _post(file, on_reddit) | {"kind": "reply", "stance": stances.get(file.stem)}
        for file in visible(folder / "replies", "*.json")
    ]
    return [row | {"news_id": folder.name} for row in roots + replies]


def _post(file: Path, on_reddit: bool) -> Row:
    with reading(file, "a RumourEval post"):
        item = read_json(file)
        if not on_reddit:
            return x_v1.post(item) | {"file": str(file)}
        data = item["data"]["children"][0]["data"] if item["kind"] == "Listing" else item["data"]
        if "created_utc" not in data:
            return {"problem": NOT_A_POST, "raw": dumped(item), "file": str(file)}
        row = reddit.post(data)
        # One data set has one platform, so a Reddit name must not pass for a Twitter account.
        return row | {"user_id": row["user_id"] and f"reddit:{row['user_id']}", "file": str(file)}
