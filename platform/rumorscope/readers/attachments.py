"""Parsing a table's link and media columns, which tools fill with bare addresses, lists or JSON."""

import polars as pl

from rumorscope.readers.rows import stated

ADDRESS = r"""https?://[^\s"'|;,\]]+"""
VIDEO = r"(?i)\.(mp4|mov|webm|m3u8)\b|video"
SHORTEST_DISTINCTIVE_ID = 8  # a shorter one may turn up in any address


def with_attachments(rows: pl.DataFrame) -> pl.DataFrame:
    """Normalise the `links` and `media` columns. A `url` that holds the post's id becomes its `address`."""
    if "url" in rows and "address" not in rows:
        is_own = pl.col("url").str.contains(pl.col("id"), literal=True)
        is_distinctive = pl.col("id").str.len_bytes() >= SHORTEST_DISTINCTIVE_ID
        rows = rows.with_columns(address=pl.when(is_own, is_distinctive).then(stated("url")))
    if "links" in rows:
        cell = pl.col("links").fill_null("").str.replace_all("\\/", "/", literal=True)
        # X's entities also hold the short form of each link, and the pictures of its card.
        expanded = cell.str.extract_all(r"""expanded_url["']: ?["'][^"']+""").list.join(" ")
        rows = rows.with_columns(links=pl.when(expanded != "").then(expanded).otherwise(cell))
    if "media" in rows:
        kind = pl.when(pl.element().str.contains(VIDEO)).then(pl.lit("video")).otherwise(pl.lit("image"))
        each = pl.struct(address=pl.element(), kind=kind).struct.json_encode()
        listed = pl.col("media").str.extract_all(ADDRESS).list.eval(each).list.join(",")
        is_ours = pl.col("media").str.starts_with('[{"address":')
        as_json = pl.when(is_ours).then("media").when(listed != "").then("[" + listed + "]")
        rows = rows.with_columns(media=as_json)
    return rows
