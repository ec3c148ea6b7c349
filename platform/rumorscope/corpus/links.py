"""The links that posts share, tidied so that two spellings of one address are equal. None is ever opened."""

from collections.abc import Callable
from functools import cache

import polars as pl

from rumorscope.corpus.tables import DETAILS

# Scripts without spaces run straight on from an address.
_SIGN = r"""[[!-~\p{L}]&&[^"<>()\[\]{}|\\^`\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]"""
ADDRESS = rf"(?i-u:https?)://(?:{_SIGN}|\({_SIGN}*\))+…?"
TRACKERS = r"utm_\w+|fbclid|gclid|dclid|msclkid|yclid|igshid|igsh|mibextid|mc_[ce]id|ref_src|ref_url|smid"
# X lists a tweet's own pictures, and the rest of a long one, among its links.
NO_LINK = r"^https?://(?:pic\.)?(?:twitter|x)\.com/(?:i/web/status/.*|.*/(?:photo|video)/\d)$"
LONGEST = 2000


def links_of(posts: pl.DataFrame) -> pl.Series:
    """Extract each post's links, or null, from `text` and any `title`, `url` and `links` columns.

    `links` is text too, with the addresses that the platform states. Where it is set, shortened addresses are
    skipped.
    """
    fields = [name for name in ("links", "url", "title", "text") if name in posts and posts[name].count()]
    found = pl.DataFrame()
    if fields:
        has_link = pl.any_horizontal(pl.col(fields).str.contains("://", literal=True))
        found = posts.with_row_index("row").filter(has_link)
    if found.is_empty():
        return pl.Series("links", dtype=DETAILS["links"]).extend_constant(None, posts.height)

    text = pl.concat_str(fields, separator=" ", ignore_nulls=True)
    text = text.str.replace_many([",http", ";http", "//@"], [" http", " http", " @"])
    url = pl.col("url")
    is_shortened = url.str.contains("://t.co/", literal=True) | url.str.ends_with("...")
    found = (
        found.select(
            "row",
            url=text.str.extract_all(ADDRESS),
            is_stated=pl.col("links").is_not_null() if "links" in fields else False,
            own=pl.col("address") if "address" in posts else None,
        )
        .explode("url")
        .filter(~url.str.ends_with("…"), ~(pl.col("is_stated") & is_shortened), url.ne_missing(pl.col("own")))
    )
    found = found.select("row", url=_tidied(found["url"])).filter(~url.str.contains(NO_LINK))
    hosts = found["url"].str.extract(r"^https?://(?:[^/@]*@)?([^/]+?)\.?(?::\d+)?/")
    found = found.with_columns(domain=_mapped(hosts, _domain)).unique(["row", "url"], maintain_order=True)
    lists = found.group_by("row").agg(links=pl.struct("url", "domain"))
    rows = pl.select(row=pl.int_range(posts.height, dtype=pl.UInt32))
    return rows.join(lists, "row", "left", maintain_order="left")["links"]


def _tidied(urls: pl.Series) -> pl.Series:
    """Normalise URLs as a browser would, without trackers and fragments. Invalid ones become null."""
    from ada_url import normalize_url

    def normal(url: str) -> str | None:
        try:
            return normalize_url(url) if len(url) <= LONGEST else None
        except ValueError:
            return None

    url = (
        pl.first()
        .str.replace(r"#([^!/].*)?$", "")
        .str.replace_all(rf"([?&])(?:(?:{TRACKERS})=[^&#]*&?)+", "$1")
    )
    bare = urls.to_frame().select(url.str.strip_chars_end(".,;:!?&'*")).to_series()
    return _mapped(bare, normal)


def _mapped(values: pl.Series, function: Callable[[str], str | None]) -> pl.Series:
    """Map a series through a function, calling it once for each distinct value."""
    distinct = values.drop_nulls().unique()
    results = pl.Series([function(value) for value in distinct.to_list()], dtype=pl.String)
    return values.replace_strict(distinct, results, default=None, return_dtype=pl.String)


def _domain(host: str) -> str:
    """Return the registered domain: `bbc.co.uk` for `www.news.bbc.co.uk`."""
    is_number = host[-1].isdigit() or host.startswith("[")
    return host if is_number else _private_suffix()(host) or host


@cache
def _private_suffix() -> Callable[[str], str | None]:
    from publicsuffixlist import PublicSuffixList  # it reads the list that it ships with

    return PublicSuffixList().privatesuffix
