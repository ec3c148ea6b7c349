"""JSON as a stream of items: the lines of JSON Lines, the items of an array, or whole documents."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from rumorscope.errors import InputError
from rumorscope.readers import limits

CHUNK = 1 << 20
# JSON Lines may open with a comment, or with the end of a line that was cut.
START = re.compile(r'\s*(\[\s*)*(\{\s*["}]|\[\s*\])|\s*.*\n\{"[^"]')
WRAPPED = re.compile(
    r"(?:[^\n,\t;]*\n|.*:\s*\n){0,10}?(```|~~~)\w*\s*[\[{]"
    r"|[\s\[{]*+((?>(?://|#).*\s*|(?s:/\*.*?\*/)\s*)++)[\[{\"]\s*(?:[\[{\"]|\w+\"\s*:)"
)
BETWEEN = re.compile(r"[\s,]*")
DEEPEST = 1024  # orjson's limit
TOO_DEEP = f"JSON nested deeper than the limit of {DEEPEST:,} levels"

_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)


class Broken(NamedTuple):
    """A line that is not JSON."""

    text: str

    @property
    def problem(self) -> str:
        cause = _likely_cause(self.text)
        return f"not valid JSON ({cause})" if cause else "not valid JSON"


Item = tuple[int, Any]  # the line on which it starts, and its value


def parse(text: str | bytes) -> Any:
    """Parse JSON, also accepting the NaN that Python writes and the lone surrogates that X writes."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:
            raise RecursionError from None
        value = _DECODER.decode(text if isinstance(text, str) else text.decode("utf-8-sig"))
        return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _likely_cause(text: str) -> str | None:
    """Describe the code fence, comment or trailing comma that makes this text invalid JSON, if any."""
    if re.match(r"\s*(```|~~~)", text):
        return "it has a Markdown code fence: remove the lines of ```"
    if re.match(r"\s*(//|/\*|#)|\{.*\},?\s*(//|/\*)", text):
        return "it has a comment, which JSON does not allow: remove it"
    if re.search(r",\s*[}\]]+$", text[-100:]):
        return "it has a comma before a closing bracket"
    return None


def _invalid(path: Path, line: int, error: json.JSONDecodeError) -> InputError:
    cause = _likely_cause(error.doc[error.pos : error.pos + 3]) or error.msg
    return InputError(f"{path}, line {line}: not valid JSON ({cause})")


def check_not_wrapped(path: Path, head: str) -> None:
    """Refuse JSON that follows comments or a code fence, which would otherwise be tried as a table."""
    if wrapped := WRAPPED.match(head):
        start = wrapped.start(wrapped.lastindex or 0)
        line = head.count("\n", 0, start) + 1
        raise InputError(f"{path}, line {line}: not valid JSON ({_likely_cause(head[start:])})")


def read_json(path: Path) -> Any:
    """Read a whole JSON file into memory. Errors name the file."""
    try:
        return parse(path.read_bytes())
    except json.JSONDecodeError as error:
        raise _invalid(path, error.lineno, error) from None
    except RecursionError:
        raise InputError(f"{path}: {TOO_DEEP}") from None


def batches(path: Path, text: IO[str], head: str) -> Iterator[list[Item]]:
    """Yield the items of JSON or JSON Lines in bounded batches.

    `head` is the part already read from `text`.
    """
    if by_line := not head.lstrip().startswith("["):
        head += text.readline(limits.LONGEST_JSON)
    lines = [line.rstrip() for line in re.split(r"\r\n?|\n", head.lstrip(), maxsplit=2)[:2]]
    whole = [line.startswith("{") and line.rstrip(",").endswith("}") for line in lines]
    by_line = by_line and any(whole) and not any(line.endswith(("[", "{")) for line in lines)
    batch: list[Item] = []
    characters = 0
    for line, value, size in (_lines if by_line else _values)(path, text, head):
        batch.append((line, value))
        characters += size
        if len(batch) >= limits.BATCH_ROWS or characters >= limits.BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _check_length(path: Path, line: int, size: int) -> None:
    if size >= limits.LONGEST_JSON:
        raise InputError(
            f"{path}, line {line}: one JSON value is longer than the limit of "
            f"{limits.LONGEST_JSON:,} characters. Save it as JSON Lines."
        )


def _lines(path: Path, text: IO[str], head: str) -> Iterator[tuple[int, Any, int]]:
    rest = iter(lambda: text.readline(limits.LONGEST_JSON), "")
    for number, line in enumerate(chain(re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", head)[:-1], rest), 1):
        _check_length(path, number, len(line))
        if line := line.strip("\ufeff \t\r\n,"):
            try:
                yield number, parse(line), len(line)
            except ValueError:
                yield from ((number, value, size) for value, size in _joined_values(path, line))
            except RecursionError:
                raise InputError(f"{path}, line {number}: {TOO_DEEP}") from None


def _joined_values(path: Path, line: str) -> list[tuple[Any, int]]:
    """Split a line of several JSON values, as left by joining files that end without a line break."""
    with suppress(InputError):
        if "}{" in line:
            return [(value, size) for _, value, size in _values(path, io.StringIO(), line)]
    return [(Broken(line), len(line))]


def _values(path: Path, text: IO[str], buffer: str) -> Iterator[tuple[int, Any, int]]:
    """Stream consecutive JSON values as (line, value, length). A top-level array yields its items."""
    at, line, in_array = 0, 1, False
    while True:
        start = BETWEEN.match(buffer, at).end()  # type: ignore[union-attr]
        line += buffer.count("\n", at, start)
        at = start
        if at == len(buffer):
            at, buffer = 0, text.read(CHUNK)
            if buffer:
                continue
            if in_array:
                raise InputError(f"{path}, line {line}: not valid JSON (it is cut short)")
            return
        if buffer[at] == ("]" if in_array else "["):
            at, in_array = at + 1, not in_array
            continue
        try:
            value, end = _DECODER.raw_decode(buffer, at)
            source = buffer[at:end]
            if "\\ud" in source or "\\uD" in source or source.count("[") + source.count("{") > DEEPEST:
                value = parse(source)  # which mends surrogates, and refuses what is too deep
        except json.JSONDecodeError as error:
            may_go_on = error.pos > len(buffer) - 20 or error.msg.startswith("Unterminated")
            _check_length(path, line, len(buffer) - at)
            if may_go_on and (more := text.read(min(max(CHUNK, 3 * (len(buffer) - at)), 100 * CHUNK))):
                at, buffer = 0, buffer[at:] + more
                continue
            line += buffer.count("\n", at, error.pos)
            raise _invalid(path, line, error) from None
        except RecursionError:
            raise InputError(f"{path}, line {line}: {TOO_DEEP}") from None
        yield line, value, end - at
        line += source.count("\n")
        at = end
