"""PHEME (Zubiaga et al.), in its five- and nine-event releases: `EVENT/LABEL/THREAD/reactions/*.json`."""

from collections.abc import Iterator
from pathlib import Path

from rumorscope.corpus import Records
from rumorscope.readers.documents import read_json
from rumorscope.readers.files import batched_rows, reading, visible
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.platforms import x_v1
from rumorscope.readers.rows import Row, frame_of, records_of
from rumorscope.readers.times import Times

LABEL_FOLDERS = {"rumours": "rumour", "non-rumours": "non-rumour"}


def parts(path: Path) -> list[Path]:
    """Return the label folders, if `path` is the folder of one event."""
    folders = [path / name for name in LABEL_FOLDERS]
    return folders if any(any(folder.glob("*/source-tweet*")) for folder in folders) else []


def read(path: Path, options: ReadOptions) -> Iterator[Records]:
    """Read one event, with either rumour or veracity labels, since they answer different questions."""
    event = path.resolve().name.removesuffix("-all-rnr-threads")
    if options.format == "pheme-veracity":
        dataset, notes = "pheme-veracity", ["Non-rumours have no veracity, and were left out."]
        labels = {thread: _veracity(thread / "annotation.json") for thread in visible(path / "rumours", "*/")}
    else:
        dataset, notes = "pheme", []
        labels = {
            thread: label for name, label in LABEL_FOLDERS.items() for thread in visible(path / name, "*/")
        }
    for rows in batched_rows(_thread(folder, label, event) for folder, label in labels.items()):
        yield records_of(frame_of(rows), Times(str(path), options), dataset, "twitter", tuple(notes))


def _thread(folder: Path, label: str, event: str) -> list[Row]:
    about = {"label": label, "event": event}
    roots = [
        _tweet(file, folder.name) | about | {"parent_id": None}
        for file in visible(folder, "source-tweet*/*.json")
    ]
    reactions = [_tweet(file, folder.name) for file in visible(folder / "reactions", "*.json")]
    return roots + reactions if roots else [row | about for row in reactions]


def _veracity(file: Path) -> str:
    with reading(file, "a PHEME annotation"):
        annotation = read_json(file)
        if str(annotation.get("misinformation")) == "1":
            return "false"
        return "true" if str(annotation.get("true")) == "1" else "unverified"


def _tweet(file: Path, news_id: str) -> Row:
    with reading(file, "a tweet"):
        return x_v1.post(read_json(file)) | {"news_id": news_id, "kind": "reply", "file": str(file)}
