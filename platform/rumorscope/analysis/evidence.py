"""Readable evidence of coordination: the words and links that posts had in common."""

import polars as pl

from rumorscope.affect import own_words
from rumorscope.corpus import Corpus
from rumorscope.corpus.links import links_of


def shared_things(corpus: Corpus, post_ids: list[str]) -> dict[str, dict[str, str | None]]:
    """Return each of these posts' own `words`, and its links as `link`, by post id."""
    text = pl.concat_str("title", "text", separator=" ", ignore_nulls=True)
    posts = pl.concat(
        [corpus.news.select("id", "links", text=text), corpus.interactions.select("id", "links", "text")]
    ).filter(pl.col("id").is_in(post_ids))
    urls = pl.coalesce("links", links_of(posts.select("text"))).list.eval(pl.element().struct["url"])
    things = posts.select("id", words=own_words(pl.col("text")), link=urls.list.join(" "))
    return things.rows_by_key("id", named=True, unique=True)
