"""The plain table: a row for each post, in any container."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from rumorscope.corpus.records import Records, Source
from rumorscope.corpus.tables import STATED_COUNTS
from rumorscope.errors import InputError
from rumorscope.readers.attachments import with_attachments
from rumorscope.readers.columns import ALIASES, POST_CELL, key
from rumorscope.readers.files import Unrecognised
from rumorscope.readers.grids import Grid
from rumorscope.readers.guessing import lists_accounts, mapping_of
from rumorscope.readers.ids import IDS, LINKS, Ids
from rumorscope.readers.options import ReadOptions
from rumorscope.readers.platforms.mastodon import plain_text
from rumorscope.readers.rows import PROFILE, records_of, stated
from rumorscope.readers.times import Times

WORDS = ("title", "text", "event", "domain")
NO_TEXT = "No column was read as the posts' text. If one holds it, give --column text=NAME."
TOO_FEW_CELLS = "fewer cells than the header"
ONLY_AN_ID = "nothing but an id"
# What a file of rejected rows has beside the plain table's columns.
REJECTION = ("file", "line", "reason", "raw", "dataset", "platform")


def read(path: Path, grids: Iterable[Grid], options: ReadOptions) -> Iterator[Records]:
    """Each sheet, or list in a document, is a table of its own."""
    tables: dict[str, _Table] = {}
    unknown: dict[str, Unrecognised] = {}
    for grid in grids:
        file = name_of(path, grid)
        grid, chosen = _as_chosen(file, grid, options)
        try:
            if file not in unknown:
                table = tables.get(file) or _Table(file, grid, chosen, _ids_of(tables.values()))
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


def name_of(path: Path, grid: Grid) -> str:
    return f"{path} ({grid.part})" if grid.part else str(path)


def _as_chosen(file: str, grid: Grid, options: ReadOptions) -> tuple[Grid, ReadOptions]:
    """Apply what the user chose for this one table. An ignored column loses its name."""
    if not (chosen := options.tables.get(Path(file).name)):
        return grid, options
    columns: dict[str, str] = {}
    for name, field in chosen.items():
        if field and columns.setdefault(field, name) != name:
            raise InputError(
                f"{file}: both {columns[field]!r} and {name!r} are chosen as {field}. Choose one."
            )
    names = ["" if chosen.get(name) == "" else name for name in grid.names]
    return replace(grid, names=names), replace(options, columns={**options.columns, **columns})


def _ids_of(tables: Iterable[_Table]) -> set[str]:
    """The first ids of each table, by which a later sheet's links to it are known."""
    return {value for table in tables if table.first_ids for value in table.first_ids.row_of}


def _as_accounts(columns: dict[str, str]) -> dict[str, str]:
    """In a table of accounts, the id and the time are the account's."""
    found = {"created": columns.get("time"), **columns}
    if "id" in columns and not key(columns.get("user_id", "")).endswith("id"):
        found = {"name": columns.get("user_id"), **found, "user_id": columns["id"]}
    return {field: name for field, name in found.items() if name and field in ("user_id", *PROFILE)}


class _Table:
    def __init__(self, file: str, first: Grid, options: ReadOptions, earlier_ids: set[str]) -> None:
        self.is_rejections = set(REJECTION) <= set(first.names)
        self.file, self.times = file, Times(file, options)
        self.options = replace(options, remembered={}) if self.is_rejections else options
        if self.is_rejections:
            first = first.without(REJECTION)
        mapping = mapping_of(file, first, self.options, earlier_ids)
        self.notes, self.first_ids = mapping.notes, mapping.found.get("id")
        self.names, self.columns = set(first.names), self._checked(first, mapping.columns)
        has_words = any(mapping.found[field].sample for field in ("text", "title") if field in mapping.found)
        if not (has_words or lists_accounts(self.columns) or self._adds_labels):
            self.notes.append(NO_TEXT)
        self.ids = Ids(file, self.columns)

    @property
    def _adds_labels(self) -> bool:
        """A table of labels adds to the posts, and does not repeat them."""
        return self.columns.keys() <= {"id", "label", "event", "domain"}

    def _checked(self, grid: Grid, columns: dict[str, str]) -> dict[str, str]:
        is_linked = columns.keys() & LINKS
        has_words = "text" in columns or "title" in columns
        if lists_accounts(columns):
            return _as_accounts(columns)
        if not (columns.keys() - {"id", "valence"} if "id" in columns else has_words and not is_linked):
            if not grid.names and "problem" in grid.origin and grid.origin["problem"].count():
                line, problem = grid.origin.drop_nulls("problem").select("line", "problem").row(0)
                raise Unrecognised(f"{self.file}, line {line}: {problem}")
            if any(map(POST_CELL.match, grid.names)):
                raise Unrecognised(
                    f"{self.file}: the first row is a post. Add a header that names the columns."
                )
            names = ", ".join(name[:30] for name in grid.names[:15]) or "none"
            wanted = "text" if "id" in columns else "id"
            raise Unrecognised(
                f"{self.file}: not in a known format, and as a table it has no {wanted} column "
                f"(it has: {names}). Name one with --column {wanted}=NAME."
            )
        return columns

    def read(self, grid: Grid) -> Iterator[Records]:
        if (
            not self.names.issuperset(grid.names) and not self.is_rejections
        ):  # in JSON, a field may first turn up late
            self.names.update(grid.names)
            self._add_columns(grid)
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
        if lists_accounts(self.columns):
            users = records_of(self.ids.tidied(rows), self.times).users
            notes = (f"Read as the profiles of {users.height:,} accounts.", *self.times.notes)
            yield Records(
                pl.DataFrame(), users, source=Source(self.file, "table", self.columns, unused, notes)
            )
            return
        self._check_truth_values(rows)
        rows = self.ids.tidied(self._with_dates(rows))
        rows = with_attachments(self._unescaped(rows)).with_columns(
            pl.col(name for name in WORDS if name in rows).str.normalize("NFC"),
            problem=pl.coalesce("problem", *self._faults(grid)),
        )
        if self.is_rejections:
            unread = pl.when(pl.col("id").is_null()).then(grid["reason"])
            kept = (grid[name].alias(name) for name in ("raw", "dataset", "platform"))
            rows, unused = rows.with_columns(*kept, problem=pl.coalesce("problem", unread)), ()
        rows, remarks = self.ids.linked(rows.with_columns(embedded=self._adds_labels))
        parts = (
            rows.partition_by("dataset", "platform", as_dict=True)
            if self.is_rejections
            else {(None, None): rows}
        )
        for (dataset, platform), part in parts.items():
            records = records_of(part, self.times, dataset, platform, (*grid.notes, *self.notes, *remarks))
            source = Source(self.file, "table", self.columns, unused, records.source.notes)
            yield replace(records, source=source)

    def _add_columns(self, grid: Grid) -> None:
        known = replace(self.options, remembered={**self.options.remembered, **self.columns})
        self.columns.update(mapping_of(self.file, grid, known).columns | self.columns)

    def _unescaped(self, rows: pl.DataFrame) -> pl.DataFrame:
        """X's API escapes three characters, and twarc-csv also writes line breaks as `\\n`."""
        names = set(map(key, self.names))
        if "text" in rows and names & {"reblogscount", "spoilertext"}:  # Mastodon's statuses
            texts = [markup and plain_text(markup).strip() for markup in rows["text"]]
            return rows.with_columns(text=pl.Series(texts, dtype=pl.String))
        is_twarc = any(name.startswith(("referencedtweets", "twarc")) for name in names)
        if "text" not in rows or not (is_twarc or "inreplytostatusid" in names):
            return rows
        escapes = {"&amp;": "&", "&lt;": "<", "&gt;": ">"} | ({"\\n": "\n"} if is_twarc else {})
        return rows.with_columns(pl.col("text").str.replace_many(escapes))

    def _faults(self, grid: Grid) -> Iterator[pl.Expr]:
        if "cells" in grid.origin:
            needed = [self.columns.get(field) for field in ("id", "parent_id", "time", "text")]
            width = max((grid.names.index(name) + 1 for name in needed if name), default=0)
            yield pl.when(pl.col("cells") < width).then(pl.lit(TOO_FEW_CELLS))
        # A row of totals, or a remark below the table.
        content = [name for name in self.columns if name not in ("id", "valence", *PROFILE, *STATED_COUNTS)]
        if not content:  # a table that only adds counts
            return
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
