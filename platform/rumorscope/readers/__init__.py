"""Files, folders and archives in, `Records` out. docs/formats.md describes each format."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from rumorscope.corpus import Corpus, Records, clean
from rumorscope.corpus.merging import distinct_posts, distinct_users
from rumorscope.corpus.records import POSTS, ROWS
from rumorscope.corpus.tables import stacked
from rumorscope.errors import InputError
from rumorscope.readers import limits
from rumorscope.readers.columns import ALIASES, key
from rumorscope.readers.formats import READERS
from rumorscope.readers.frames import FRAME, as_file
from rumorscope.readers.labels import place, relabelled
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.table import NO_TEXT
from rumorscope.readers.tally import Tally, describe
from rumorscope.readers.times import in_utc
from rumorscope.readers.walking import walk

__all__ = ["READERS", "ReadOptions", "ReadWarning", "read", "read_paths", "read_records", "read_whole"]


class ReadWarning(UserWarning):
    """`read` left out rows or files."""


def read(path: Any, **options: Any) -> Corpus:
    """Read a path, or a pandas or Polars frame, as clean cascades. The options are those of `ReadOptions`."""
    is_path = isinstance(path, str | PathLike)
    with nullcontext(Path(path)) if is_path else as_file(path) as file:
        corpus, tally = read_whole(file, ReadOptions(**options))
    for message in _omissions(tally):
        warnings.warn(message if is_path else message.replace(str(file), FRAME), ReadWarning, stacklevel=2)
    return corpus


def _omissions(tally: Tally) -> Iterator[str]:
    if tally.first_rejected:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in sorted(tally.rejected.items()))
        yield f"Rows were rejected: {reasons}. The first is {describe(tally.first_rejected)}"
    for file, cause in tally.skipped.items():
        yield f"Skipped {file}: {cause}"
    for source in tally.sources:
        if NO_TEXT in source.notes:
            yield f"{source.file}: {NO_TEXT}"


def read_whole(path: Path, options: ReadOptions) -> tuple[Corpus, Tally]:
    """The cascades, and what was left out."""
    tally, rows, batches = Tally(), [], []
    for records in read_records(path, options):
        rows.append(tally.add(records)[0])
        if not records.source.skipped:
            batches.append(records)
    tally.check_usable()
    if len(datasets := {batch.dataset or "default" for batch in batches}) > 1:
        raise InputError(
            f"{path} holds several data sets ({', '.join(sorted(datasets))}): read one at a time"
        )
    tally.check_labels(datasets.pop(), set())
    posts, refused = distinct_posts(stacked(rows, ROWS), POSTS.to_frame())
    tally.reject(refused)
    tally.check_share_rejected()
    users = distinct_users(pl.concat(batch.users for batch in batches))
    return clean(posts, users, batches[0].platform or "default")[0], tally


def read_records(path: Path, options: ReadOptions) -> Iterator[Records]:
    """Bounded, checked batches from a file, or from whatever a folder or an archive holds."""
    return read_paths([path], options)


def read_paths(paths: Iterable[Path], options: ReadOptions) -> Iterator[Records]:
    _check_options(options)
    unmet = {field: name for field, name in options.columns.items() if name}
    for path in paths:
        skipped, found = [], False
        for records in walk(path, options):
            source, records = records.source, records.checked()
            skipped += [f"{source.file}: {source.skipped}"] if source.skipped else []
            found = found or not source.skipped
            unmet = {
                one: name for one, name in unmet.items() if key(source.columns.get(one, "")) != key(name)
            }
            _check_lengths(records.posts)
            yield replace(records, posts=relabelled(records.posts, options.labels))
        if not found:
            raise InputError("\n".join([f"{path}: nothing here is in a known format", *skipped[:5]]))
    for field, name in unmet.items():
        raise InputError(f"--column {field}={name}: no table here has a column of that name")


def _check_options(options: ReadOptions) -> None:
    if options.format not in (None, *READERS):
        raise InputError(f"--format {options.format}: choose one of {', '.join(READERS)}")
    if unknown := [field for field in options.columns if field not in ALIASES]:
        raise InputError(f"--column {unknown[0]}=...: the fields are {', '.join(ALIASES)}")
    in_utc(pl.col("time"), options.timezone)
    try:
        "a".encode(options.encoding or "utf-8")
    except LookupError, ValueError:
        raise InputError(f"--encoding {options.encoding}: expected a name such as utf-8 or gb18030") from None


def _check_lengths(posts: pl.DataFrame) -> None:
    lengths = pl.col("title", "text", "url", "label", "event", "domain").str.len_bytes()
    if (long := posts.filter(pl.max_horizontal(lengths) > limits.LONGEST_TEXT)).height:
        raise InputError(
            f"{place(long.row(0, named=True))}: a field is over the limit of {limits.LONGEST_TEXT:,} bytes"
        )
