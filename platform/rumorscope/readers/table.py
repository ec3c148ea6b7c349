"""The plain table: a row for each post, in any container."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from rumorscope.corpus.records import NO_TIMES, UPWARD, Records, Source
from rumorscope.errors import InputError
from rumorscope.readers.columns import ALIASES, KIND_WORDS, key, match
from rumorscope.readers.files import Unrecognised
from rumorscope.readers.grids import Grid
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.rows import content_ids, records_of, stated
from rumorscope.readers.times import Times

LINKS = ("parent_id", "repost_of", "quote_of", "news_id")
IDS = ("id", *LINKS, "user_id")
NOBODY = ("[deleted]", "[removed]", "deleted", "[unknown]")
TOO_FEW_CELLS = "fewer cells than the header"
# What a file of rejected rows has beside the plain table's columns.
REJECTION = ("file", "line", "reason", "raw", "dataset", "platform")


def read(path: Path, grids: Iterable[Grid], options: ReadOptions) -> Iterator[Records]:
    """Each sheet, or list in a document, is a table of its own."""
    tables: dict[str, _Table] = {}
    unknown: dict[str, Unrecognised] = {}
    for grid in grids:
        file = f"{path} ({grid.part})" if grid.part else str(path)
        try:
            if file not in unknown:
                table = tables.get(file) or _Table(file, grid, options)
                tables[file] = table
                yield from table.read(grid)
        except Unrecognised as error:
            if file in tables:
                raise InputError(str(error)) from None
            unknown[file] = error
    if unknown and not tables:
        raise next(iter(unknown.values()))
    for file, cause in unknown.items():
        yield Records(pl.DataFrame(), source=Source(file, skipped=str(cause).removeprefix(f"{file}: ")))


class _Table:
    def __init__(self, file: str, first: Grid, options: ReadOptions) -> None:
        self.is_rejections = set(REJECTION) <= set(first.names)
        self.file, self.times = file, Times(file, options)
        self.options = replace(options, remembered={}) if self.is_rejections else options
        self.names, self.columns = set(first.names), self._match(first)
        self.zero_is_a_post = False

    def _match(self, grid: Grid) -> dict[str, str]:
        columns = match(grid, self.options)
        is_linked = any(field in columns for field in LINKS)
        has_words = "text" in columns or "title" in columns
        if not (len(columns) > 1 if "id" in columns else has_words and not is_linked):
            names = ", ".join(name[:30] for name in grid.names[:15]) or "none"
            wanted = "text" if "id" in columns else "id"
            raise Unrecognised(
                f"{self.file}: not in a known format, and as a table it has no {wanted} column "
                f"(it has: {names}). Name one with --column {wanted}=NAME."
            )
        return columns

    def read(self, grid: Grid) -> Iterator[Records]:
        if not self.names.issuperset(grid.names):  # in JSON, a field may first turn up late
            self.names.update(grid.names)
            self.columns = match(grid, self.options) | self.columns
        rows = grid.origin.with_columns(
            self._column(grid, name).alias(field) for field, name in self.columns.items()
        )
        rows = rows.with_columns(
            pl.lit(None, pl.String).alias(name)
            for name in ("problem", *IDS, "kind", "time")
            if name not in rows
        )
        self._check_truth_values(rows)
        rows, notes = self._with_links(self._with_ids(self._with_dates(rows)))
        if "cells" in rows:
            needed = [self.columns.get(field) for field in ("id", "parent_id", "time", "text")]
            width = max((grid.names.index(name) + 1 for name in needed if name), default=0)
            short = pl.when(pl.col("cells") < width).then(pl.lit(TOO_FEW_CELLS))
            rows = rows.with_columns(problem=pl.coalesce("problem", short))

        used = {key(name) for name in self.columns.values()}
        unused = tuple(name for name in grid.names if key(name) and key(name) not in used)
        if self.is_rejections:
            unread = pl.when(pl.col("id").is_null()).then(grid["reason"])
            rows = rows.with_columns(problem=pl.coalesce("problem", unread), raw=grid["raw"])
            parts = rows.with_columns(dataset=grid["dataset"], platform=grid["platform"]).partition_by(
                "dataset", "platform", as_dict=True
            )
            unused = ()
        else:
            parts = {(None, None): rows}
        for (dataset, platform), part in parts.items():
            records = records_of(part, self.times, dataset, platform, (*grid.notes, *notes))
            source = Source(self.file, "table", self.columns, unused, records.source.notes)
            yield replace(records, source=source)

    def _column(self, grid: Grid, name: str) -> pl.Expr:
        """Columns of one name, whatever its case, are one column as long as they agree."""
        same = [one for other, one in zip(grid.names, grid.columns, strict=True) if key(other) == key(name)]
        if len(same) < 2:
            return pl.lit(same[0]) if same else pl.lit(None, pl.String)
        values = pl.DataFrame({str(number): one.replace("", None) for number, one in enumerate(same)})
        first = values.select(pl.coalesce(pl.all())).to_series()
        if (differ := values.select(pl.any_horizontal(pl.all() != first)).to_series()).any():
            line = grid.origin["line"].filter(differ)[0]
            raise InputError(f"{self.file}, line {line}: two columns are named {name!r}, and they differ")
        return pl.lit(first)

    def _check_truth_values(self, rows: pl.DataFrame) -> None:
        """In a column such as `is_fake`, "true" does not say that the post is true."""
        name = self.columns.get("label", "label")
        if key(name) in ALIASES["label"]:
            return
        labels = set(rows.select(stated("label").str.to_lowercase().drop_nulls().unique()).to_series())
        if labels <= {"true", "false"} and labels - {raw.lower() for raw in self.options.labels}:
            raise InputError(
                f"{self.file}: true and false in the column {name!r} may mean either class. "
                "Say which, as in --label true=fake --label false=real."
            )

    def _with_dates(self, rows: pl.DataFrame) -> pl.DataFrame:
        if "date" not in rows:
            return rows
        day = stated("date").str.replace(r"[ T]00:00(:00(\.0+)?)?$", "")
        return rows.with_columns(time=pl.concat_str(day, stated("time"), separator=" ", ignore_nulls=True))

    def _with_ids(self, rows: pl.DataFrame) -> pl.DataFrame:
        fields = [field for field in IDS if field in self.columns]
        rows = rows.with_columns(stated(field, *(NOBODY if field == "user_id" else ())) for field in fields)
        # '123 and ="123" are how people keep a spreadsheet from rounding an id.
        rows = rows.with_columns(pl.col(fields).str.replace(r"""^(?:'(\d+)|="(\d+)")$""", "$1$2"))
        for field in fields:
            self._check_not_rounded(rows, field)
        rows = rows.with_columns(pl.col(fields).str.replace(r"^(-?\d+)\.0+$", "$1"))
        return rows if "id" in fields else rows.with_columns(id=content_ids(rows))

    def _check_not_rounded(self, rows: pl.DataFrame, field: str) -> None:
        ids = pl.col(field)
        inexact = ids.str.contains(r"^\d+\.0+$") & (ids.cast(pl.Float64, strict=False) > 2**53)
        rounded = rows.filter(ids.str.contains(r"^\d([.,]\d+)?[eE]\+\d+$|^\d[.,]\d+[eE]\d+$") | inexact)
        long = rows.filter(ids.str.len_bytes() >= 18).filter(ids.str.contains(r"^\d+$"))
        many = long.height > 1 if field == "id" else long[field].n_unique() > 2
        if many and long[field].str.contains(r"^\d{15}0+$").all():
            rounded = long
        if rounded.height:
            line, value = rounded.select("line", field).row(0)
            raise InputError(
                f"{self.file}, line {line}: a spreadsheet, or another program that took them for numbers, "
                f"has rounded the ids in {self.columns[field]!r} ({value}). The lost digits cannot be "
                "restored: export the posts again, with ids as text."
            )

    def _with_links(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
        notes = []
        self.zero_is_a_post = self.zero_is_a_post or (rows["id"] == "0").any()
        nothing = ["-1"] if self.zero_is_a_post else ["-1", "0"]
        links = [field for field in LINKS[:3] if field in self.columns]
        if any(rows[field].is_in(nothing).any() for field in links):
            notes.append(f"A parent of {' or '.join(nothing)} was read as none.")
        rows = rows.with_columns(pl.col(links).replace(nothing, [None] * len(nothing)))
        # Reddit's tables name a parent t1_ID or t3_ID, and the post itself ID.
        rows = rows.with_columns(pl.col("id", *LINKS).str.replace(r"^t[13]_([0-9a-z]{5,})$", "$1"))

        reposts = pl.col("repost_of").is_not_null()
        quotes = pl.col("quote_of").is_not_null() & pl.col("parent_id").is_null()
        kind = stated("kind").str.to_lowercase().replace(KIND_WORDS)
        thread = pl.when(pl.col("news_id") != pl.col("id")).then("news_id")
        rows = rows.with_columns(
            kind=pl.coalesce(
                kind, pl.when(reposts).then(pl.lit("repost")).when(quotes).then(pl.lit("quote"))
            ),
            parent_id=pl.coalesce("repost_of", "parent_id" if links else thread, "quote_of"),
            news_id=pl.when(reposts | quotes).then(thread).otherwise("news_id"),
        )
        if "id" not in self.columns:
            notes.append(
                "There is no id column, so each row is a post on its own, with an id from its content."
            )
        if rows.height and rows.select(stated("time").is_null().all()).item():
            notes.append(
                "There are no times, so posts load without responses. --column time=NAME names them."
            )
            response = pl.when(pl.col("id") != UPWARD).then(pl.lit(NO_TIMES))
            rows = rows.with_columns(problem=pl.coalesce("problem", response))
        return rows, notes
