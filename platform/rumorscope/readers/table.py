"""The plain table: a row for each post, in any container."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from rumorscope.corpus.records import Records, Source
from rumorscope.errors import InputError
from rumorscope.readers.columns import ALIASES, key, match
from rumorscope.readers.files import Unrecognised
from rumorscope.readers.grids import Grid
from rumorscope.readers.ids import IDS, LINKS, Ids
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.rows import PROFILE, records_of, stated
from rumorscope.readers.times import Times

WORDS = ("title", "text", "event", "domain")
TOO_FEW_CELLS = "fewer cells than the header"
ONLY_AN_ID = "nothing but an id"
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


def _lists_accounts(columns: dict[str, str]) -> bool:
    has_profiles = bool(columns.keys() & PROFILE and columns.keys() & {"id", "user_id"})
    return has_profiles and not columns.keys() & {"text", "title", "label", "kind", *LINKS}


def _as_accounts(columns: dict[str, str]) -> dict[str, str]:
    """In a table of accounts, the id and the time are the account's."""
    found = {"created": columns.get("time"), **columns}
    if "id" in columns and not key(columns.get("user_id", "")).endswith("id"):
        found = {"name": columns.get("user_id"), **found, "user_id": columns["id"]}
    return {field: name for field, name in found.items() if name and field in ("user_id", *PROFILE)}


def _has_unknown_links(grid: Grid, columns: dict[str, str]) -> bool:
    """Whether one unused column names parents in another, which makes the rows more than posts alone."""
    unused = [grid[name].replace("", None) for name in grid.names[:50] if name not in columns.values()]
    ids = [one for one in unused if not one.has_nulls() and one.is_unique().all() and "1" not in one[:2]]
    parents = [one.drop_nulls() for one in unused if 0 < one.null_count() < len(one)]
    return any(one.is_in(other.implode()).sum() * 2 > len(one) for one in parents for other in ids)


class _Table:
    def __init__(self, file: str, first: Grid, options: ReadOptions) -> None:
        self.is_rejections = set(REJECTION) <= set(first.names)
        self.file, self.times = file, Times(file, options)
        self.options = replace(options, remembered={}) if self.is_rejections else options
        self.names, self.columns = set(first.names), self._match(first)
        self.ids = Ids(file, self.columns)

    def _match(self, grid: Grid) -> dict[str, str]:
        columns = match(grid, self.options)
        is_linked = columns.keys() & LINKS or ("id" not in columns and _has_unknown_links(grid, columns))
        has_words = "text" in columns or "title" in columns
        if _lists_accounts(columns):
            return _as_accounts(columns)
        if not (columns.keys() - {"id", "valence"} if "id" in columns else has_words and not is_linked):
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
            self.columns.update(match(grid, self.options) | self.columns)
        rows = grid.origin.with_columns(
            self._column(grid, name).alias(field) for field, name in self.columns.items()
        )
        rows = rows.with_columns(
            pl.lit(None, pl.String).alias(name)
            for name in ("problem", *IDS, "kind", "time")
            if name not in rows
        )
        used = {key(name) for name in self.columns.values()}
        unused = tuple(name for name in grid.names if key(name) and key(name) not in used)
        if _lists_accounts(self.columns):
            users = records_of(self.ids.tidied(rows), self.times).users
            notes = (f"Read as the profiles of {users.height:,} accounts.", *self.times.notes)
            yield Records(
                pl.DataFrame(), users, source=Source(self.file, "table", self.columns, unused, notes)
            )
            return
        self._check_truth_values(rows)
        rows, remarks = self.ids.linked(self.ids.tidied(self._with_dates(rows)))
        rows = rows.with_columns(
            pl.col(name for name in WORDS if name in rows).str.normalize("NFC"),
            problem=pl.coalesce("problem", *self._faults(grid)),
            # A table of labels adds to the posts, and does not repeat them.
            embedded=self.columns.keys() <= {"id", "label", "event", "domain"},
        )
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
            records = records_of(part, self.times, dataset, platform, (*grid.notes, *remarks))
            source = Source(self.file, "table", self.columns, unused, records.source.notes)
            yield replace(records, source=source)

    def _faults(self, grid: Grid) -> Iterator[pl.Expr]:
        if "cells" in grid.origin:
            needed = [self.columns.get(field) for field in ("id", "parent_id", "time", "text")]
            width = max((grid.names.index(name) + 1 for name in needed if name), default=0)
            yield pl.when(pl.col("cells") < width).then(pl.lit(TOO_FEW_CELLS))
        # A row of totals, or a remark below the table.
        content = [name for name in self.columns if name not in ("id", "valence", *PROFILE)]
        is_bare = pl.all_horizontal(pl.col(content).str.strip_chars().fill_null("") == "")
        yield pl.when(is_bare, pl.col("id").is_not_null()).then(pl.lit(ONLY_AN_ID))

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
