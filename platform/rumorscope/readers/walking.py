"""Walking folders and archives for files to read. Skipped files are reported."""

import mimetypes
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from rumorscope.corpus.records import Records, Source
from rumorscope.errors import InputError
from rumorscope.readers import archives, limits, research
from rumorscope.readers.files import Unrecognised, reading, visible
from rumorscope.readers.formats import allowed, named, read_file
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.streams import container

PROSE = ("readme", "license", "licence", "copying", "citation")
# Neither tables nor JSON, though one of their lines may look like a header.
OTHER_SUFFIXES = {
    ".md",
    ".html",
    ".htm",
    ".css",
    ".js",
    ".py",
    ".r",
    ".sh",
    ".ipynb",
    ".pdf",
    ".docx",
    ".pptx",
}


def walk(path: Path, options: ReadOptions, depth: int = 0, above: tuple[Path, ...] = ()) -> Iterator[Records]:
    """Read a file, folder or archive.

    `depth` counts the enclosing archives; `above` has the enclosing folders.
    """
    with reading(path, "a file that can be read"):
        if path.is_dir():
            if (real := path.resolve()) not in above:
                yield from _folder(path, options, depth, (*above, real))
            return
        if not path.is_file():
            raise Unrecognised(f"{path}: {'not a plain file' if path.exists() else 'no such file or folder'}")
        kind = container(path)
        if kind == "zip" and archives.is_workbook(path):
            kind = "workbook"
        if kind in ("zip", "tar"):
            yield from _archive(path, kind, options, depth)
        else:
            yield from (_with_file(records, path) for records in read_file(path, kind, options))


def _with_file(records: Records, path: Path) -> Records:
    source = records.source
    if source.file == Source.file:
        source = replace(source, file=str(path))
    file = pl.coalesce("file", pl.lit(source.file)) if "file" in records.posts else pl.lit(source.file)
    posts = records.posts.with_columns(file=file) if records.posts.width else records.posts
    return replace(records, posts=posts, source=source)


def _skipped(path: Path, cause: str) -> Records:
    return Records(pl.DataFrame(), source=Source(str(path), skipped=cause.removeprefix(f"{path}: ")))


def _folder(path: Path, options: ReadOptions, depth: int, above: tuple[Path, ...]) -> Iterator[Records]:
    taken: list[Path] = []
    for name, reader in allowed(research.FOLDERS, options).items():
        if taken := reader.parts(path):
            yield from (_with_file(named(records, name), path) for records in reader.read(path, options))
            break
    for child in visible(path):
        if child in taken or (child.is_file() and _holds_no_posts(child)):
            continue
        try:
            if child.suffix.lower() in OTHER_SUFFIXES and child.is_file():
                raise Unrecognised("not a kind of file that is read")
            yield from walk(child, options, depth, above)
        except Unrecognised as error:
            yield _skipped(child, str(error))


def _holds_no_posts(file: Path) -> bool:
    media = mimetypes.guess_type(file.name)[0] or ""
    return file.stem.lower() in PROSE or media.startswith(("image/", "audio/", "video/", "font/"))


def _archive(path: Path, kind: str, options: ReadOptions, depth: int) -> Iterator[Records]:
    if depth >= limits.DEEPEST_ARCHIVE:
        raise InputError(f"{path}: archives are nested more than {limits.DEEPEST_ARCHIVE} deep, the limit")
    with TemporaryDirectory(prefix="rumorscope-") as scratch:
        # Some research sets take a name from their folder.
        folder = Path(scratch) / (path.name.partition(".")[0] or "archive")
        folder.mkdir()
        unpacked, shown = str(folder), str(path)
        for link in archives.unpack(path, kind, folder):
            yield _skipped(path / link.lstrip("/"), "a link or a device, not a plain file")
        try:
            for records in walk(folder, options, depth + 1):
                posts, source = records.posts, records.source
                if posts.width:
                    posts = posts.with_columns(file=pl.lit(shown) + pl.col("file").str.strip_prefix(unpacked))
                source = replace(source, file=source.file.replace(unpacked, shown))
                yield replace(records, posts=posts, source=source)
        except InputError as error:
            raise InputError(str(error).replace(unpacked, shown)) from None
