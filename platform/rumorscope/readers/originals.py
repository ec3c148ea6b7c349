"""Finding the originals of rows that are typed as reposts but name no parent."""

import polars as pl

from rumorscope.corpus.records import NO_ORIGINAL
from rumorscope.readers.rows import content_ids

RETWEET = r"(?s)^RT @(?<author>\w+):? (?<words>.+)"
COMPARED = 80  # characters, as X cuts a retweet's copy short


def with_originals(rows: pl.DataFrame, column: str) -> tuple[pl.DataFrame, list[str]]:
    """Link each such repost to the post with the same words. Return the rows and notes for the user.

    An absent original is created if the row names its author. Otherwise the row is rejected.
    """
    names_none = pl.col("parent_id").is_null() & (pl.col("news_id") == pl.col("id")).fill_null(True)
    is_orphan = names_none & pl.col("kind").is_in(["repost", "like"]) & pl.col("problem").is_null()
    notes = []
    if answers := rows.select((names_none & pl.col("kind").is_in(["reply", "quote"])).sum()).item():
        notes.append(
            f"Replies and quotes in {column!r} that name no parent were read as posts: {answers:,}. "
            "--column parent_id=NAME names the parents."
        )
    if not rows.select(is_orphan.any()).item():
        return rows, notes

    rows = rows.with_columns(
        pl.lit(None, pl.String).alias(name) for name in ("text", "name", "forwarded_from") if name not in rows
    )
    # Telethon prints a forward's whole header, of which the first number is the source.
    source = pl.col("forwarded_from").replace("", None).str.replace(r"(?s)^\w+\(.*?_id=(\d+).*", "$1")
    parts = pl.col("text").str.extract_groups(RETWEET).struct
    rows = rows.with_columns(
        orphan=is_orphan,
        author=pl.coalesce(parts["author"], source),
        words=pl.coalesce(parts["words"], "text"),
    )
    rows = rows.with_columns(
        opening=pl.col("words").str.strip_chars().str.strip_suffix("…").str.head(COMPARED)
    )
    stated = rows.filter(
        pl.col("kind").ne_missing("repost"), pl.col("opening") != "", ~pl.col("orphan").fill_null(False)
    )
    # A retweet names the author, which tells apart those who posted the same words.
    by_author = pl.concat(stated.select("opening", author=name, own="id") for name in ("name", "user_id"))
    by_words = stated.select("opening", same="id").unique("opening", keep="none")
    rows = rows.join(
        by_author.unique(["opening", "author"], keep="first"),
        ["opening", "author"],
        "left",
        maintain_order="left",
    )
    rows = rows.join(by_words, "opening", "left", maintain_order="left")

    copies = rows.select(text="opening", user_id="author")
    made = pl.when(pl.col("author").is_not_null()).then(content_ids(copies))
    rows = rows.with_columns(made=pl.when("orphan", pl.coalesce("own", "same").is_null()).then(made))
    original = pl.when("orphan").then(pl.coalesce("own", "same", "made"))
    absent = rows.drop_nulls("made").unique("made", keep="first", maintain_order=True)
    rows = rows.with_columns(
        parent_id=pl.coalesce("parent_id", original),
        news_id=pl.when("orphan").then(None).otherwise("news_id"),
        problem=pl.coalesce("problem", pl.when("orphan", original.is_null()).then(pl.lit(NO_ORIGINAL))),
    ).drop("orphan", "author", "words", "opening", "own", "same", "made")
    absent = absent.select("line", id="made", user_id="author", text="words", embedded=True)
    notes.append(f"Reposts in {column!r} name no original, so it was looked for by their words.")
    return pl.concat([rows, absent], how="diagonal"), notes
