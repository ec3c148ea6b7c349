"""A plain table's ids, and the links between its rows."""

import re
from collections.abc import Iterator
from decimal import Decimal

import polars as pl

from rumorscope.corpus.records import NO_TIMES, UPWARD
from rumorscope.errors import InputError
from rumorscope.readers.columns import KIND_WORDS, key
from rumorscope.readers.originals import with_originals
from rumorscope.readers.references import ID_IN_ADDRESS, NO_PARENT
from rumorscope.readers.rows import as_id, content_ids, stated, truth

LINKS = ("parent_id", "repost_of", "quote_of", "news_id")
IDS = ("id", *LINKS, "user_id")
NOBODY = ("[deleted]", "[removed]", "deleted", "[unknown]")
TYPING = ("forwarded_from", "is_repost", "kind")  # the fields that may type a row as a repost
LONG_IDS_TRIED = 200


def _is_rounded(number: str) -> bool:
    """Whether a long number looks rounded: to a spreadsheet's 15 digits, or as JavaScript prints a float."""
    return not number[15:].strip("0") or (
        number.endswith("0") and Decimal(repr(float(number))) == int(number)
    )


def _ids_from_addresses(parents: pl.Series, ids: pl.Series) -> pl.Series:
    """Replace the parents' addresses by the ids that end them, if those match rows of the table."""
    if not parents.str.starts_with("http").any():
        return parents
    ends = parents.str.replace(ID_IN_ADDRESS, "$1")
    return ends if (ends.is_in(ids.implode()) & (ends != parents)).any() else parents


def _with_references(rows: pl.DataFrame) -> pl.DataFrame:
    """Fill the link columns from X's `referenced_tweets`, written as JSON or as Python prints it."""

    def referenced(kind: str) -> pl.Expr:
        reference = pl.col("references").str.extract(rf"([^{{}}<>]*\b{kind}\b[^{{}}<>]*)")
        return reference.str.extract(r"\bid\W{1,5}(\d+)")

    kinds = {"parent_id": "replied_to", "repost_of": "retweeted", "quote_of": "quoted"}
    return rows.with_columns(pl.coalesce(field, referenced(kind)) for field, kind in kinds.items())


class Ids:
    """Tidies the ids of one table and links its rows, batch by batch."""

    def __init__(self, file: str, columns: dict[str, str]) -> None:
        self.file, self.columns = file, columns
        self.nothing = list(NO_PARENT)  # values that mean "no parent", unless a post has that id

    def tidied(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Normalise the id columns and refuse rounded ids.

        With no id column, ids are made from the content.
        """
        fields = [field for field in IDS if field in self.columns]
        rows = rows.with_columns(stated(field, *(NOBODY if field == "user_id" else ())) for field in fields)
        for field in fields:
            self._check_not_rounded(rows, field)
        rows = rows.with_columns(as_id(pl.col(fields)))
        return rows if "id" in fields else rows.with_columns(id=content_ids(rows))

    def _check_not_rounded(self, rows: pl.DataFrame, field: str) -> None:
        ids = pl.col(field)
        rows = rows.select("line", field)
        floats = rows.filter(ids.str.contains_any([".", ",", "+"]))
        digits = ids.str.extract(r"^(\d{16,})\.0+$").cast(pl.Int128, strict=False)
        inexact = (digits > 2**53) & (digits.cast(pl.Float64).cast(pl.Int128, strict=False) == digits)
        is_scientific = ids.str.contains(r"^\d([.,]\d+)?[eE]\+\d+$|^\d[.,]\d+[eE]\d+$")
        rounded = floats.filter(is_scientific | inexact) if floats.height else floats
        long = rows.filter(ids.str.len_bytes() >= 18).head(LONG_IDS_TRIED)
        numbers = {
            found[1] for value in long[field] if (found := re.fullmatch(r"([0-9]{18,30})(\.0+)?", value))
        }
        many = long.height > 1 if field == "id" else len(numbers) > 2
        if many and numbers and all(map(_is_rounded, numbers)):
            rounded = long
        if rounded.height:
            line, value = rounded.row(0)
            raise InputError(
                f"{self.file}, line {line}: a spreadsheet, or another program that took them for numbers, "
                f"has rounded the ids in {self.columns[field]!r} ({value}). The lost digits cannot be "
                "restored: export the posts again, with ids as text."
            )

    def linked(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
        """Derive `kind`, `parent_id` and `news_id` from the link columns.

        Return the rows and notes for the user.
        """
        notes = []
        ids = rows["id"].filter(rows["id"].is_in(self.nothing))
        nothing = self.nothing = [word for word in self.nothing if word not in ids]
        links = [field for field in LINKS[:3] if field in self.columns]
        if met := {
            word for field in links for word in rows[field].filter(rows[field].is_in(nothing)).unique()
        }:
            notes.append(f"A parent of {' or '.join(sorted(met))} was read as none.")
            rows = rows.with_columns(pl.col(links).replace(nothing, [None] * len(nothing)))
        rows = rows.with_columns(_ids_from_addresses(rows[field], rows["id"]) for field in links)
        if "references" in rows:
            rows, links = _with_references(rows), list(LINKS[:3])
        # Reddit's tables name a parent t1_ID or t3_ID, and mostly the post itself ID.
        rows = rows.with_columns(pl.col("id", *LINKS).str.replace(r"^t3_([0-9a-z]{5,})$", "$1"))
        bare = pl.col("parent_id").str.replace(r"^t1_([0-9a-z]{5,})$", "$1")
        is_prefixed = pl.col("id").str.starts_with("t1_")
        rows = rows.with_columns(parent_id=pl.when(is_prefixed).then("parent_id").otherwise(bare))

        reposts = pl.col("repost_of").is_not_null()
        quotes = pl.col("quote_of").is_not_null() & pl.col("parent_id").is_null()
        thread = pl.when(pl.col("news_id") != pl.col("id")).then("news_id")
        rows = rows.with_columns(
            kind=pl.coalesce(
                *self._kinds(), pl.when(reposts).then(pl.lit("repost")).when(quotes).then(pl.lit("quote"))
            ),
            parent_id=pl.coalesce("repost_of", "parent_id" if links else thread, "quote_of"),
            news_id=pl.when(reposts | quotes).then(thread).otherwise("news_id"),
        )
        if typed := [self.columns[field] for field in TYPING if field in self.columns]:
            rows, remarks = with_originals(rows, typed[0])
            notes += remarks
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

    def _kinds(self) -> Iterator[pl.Expr]:
        """Yield the expressions that may give a row's kind, in order of precedence.

        An unknown word is kept, to be rejected later, only if the column is named `kind`.
        """
        word = stated("kind").str.to_lowercase().str.replace_all("[_-]", " ")
        if key(self.columns.get("kind", "")) == "kind":
            yield word.replace(KIND_WORDS)
        elif "kind" in self.columns:
            yield word.replace_strict(KIND_WORDS, default=None, return_dtype=pl.String)
        if "is_repost" in self.columns:
            yield pl.when(truth("is_repost")).then(pl.lit("repost"))
        if "forwarded_from" in self.columns:
            yield pl.when(stated("forwarded_from", "false", "0").is_not_null()).then(pl.lit("repost"))
