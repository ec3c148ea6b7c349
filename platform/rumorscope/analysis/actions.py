"""The actions that accounts may coordinate on: reposting a post, writing some words, sharing a link."""

import polars as pl

from rumorscope.affect import own_words
from rumorscope.corpus import Corpus
from rumorscope.corpus.links import links_of

FEWEST_BYTES = 18  # of letters and digits: three or four English words, or six Chinese characters
FEWEST_LETTERS = 5
EMOTICON = r"\[[^\[\]\s]{1,8}\]"
QUOTED = r"(?s)(?://\s*@|(?-u:\b)RT @).*"
BARE_HOST = r"^https?://[^/]+/$"  # names nothing in particular


def actions_of(corpus: Corpus) -> pl.DataFrame:
    """Return a row for each post with an account and a time, with hashes `repost`, `words` and `link`.

    Words and links that a response only repeats from its root are left out. Only the first of the other links
    counts, or two posts with three links in common would pass for three meetings.
    """
    own = pl.when(pl.col("url").ne_missing(pl.col("address"))).then("url")
    text = pl.concat_str("title", "text", own, separator=" ", ignore_nulls=True)
    roots = _with_content(
        corpus.news.select("id", "time", "links", news_id="id", account="author", text=text)
    )
    inherited = roots.select("news_id", root_words="words", root_links=pl.col("links").fill_null([]))
    responses = corpus.interactions.select(
        "id", "time", "news_id", "kind", "text", "links", account="user_id"
    )
    responses = (
        _with_content(responses)
        .join(inherited, on="news_id", maintain_order="left")
        .with_columns(
            words=pl.when(pl.col("words").ne_missing(pl.col("root_words"))).then("words"),
            links=pl.col("links").list.set_difference("root_links"),
            repost=pl.when(pl.col("kind").is_in(["repost", "quote"])).then(pl.col("news_id").hash()),
        )
    )
    posts = pl.concat([roots, responses], how="diagonal").drop_nulls(["account", "time"])
    link, seconds = pl.col("links").list.first(), pl.col("time").dt.epoch("ms") / 1000
    return posts.select("id", "news_id", "account", "repost", "words", link=link, seconds=seconds)


def _with_content(posts: pl.DataFrame) -> pl.DataFrame:
    """Replace `text` by a hash of its own words, if they are distinctive, and `links` by their hashes."""
    words = own_words(pl.col("text")).str.replace_all(rf"{EMOTICON}|\W", "").str.to_lowercase()
    # Laughter and other repeated letters are long, and say nothing.
    is_varied = pl.col("words").str.head(40).str.split("").list.n_unique() >= FEWEST_LETTERS
    is_distinctive = (pl.col("words").str.len_bytes() >= FEWEST_BYTES) & is_varied
    texts = posts.select(pl.col("text").drop_nulls().unique())
    contents = texts.with_columns(
        words=words,
        typed=links_of(texts.select(pl.col("text").str.replace(QUOTED, ""))),
        quotes=pl.col("text").str.contains(QUOTED),
    ).with_columns(words=pl.when(is_distinctive).then(pl.col("words").hash()))
    # The stored links include those of words that are only passed on, and 0.1.0 stored none.
    links = pl.when("quotes").then("typed").otherwise(pl.coalesce("links", "typed"))
    url = pl.element().struct["url"]
    hashes = (
        url.filter(~url.str.contains(BARE_HOST))
        .str.replace(r"^https?://(?:www\.)?", "")
        .str.strip_suffix("/")
        .hash()
    )
    posts = posts.join(contents, on="text", how="left", maintain_order="left")
    return posts.with_columns(links=links.list.eval(hashes)).drop("text", "typed", "quotes")
