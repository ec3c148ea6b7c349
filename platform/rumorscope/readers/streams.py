"""A file's bytes or text, whether or not it is compressed."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rumorscope.errors import InputError
from rumorscope.readers import limits

HEAD_BYTES = 1 << 20
SUSPECT_EXPANSION = 40  # of a short stretch, at which the whole file is measured before it is read on
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252")
SIGNATURES = {
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "tar": rb".{257}ustar(\x0000|  \x00)",
    "parquet": rb"PAR1\x15",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "pickle": rb"\x80[\x02-\x05]",
}


def _open_zstd(file: IO[bytes]) -> Any:
    # Pushshift's dumps need the largest window.
    return zstd.open(file, options={zstd.DecompressionParameter.window_log_max: 31})


DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _open_zstd,
}


def check_expansion(path: Path, expanded: int, compressed: int) -> None:
    if expanded > limits.FREE_EXPANSION + limits.EXPANSION * compressed:
        raise InputError(
            f"{path}: expands to more than {limits.EXPANSION} times its size, which is the limit. "
            "If you trust it, unpack it yourself."
        )


class _Expanding(io.RawIOBase):
    """A decompressor that stops at the limit, and whose errors name the file."""

    def __init__(
        self, path: Path, compressed: IO[bytes], expanded: io.BufferedIOBase, is_measuring: bool
    ) -> None:
        self.path, self.compressed, self.expanded = path, compressed, expanded
        self.is_measured = is_measuring

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self.expanded.readinto(buffer)
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            raise InputError(f"{self.path}: damaged or cut short ({error})") from None
        check_expansion(self.path, self.expanded.tell(), self.compressed.tell())
        sample = bytes(buffer[: min(size, 1 << 15)])
        if not self.is_measured and len(zlib.compress(sample, 1)) * SUSPECT_EXPANSION < len(sample):
            # Parsing up to the limit takes minutes, and decompressing up to it a moment.
            self.is_measured = True
            with open_bytes(self.path, is_measuring=True) as whole:
                while whole.read(HEAD_BYTES):
                    pass
        return size


@contextmanager
def open_bytes(path: Path, is_measuring: bool = False) -> Iterator[io.BufferedReader[Any]]:
    with io.BufferedReader(io.FileIO(path), HEAD_BYTES) as file:
        start = file.peek()
        if opener := next(
            (opener for magic, opener in DECOMPRESSORS.items() if re.match(magic, start)), None
        ):
            with opener(file) as expanded:
                yield io.BufferedReader(_Expanding(path, file, expanded, is_measuring), HEAD_BYTES)
        else:
            yield file


@contextmanager
def open_seekable(path: Path) -> Iterator[IO[bytes]]:
    with open_bytes(path) as file:
        yield file if file.seekable() else io.BytesIO(file.read())


def container(path: Path) -> str:
    """Identify a file by its first bytes, after decompression: a key of `SIGNATURES`, or "text"."""
    with open_bytes(path) as file:
        start = file.read(300)
    return next((kind for kind, magic in SIGNATURES.items() if re.match(magic, start, re.DOTALL)), "text")


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """Open a file as text, detecting the encoding unless it is given. Line ends are not translated."""
    with open_bytes(path) as file:
        encoding = encoding or _encoding(file.peek())
        if encoding.lower().replace("_", "-") in ("utf-8", "utf8"):
            encoding = "utf-8-sig"
        try:
            yield io.TextIOWrapper(file, encoding, newline="")
        except UnicodeError:
            line, name = _undecodable_line(path, encoding), encoding.removesuffix("-sig")
            raise InputError(
                f"{path}, line {line}: not {name} text. Mend it, or name its --encoding."
            ) from None


def _encoding(head: bytes) -> str:
    # A stray byte must not pass all the rest off as a legacy code page, whose text is seldom valid UTF-8.
    valid = head.decode(errors="ignore")
    strays, beyond_ascii = len(head) - len(valid.encode()), len(valid) - len(valid.encode("ascii", "ignore"))
    if strays <= beyond_ascii and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-8"

    import chardet

    # Markup in a post may declare an encoding, which says nothing about the file.
    found = chardet.detect(head.replace(b"<", b" "), max_bytes=HEAD_BYTES, include_encodings=ENCODINGS)
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


def _undecodable_line(path: Path, encoding: str) -> int:
    with open_bytes(path) as file:
        lines = io.TextIOWrapper(file, encoding, errors="replace")
        try:
            return next((number for number, line in enumerate(lines, 1) if "\ufffd" in line), 1)
        except UnicodeError:  # UTF-16 without its mark
            return 1


def encoding_notes(text: io.TextIOWrapper) -> tuple[str, ...]:
    if text.encoding.lower().startswith("utf"):
        return ()
    return (f"Text was read as {text.encoding}. If it looks wrong, name its --encoding.",)
