"""The tally of one load: which rows were read and rejected, and how each source was understood."""

from collections import Counter
from dataclasses import replace
from typing import Any

import polars as pl

from rumorscope.corpus.records import (
    CONTRADICTS_LABEL,
    DUPLICATE,
    ID_TAKEN,
    IN_TWO_PLACES,
    NO_ORIGINAL,
    NO_TIMES,
    NOT_A_POST,
    ORIGINAL_GONE,
    Records,
    Source,
)
from rumorscope.errors import InputError
from rumorscope.readers.labels import check_not_pooled, place

# These are no sign that a file was misread.
EXPECTED = [DUPLICATE, IN_TWO_PLACES, NOT_A_POST, NO_TIMES, ORIGINAL_GONE]
ADVICE = {
    ID_TAKEN: ". If these are other posts, give them another --dataset. If an earlier load misread them, "
    "load them with --replace",
    CONTRADICTS_LABEL: ". If the earlier labels are wrong, load these with --replace",
    NO_ORIGINAL: ". Name the originals' column with --column repost_of=NAME",
}


class Tally:
    def __init__(self) -> None:
        self.sources: list[Source] = []
        self.skipped: dict[str, str] = {}
        self.rejected: Counter[str] = Counter()
        self.first_rejected: dict[str, Any] | None = None
        self._numbers: dict[str, int] = {}
        self._read: Counter[int] = Counter()
        self._unusable: Counter[int] = Counter()
        self._first_unusable: dict[int, dict[str, Any]] = {}
        self._labels: dict[str, dict[int, set[str]]] = {}
        self._has_profiles = False
        self._numbered: set[int] = set()  # the sources whose ids are row numbers

    @property
    def read(self) -> int:
        return self._read.total()

    def add(self, records: Records) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Count a batch, and split it into usable and rejected rows."""
        source = records.source
        if source.skipped:
            self.skipped[source.file] = source.skipped
            return records.posts, records.posts
        number = self._numbers.setdefault(source.file, len(self.sources))
        if number == len(self.sources):
            self.sources.append(source)
            if _are_row_numbers(records.posts["id"]):
                self._numbered.add(number)
        notes = tuple(dict.fromkeys(self.sources[number].notes + source.notes))
        self.sources[number] = replace(source, notes=notes)
        self._read[number] += records.posts.height
        self._has_profiles |= not records.users.is_empty()

        rows = records.posts.with_columns(source=pl.lit(number, pl.Int32))
        usable, rejected = (rows.filter(pl.col("problem").is_null() == wanted) for wanted in (True, False))
        labels = self._labels.setdefault(records.dataset or "default", {})
        labels.setdefault(number, set()).update(usable["label"].drop_nulls().unique())
        self.reject(rejected)
        return usable, rejected

    def reject(self, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            return
        if (clashing := rows.filter(pl.col("source").is_in(self._numbered), problem=ID_TAKEN)).height:
            # Its other rows would answer the wrong posts.
            row = clashing.sort("source", "line").row(0, named=True)
            raise InputError(
                f"{place(row)}: {ID_TAKEN} (id {row['id']}). The file's ids are row numbers, which do not "
                "tell posts apart, so nothing was stored. Give it another --dataset, or --column id= for ids "
                "from the content. Only if these are the same posts, misread before, use --replace."
            )
        self.rejected.update(dict(rows["problem"].value_counts().rows()))
        self.first_rejected = self.first_rejected or rows.row(0, named=True)
        unusable = rows.filter(~pl.col("problem").is_in(EXPECTED))
        self._unusable.update(dict(unusable["source"].value_counts().rows()))
        for row in unusable.unique("source", keep="first").iter_rows(named=True):
            self._first_unusable.setdefault(row["source"], row)

    def check_share_rejected(self) -> None:
        """Refuse a file in which over half of the rows are unusable."""
        for number, unusable in self._unusable.items():
            if unusable * 2 > self._read[number]:
                raise InputError(
                    f"{describe(self._first_unusable[number])}. {unusable:,} of {self._read[number]:,} rows "
                    "are unusable, so nothing was stored."
                )

    def check_usable(self) -> None:
        """Refuse input that has no usable post, or a file that is mostly unusable."""
        self.check_share_rejected()
        if self.first_rejected and self.rejected.total() == self.read:
            raise InputError(f"{describe(self.first_rejected)}. No row is usable, so nothing was stored.")
        if not self.read and not self._has_profiles:
            raise InputError(f"{self.sources[0].file if self.sources else 'The input'}: there are no posts")

    def check_labels(self, dataset: str, stored: set[str]) -> None:
        check_not_pooled(dataset, [stored, *self._labels.get(dataset, {}).values()])


def _are_row_numbers(ids: pl.Series) -> bool:
    numbers = ids.head(1000).drop_nulls().cast(pl.Int64, strict=False).to_list()
    return bool(numbers) and None not in numbers and sorted(numbers) == list(range(1, len(numbers) + 1))


def describe(row: dict[str, Any]) -> str:
    """Describe a rejected row for a message: where it is, what is wrong, and any advice."""
    if row["stated_time"] and "time" in row["problem"]:
        return f"{place(row)}: {row['problem']} ({row['stated_time'][:80]!r})"
    advice = ADVICE.get(row["problem"], "")
    return f"{place(row)}: {row['problem']}" + (f" (id {row['id'][:80]})" if row["id"] else "") + advice
