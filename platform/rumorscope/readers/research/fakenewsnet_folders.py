"""FakeNewsNet as its collector saves it: `SOURCE/LABEL/STORY/`, with the article, tweets and retweets."""

from collections.abc import Iterator
from pathlib import Path

from rumorscope.corpus import Records
from rumorscope.readers.documents import read_json
from rumorscope.readers.files import batched_rows, reading, visible
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.platforms import x_v1
from rumorscope.readers.rows import Row, frame_of, records_of
from rumorscope.readers.times import Times

LABELS = ("fake", "real")
CONTENT = "news content.json"


def parts(path: Path) -> list[Path]:
    folders = [path / label for label in LABELS]
    return folders if any(any(folder.glob(f"*/{CONTENT}")) for folder in folders) else []


def read(path: Path, options: ReadOptions) -> Iterator[Records]:
    stories = (_story(folder, label) for label in LABELS for folder in visible(path / label, "*/"))
    for rows in batched_rows(stories):
        yield records_of(frame_of(rows), Times(str(path), options), "fakenewsnet", "twitter")


def _story(folder: Path, label: str) -> list[Row]:
    """Read a story's article, tweets and retweets.

    Ids match the published tables, so that both loads merge.
    """
    story = folder.name
    rows: list[Row] = [{"id": story, "label": label, "file": str(folder)}]
    if (file := folder / CONTENT).exists():
        with reading(file, "a FakeNewsNet article"):
            article = read_json(file)
            rows[0] |= {"text": article.get("text"), "title": article.get("title"), "url": article.get("url")}
    for file in visible(folder / "tweets", "*.json") + visible(folder / "retweets", "*.json"):
        with reading(file, "a tweet, or a list of retweets"):
            item = read_json(file)
            is_share = file.parent.name == "tweets"
            rows += [
                row
                | {
                    "id": f"{story}-{row['id']}",
                    "parent_id": None if is_share else f"{story}-{file.stem}",
                    "news_id": story,
                    "kind": "repost",
                    "file": str(file),
                }
                for row in map(x_v1.post, [item] if is_share else item["retweets"])
            ]
    return rows
