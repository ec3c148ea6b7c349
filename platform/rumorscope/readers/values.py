"""What a column's values suggest that it holds, judged by a sample of them."""

import re
from collections import Counter
from collections.abc import Container
from functools import cached_property

import polars as pl

from rumorscope.readers.columns import HINTS, key, words
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.rows import as_id, stated
from rumorscope.readers.times import Times

SAMPLED = 100  # from the top, and as many again from all over
MOST = 0.8
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese
WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W\d_{UNSPACED}]+")

FLAG = r"(?i)true|false|yes|no"
NUMBER = r"-?[\d.,\s]+([kKmM万]|[eE]\+?\d+)?\+?"
ADDRESS = r"https?://\S+"
NESTED = r"""(?s)[\[{]\s*(["'{\[].*)?[\]}]|\w+\(\w+=.*\)"""  # JSON, or what Python prints of an object
CLOCK = r"\d{1,2}:\d\d[^/]{0,16}"
DATE = r"(?i).{0,20}(\d[-/.年] ?\w{1,9}[-/.月] ?\d|[a-z]{3}\.? \d|\d [a-z]{3}|\d{8}T).{0,60}"
EPOCH = r"(1[1-9]|2[01])\d{8}(\d{3})?(\.\d+)?"


def shape(value: str) -> str:
    """Reduce a value to a pattern that ids of one kind share.

    `p12` and `r7` have one shape, and so do numbers of about one length.
    """
    return f"{len(value) // 4} digits" if value.isdigit() else re.sub(r"[^\W_]+", "a", value)


class Column:
    """A table's column, with statistics of its values that are computed on demand."""

    def __init__(self, name: str, cells: pl.Series) -> None:
        self.name, self.key, self.cells = name, key(name), cells

    def hints(self, *roles: str) -> bool:
        """Whether the column's name suggests any of these roles."""
        return any(HINTS[role].search(words(self.name)) for role in roles)

    @cached_property
    def _tidy(self) -> pl.Series:
        return self.cells.to_frame("cell").select(as_id(stated("cell"))).to_series()

    @cached_property
    def sampled(self) -> dict[int, str]:
        """A sample of the non-empty values, by row number."""
        rows = (self.cells.str.len_bytes() > 0).arg_true()
        if len(rows) > 2 * SAMPLED:
            rows = pl.concat([rows.head(SAMPLED), rows.gather_every(len(rows) // SAMPLED, SAMPLED)])
        cells = self.cells.gather(rows).to_frame("cell").select(as_id(stated("cell")).str.head(300))
        return {row: cell for row, cell in zip(rows, cells["cell"], strict=True) if cell}

    @cached_property
    def sample(self) -> list[str]:
        return list(self.sampled.values())

    @cached_property
    def values(self) -> list[str | None]:
        return self._tidy.to_list()

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {value: row for row, value in enumerate(self.values) if value}

    @cached_property
    def filled(self) -> float:
        return self._tidy.count() / max(len(self.cells), 1)

    def share(self, pattern: str) -> float:
        """The share of the sampled values that match `pattern` in full."""
        matches = re.compile(pattern).fullmatch
        return sum(bool(matches(value)) for value in self.sample) / max(len(self.sample), 1)

    def holds(self, *patterns: str) -> bool:
        """Whether most sampled values match one of the patterns."""
        return any(self.share(pattern) >= MOST for pattern in patterns)

    def share_in(self, known: Container[str]) -> float:
        return sum(value in known for value in self.sample) / max(len(self.sample), 1)

    @cached_property
    def vocabulary(self) -> Counter[str]:
        return Counter(re.sub(r"[_-]", " ", value.lower()).rstrip(".") for value in self.sample)

    @cached_property
    def length(self) -> float:
        """The mean number of words in a value, or 0 if the column is not prose."""
        if not self.sample or self.holds(FLAG, ADDRESS, NESTED) or self.is_dated:
            return 0
        spaced = [value for value in self.sample if re.search(rf"[\s{UNSPACED}]|[?!]$", value)]
        return sum(len(WORD.findall(value)) for value in spaced) / len(self.sample)

    @cached_property
    def is_identifier(self) -> bool:
        return self.holds(r"\S+") and not self.holds(FLAG, NESTED, CLOCK, r"-?\d+\.\d+") and not self.is_dated

    @cached_property
    def may_hold_ids(self) -> bool:
        """Whether these are codes with digits, and neither accounts, small numbers nor addresses."""
        is_code = self.is_identifier and self.holds(r".*\d.*") and not self.holds(ADDRESS)
        return is_code and not self.is_numbering and not self.hints("account", "user_id", "count")

    @cached_property
    def is_distinct(self) -> bool:
        """Whether nearly every row has a value of its own."""
        has_blanks = "0" in self.sample and not self.is_numbering
        return not has_blanks and len(set(self.sample)) >= MOST * len(self.sample) and self.filled >= MOST

    @cached_property
    def is_numbering(self) -> bool:
        """Whether these are numbers so small that counts and codes would look the same."""
        return self.holds(r"-?\d{1,5}")

    @cached_property
    def shapes(self) -> set[str]:
        return {shape(value) for value in self.sample if re.search(r"\d", value)}

    @cached_property
    def is_dated(self) -> bool:
        return self.holds(DATE) and self.times.count() >= MOST * len(self.times)

    @cached_property
    def times(self) -> pl.Series:
        return Times("", ReadOptions(), is_trial=True).parse(pl.Series(self.sample, dtype=pl.String))

    @cached_property
    def is_epoch(self) -> bool:
        """Whether these are seconds or milliseconds within a few years, which accounts' numbers are not."""
        if self.share(EPOCH) < 1:
            return False
        seconds = [int(value[:10]) for value in self.sample]
        return max(seconds) - min(seconds) < 1e8

    @cached_property
    def is_serial(self) -> bool:
        """Whether these are a spreadsheet's days since 1900, with a time of day or a name that says so."""
        is_days = self.share(r"4\d{4}([.,]\d+)?") == 1
        return is_days and (self.hints("when") or self.share(r".*[.,]\d{3,}") > 0)

    def agrees_with(self, other: Column) -> bool:
        return all(other.values[row] == value for row, value in self.sampled.items())
