"""A plain table's ids, and the links between its rows."""

import polars as pl

from rumorscope.corpus.records import NO_TIMES, UPWARD
from rumorscope.errors import InputError
from rumorscope.readers.columns import KIND_WORDS
from rumorscope.readers.rows import content_ids, stated

LINKS = ("parent_id", "repost_of", "quote_of", "news_id")
IDS = ("id", *LINKS, "user_id")
NOBODY = ("[deleted]", "[removed]", "deleted", "[unknown]")


class Ids:
    def __init__(self, file: str, columns: dict[str, str]) -> None:
        self.file, self.columns, self.zero_is_a_post = file, columns, False

    def tidied(self, rows: pl.DataFrame) -> pl.DataFrame:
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
        digits = ids.str.extract(r"^(\d{16,})\.0+$").cast(pl.Int128, strict=False)
        inexact = (digits > 2**53) & (digits.cast(pl.Float64).cast(pl.Int128, strict=False) == digits)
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

    def linked(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
        notes = []
        self.zero_is_a_post = self.zero_is_a_post or (rows["id"] == "0").any()
        nothing = ["-1"] if self.zero_is_a_post else ["-1", "0"]
        links = [field for field in LINKS[:3] if field in self.columns]
        if any(rows[field].is_in(nothing).any() for field in links):
            notes.append(f"A parent of {' or '.join(nothing)} was read as none.")
        rows = rows.with_columns(pl.col(links).replace(nothing, [None] * len(nothing)))
        # Reddit's tables name a parent t1_ID or t3_ID, and mostly the post itself ID.
        rows = rows.with_columns(pl.col("id", *LINKS).str.replace(r"^t3_([0-9a-z]{5,})$", "$1"))
        bare = pl.col("parent_id").str.replace(r"^t1_([0-9a-z]{5,})$", "$1")
        is_prefixed = pl.col("id").str.starts_with("t1_")
        rows = rows.with_columns(parent_id=pl.when(is_prefixed).then("parent_id").otherwise(bare))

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
