"""Unpacking zip and tar archives, within the limits and within one folder."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from rumorscope.errors import InputError
from rumorscope.readers import limits
from rumorscope.readers.streams import check_expansion, open_bytes, open_seekable

WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# A RuntimeError is a password or an unknown compression method.
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError)

Member = tuple[str, int, IO[bytes] | None]  # name, size, and content unless it is a link or a device


def is_workbook(path: Path) -> bool:
    """Whether a zip file is a spreadsheet. Any zip that expands past the limit is refused."""
    try:
        with open_seekable(path) as file, zipfile.ZipFile(file) as archive:
            check_expansion(path, sum(member.file_size for member in archive.infolist()), path.stat().st_size)
            return bool(WORKBOOK_PARTS.intersection(archive.namelist()))
    except DAMAGE as error:
        raise InputError(f"{path}: damaged or cut short ({error})") from None


def unpack(path: Path, kind: str, folder: Path) -> list[str]:
    """Extract the plain files into `folder`. Return the names of the links and devices that were skipped."""
    links, expanded, compressed = [], 0, path.stat().st_size
    try:
        for number, (name, size, content) in enumerate(_zip(path) if kind == "zip" else _tar(path), 1):
            expanded += size
            check_expansion(path, expanded, compressed)
            if number > limits.MOST_MEMBERS:
                raise InputError(f"{path}: more than {limits.MOST_MEMBERS:,} members, which is the limit")
            inside = PurePosixPath(name.replace("\\", "/").lstrip("/"))
            target = folder.joinpath(*inside.parts)
            if ".." in inside.parts or not target.is_relative_to(folder):
                raise InputError(f"{path}: the member {name!r} points outside the archive")
            if content is None:
                links.append(name)
                continue
            if target.exists():
                raise InputError(f"{path}: two members are named {name!r}")
            target.parent.mkdir(parents=True, exist_ok=True)
            with content, target.open("wb") as file:
                shutil.copyfileobj(content, file)
    except DAMAGE as error:
        raise InputError(f"{path}: damaged, cut short or locked ({error})") from None
    return links


def _zip(path: Path) -> Iterator[Member]:
    with open_seekable(path) as file, zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if not member.filename.endswith(("/", "\\")):
                yield member.filename, member.file_size, archive.open(member.filename)


def _tar(path: Path) -> Iterator[Member]:
    with open_bytes(path) as file, tarfile.open(fileobj=file, mode="r|") as archive:
        for member in archive:
            if not member.isdir():
                yield member.name, member.size, archive.extractfile(member) if member.isfile() else None
        # tarfile takes a header that is cut short or damaged for the end.
        if not (rest := archive.fileobj.read(1 << 20)) or rest.strip(b"\0"):
            raise tarfile.ReadError("no end mark")
