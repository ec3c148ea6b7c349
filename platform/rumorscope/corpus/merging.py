"""How a new statement about a post or an account meets the earlier ones."""

import polars as pl

from rumorscope.corpus.records import CONTRADICTS_LABEL, DUPLICATE, ID_TAKEN, IN_TWO_PLACES, POSTS, ROWS
from rumorscope.corpus.tables import USERS, empty, filled, stacked
from rumorscope.corpus.versions import without_outdated

EMBEDDED = pl.col("embedded").fill_null(False)
ROW_NUMBER = r"^\D{0,4}\d{1,5}$"  # `7`, `r7` or `row 7`, which the next sheet will have too
SORTED_BY = [name for name, dtype in POSTS.items() if not dtype.is_nested()]


def distinct_posts(rows: pl.DataFrame, stored: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Splits usable rows into one post for each id, and the rows that are rejected.

    An embedded copy of a post that is stated elsewhere is in neither, nor is an earlier version of one.
    """
    if stored.is_empty() and not rows["id"].is_duplicated().any():
        return rows[list(POSTS)], empty(ROWS)
    rows, unlike_stored = _same_posts(rows, stored)
    if stored.height and rows["embedded"].any():
        # A copy may be cut short, so it changes a stored post's words only if it is of an edit.
        has_text = pl.col("id").is_in(stored.drop_nulls("text")["id"].implode())
        has_links = pl.col("id").is_in(stored.drop_nulls("links")["id"].implode())
        is_copy = EMBEDDED & pl.col("edited_at").is_null()
        rows = rows.with_columns(
            text=pl.when(~(is_copy & has_text)).then("text"),
            links=pl.when(~(is_copy & has_links)).then("links"),
        )
    rows, contradicting = _same_labels(rows, stored)
    rejected = [
        unlike_stored.with_columns(problem=pl.lit(ID_TAKEN)),
        contradicting.with_columns(problem=pl.lit(CONTRADICTS_LABEL)),
    ]
    is_repeated = rows["id"].is_duplicated()
    if not is_repeated.any():
        return rows.select(*POSTS), pl.concat(rejected).select(*ROWS)

    # Repeated rows are ranked by content, so their order in the file changes nothing.
    own_parent = pl.col("parent_id").eq_missing(pl.col("id"))
    repeated = rows.filter(is_repeated).sort(
        EMBEDDED, own_parent, "yearless", "time", *SORTED_BY, nulls_last=True
    )
    repeated, unlike_first = _same_posts(repeated, repeated.unique("id", keep="first"))
    merged = _first_stated(_with_links_of_first_text(without_outdated(repeated.select(*POSTS))))
    is_moved = pl.any_horizontal(
        pl.col(name) != pl.col(name).first().over("id") for name in ("news_id", "parent_id")
    )
    repeated = repeated.with_columns(
        problem=pl.when(is_moved & ~own_parent).then(pl.lit(IN_TWO_PLACES)).otherwise(pl.lit(DUPLICATE))
    )
    rejected += [
        unlike_first.with_columns(problem=pl.lit(ID_TAKEN)),
        repeated.filter(~pl.struct("id", "edited_at").is_first_distinct(), ~EMBEDDED),
    ]
    return stacked([filled(rows[list(POSTS)]).filter(~is_repeated), merged], POSTS), pl.concat(
        rejected
    ).select(*ROWS)


def _same_posts(rows: pl.DataFrame, known: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that can be the known post of their id, edited or timed anew, and those that cannot."""
    if known.is_empty():
        return rows, rows.clear()

    def differs(name: str) -> pl.Expr:
        return (pl.col(name) != pl.col(f"{name}_known")).fill_null(False)

    fields = ["id", "user_id", "time", "parent_id", "title", "text", "edited_at"]
    both = rows.select(*fields, "embedded").join(
        known.select(fields), on="id", how="left", suffix="_known", maintain_order="left"
    )
    is_one_post = (
        (pl.col("time") == pl.col("time_known")).fill_null(False)
        | (pl.coalesce("edited_at", "edited_at_known").is_not_null() & ~pl.col("id").str.contains(ROW_NUMBER))
        | (EMBEDDED & pl.col("time").is_null())
    )
    reworded = differs("title") | differs("text")
    both = both.with_columns(
        is_other=differs("user_id") | ((differs("parent_id") | reworded) & ~is_one_post), reworded=reworded
    )
    is_other = both["is_other"]
    if both["reworded"].any():
        is_other = is_other | _only_shares_a_number(both)
    return rows.filter(~is_other), rows.filter(is_other)


def _only_shares_a_number(both: pl.DataFrame) -> pl.Series:
    """A row number and a day do not make two posts one. An edit then has to keep half of the words."""

    def words(suffix: str) -> pl.Expr:
        text = pl.concat_str(f"title{suffix}", f"text{suffix}", separator=" ", ignore_nulls=True)
        return pl.when("is_weak").then(text).str.to_lowercase().str.extract_all(r"\p{Han}|[\w--\p{Han}]+")

    is_vague = pl.any_horizontal(pl.col("user_id", "user_id_known").is_null())
    is_vague |= pl.col("time") == pl.col("time").dt.truncate("1d")
    is_weak = pl.col("reworded") & pl.col("id").str.contains(ROW_NUMBER) & is_vague
    both = both.with_columns(is_weak=is_weak).select(new=words(""), old=words("_known"))
    shared, either = pl.col("new").list.set_intersection("old"), pl.col("new").list.set_union("old")
    return both.select((shared.list.len() * 2 < either.list.len()).fill_null(False)).to_series()


def _same_labels(rows: pl.DataFrame, stored: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that agree with the first label of their id, and those that contradict it."""
    if not rows["label"].count():
        return rows, rows.clear()
    labels = pl.concat([stored.select("id", "label"), rows.select("id", "label")]).drop_nulls()
    first = rows.select("id").join(labels.unique("id", keep="first"), "id", "left", maintain_order="left")
    contradicts = (rows["label"] != first["label"]).fill_null(False)
    return rows.filter(~contradicts), rows.filter(contradicts)


def distinct_users(users: pl.DataFrame) -> pl.DataFrame:
    """One profile for each account. A post count only grows, so the highest marks the newest profile."""
    return _first_stated(users.sort("posts", *USERS, descending=True, nulls_last=True))


def changes(new: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """The rows of `new` that add or change something, with the stored values that they leave unsaid."""
    is_known = new["id"].is_in(stored["id"].implode())
    said = new.filter(is_known)
    old = said.select("id").join(stored, on="id", maintain_order="left").select(new.columns)
    both = pl.concat([said, old])
    if "links" in new:
        both = _with_links_of_first_text(without_outdated(both))
    fields = [column.name for column in both if column.count() or old[column.name].count()]
    merged = said.with_columns(
        pl.coalesce(both[name][: said.height], both[name][said.height :]) for name in fields
    )
    differs = merged.select(
        pl.any_horizontal(pl.col(name).ne_missing(old[name]) for name in fields or ["id"])
    )
    return pl.concat([new.filter(~is_known), merged.filter(differs.to_series())])


def replacements(new: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """The rows of `new` that differ from the stored ones, which they take the place of whole."""
    old = new.select("id").join(stored, on="id", how="left", maintain_order="left")
    is_new = ~pl.col("id").is_in(stored["id"].implode())
    return new.filter(
        pl.any_horizontal(is_new, *(pl.col(name).ne_missing(old[name]) for name in new.columns))
    )


def _with_links_of_first_text(statements: pl.DataFrame) -> pl.DataFrame:
    """Links go with the words that they were found in."""
    if not statements["links"].count():
        return statements
    is_replaced = (pl.col("text") != pl.col("text").drop_nulls().first().over("id")).fill_null(False)
    return statements.with_columns(links=pl.when(~is_replaced).then("links"))


def _first_stated(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.group_by("id", maintain_order=True).agg(pl.all().drop_nulls().first())
