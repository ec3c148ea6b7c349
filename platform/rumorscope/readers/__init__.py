"""Files in, `Records` out. Each format is a module with `recognises(path)` and `read(path, options)`."""

from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import polars as pl

from rumorscope.corpus import Corpus, Records, clean
from rumorscope.corpus.records import POSTS, distinct_posts, distinct_users
from rumorscope.errors import InputError
from rumorscope.readers import ced, pheme, table, twitter_trees
from rumorscope.readers.files import visible
from rumorscope.readers.options import ReadOptions

__all__ = ["READERS", "ReadOptions", "read", "read_records"]

READERS: dict[str, ModuleType] = {
    "ced": ced,
    "pheme": pheme,
    "pheme-veracity": pheme,
    "twitter-trees": twitter_trees,
    "table": table,
}


def read_records(path: Path, options: ReadOptions) -> Iterator[Records]:
    """Bounded, checked batches from a file, or from whatever a folder holds."""
    if options.format not in (None, *READERS):
        raise InputError(f"--format {options.format}: choose one of {', '.join(READERS)}")
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    sources = list(_sources(path, [READERS[options.format]] if options.format else list(READERS.values())))
    if not sources:
        raise InputError(f"{path}: not in a known format ({', '.join(READERS)})")
    for reader, source in sources:
        for records in reader.read(source, options):
            yield records.checked()


def _sources(path: Path, readers: list[ModuleType]) -> Iterator[tuple[ModuleType, Path]]:
    if reader := next((reader for reader in readers if reader.recognises(path)), None):
        yield reader, path
    elif path.is_dir():
        for child in visible(path):
            yield from _sources(child, readers)


def read(path: str | Path, **options: Any) -> Corpus:
    """One data set as clean cascades, in memory. The options are those of `ReadOptions`."""
    batches = list(read_records(Path(path), ReadOptions(**options)))
    if not batches:
        raise InputError(f"{path}: no posts")
    if len(datasets := {batch.dataset or "default" for batch in batches}) > 1:
        raise InputError(
            f"{path} holds several data sets ({', '.join(sorted(datasets))}): read one at a time"
        )
    rows = pl.concat(batch.posts for batch in batches).filter(pl.col("problem").is_null())
    posts, _ = distinct_posts(rows, POSTS.to_frame())
    users = distinct_users(pl.concat(batch.users for batch in batches))
    return clean(posts, users, batches[0].platform or "default")[0]
