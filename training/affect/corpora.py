"""The four affect corpora, as frames of `split`, `text` (own words) and `labels` (a list of our words)."""

import html
import json
import re
from pathlib import Path

import polars as pl

from rumorscope.affect import own_words

_SMP_LABELS = {"angry": "anger", "happy": "joy", "sad": "sadness", "neural": "neutral"}
_SMP_FILES = {
    "usual": {
        "train": "derived/usual_train.json",
        "dev": "usual_eval_labeled.txt",
        "test": "usual_test_labeled.txt",
    },
    "virus": {"train": "virus_train.txt", "dev": "virus_eval_labeled.txt", "test": "virus_test_labeled.txt"},
}
Row = tuple[str, str, list[str]]


def read_corpora(data: Path) -> dict[str, pl.DataFrame]:
    """Read every corpus.

    A text in several splits, in any corpora, stays only in the last of train, dev, test.
    """
    frames = {
        "goemotions": _frame(_goemotions(data / "goemotions")),
        "smp_usual": _frame(_smp(data / "smp2020_ewect", "usual")),
        "smp_virus": _frame(_smp(data / "smp2020_ewect", "virus")),
        "semeval": _frame(_semeval(data / "semeval2017_task4a")),
        "rumoureval": read_rumoureval(data / "rumoureval2019" / "rumoureval2019"),
    }
    frame = pl.concat(
        [part.with_columns(corpus=pl.lit(name)) for name, part in frames.items()], how="diagonal"
    )
    plain = pl.col("text").str.to_lowercase().str.replace_all(r"\s", "")
    rank = pl.col("split").replace_strict({"train": 0, "dev": 1, "test": 2})
    frame = frame.filter(rank == rank.max().over(plain))
    return {name: frame.filter(corpus=name) for name in frames}


def _frame(rows: list[Row]) -> pl.DataFrame:
    frame = pl.DataFrame(rows, schema=["split", "text", "labels"], orient="row")
    return frame.with_columns(own_words(pl.col("text")))


def _lines(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text("utf-8").split("\n") if line.strip()]


def _goemotions(folder: Path) -> list[Row]:
    names = (folder / "emotions.txt").read_text().split()
    groups = json.loads((folder / "ekman_mapping.json").read_text())
    ekman = {name: group for group, members in groups.items() for name in members} | {"neutral": "neutral"}
    return [
        (split, text, sorted({ekman[names[int(number)]] for number in numbers.split(",")}))
        for split in ("train", "dev", "test")
        for text, numbers, _ in _lines(folder / f"{split}.tsv")
    ]


def _smp(folder: Path, part: str) -> list[Row]:
    # A label covers the quoted posts too, so the chain's words stay and only its names go.
    return [
        (
            split,
            re.sub(r"//@[^:：\s]*[:：]?", " ", str(row["content"])),
            [_SMP_LABELS.get(row["label"], row["label"])],
        )
        for split, name in _SMP_FILES[part].items()
        for row in json.loads((folder / name).read_text("utf-8"))
    ]


def _semeval(folder: Path) -> list[Row]:
    """Read SemEval. It has no dev set, so ours is the test set of 2016, which like 2017's has new topics."""
    files = dict.fromkeys(sorted(folder.glob("downloaded/*.tsv")), "train")
    files |= dict.fromkeys(folder.glob("downloaded/twitter-2016test-A.tsv"), "dev")
    files |= dict.fromkeys(folder.glob("gold/*.txt"), "test")
    return [
        (split, _unescape(text), ["mixed" if label == "neutral" else label])
        for path, split in files.items()
        for _, label, text, *_ in _lines(path)
    ]


def _unescape(tweet: str) -> str:
    tweet = tweet.strip().removeprefix('"').removesuffix('"').replace('""', '"').replace('\\"', '"')
    return html.unescape(tweet.replace("\\u2019", "'").replace("\\u002c", ","))


def read_rumoureval(folder: Path) -> pl.DataFrame:
    """Read RumourEval, with a `topic` to cross-validate by: a tweet's event, or a Reddit post's thread."""
    posts = {
        path.stem: path
        for kind in ("source-tweet", "replies")
        for path in sorted(folder.rglob(f"{kind}/*.json"))
    }
    keys = {"train": "train-key.json", "dev": "dev-key.json", "test": "final-eval-key.json"}
    labelled = [
        (split, posts[post], label)
        for split, name in keys.items()
        for post, label in json.loads(next(folder.rglob(name)).read_text())["subtaskaenglish"].items()
    ]
    topics = [path.parts[-3 if path.parts[-4].startswith("reddit") else -4] for _, path, _ in labelled]
    roots = [path.parent.name == "source-tweet" for _, path, _ in labelled]
    rows = [(split, _post_text(path), [label]) for split, path, label in labelled]
    return _frame(rows).with_columns(topic=pl.Series(topics), is_root=pl.Series(roots))


def _post_text(path: Path) -> str:
    post = json.loads(path.read_text("utf-8"))
    if "data" in post:  # Reddit: a comment, a listing that holds the submission, or a stub
        post = post["data"]
        if post.get("children") and isinstance(post["children"][0], dict):
            post = post["children"][0]["data"]
    return html.unescape(post.get("text") or post.get("body") or post.get("title") or "")
