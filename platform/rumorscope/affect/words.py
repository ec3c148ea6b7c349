"""The author's own words: a post without what it quotes, whom it names and what the app added."""

import polars as pl

_NAME = r"[\w·-]"
_EDGE = r"(?-u:\b)"  # an ASCII word boundary, which also falls between a Latin and a Han letter

_ADDRESSES = (
    r"(?:地址|话题详情|详情)?[:：]?https?:(?://[!-~]*)?",  # CED cuts every link after "http:"
    rf"{_EDGE}(?:www\.[a-z0-9]|(?:t\.cn|t\.co|pic\.twitter\.com)/)[!-~]*",
    rf"[A-Za-z0-9._+-]+@[a-z0-9.-]+\.(?:com|org|net|edu|gov|cn|uk){_EDGE}",
    rf"^\s*(?:回[复覆復]|Reply)\s*@{_NAME}*\s*[:：]",
)
_QUOTES = (
    rf"(?s)(?:{_EDGE}[RM]T:?\s*)?(?:“\s*\.?@{_NAME}+.*”|\"\s*\.?@{_NAME}+:.*\")",  # own words may follow
    r"(?m)^\s*(?:>|&gt;)+ ?[A-Za-z\"“*].*$",  # Reddit
    r"推荐@\S+ 的帖子《.*》，大家也来看看吧～?",
)
_CHAINS = (
    r"//\s*@",
    rf"(?:{_EDGE}[RM]T:?\s*)?[“\"/|]*@{_NAME}+:",
    rf"[/|]+@{_NAME}+\s*[:：]",  # without the slash, a full-width colon addresses someone
    rf"{_EDGE}[RM]T:?\s*[“\"]?@\w",
)
_ADDITIONS = (
    rf"(?:^\s*\.)?@{_NAME}+(?:(?:\.[a-z0-9-]+)*\.(?:social|com|org|net){_EDGE})?(?:\s*：|\s+:\s)?",
    r"(?:[转轉][发發]此?(?:微[博薄]|博文))[。.:]?",
    r"[(（]分享自[^)）]*[)）]?",
    r"O?网页链接|查看图片|#热门微博#|#请插入话题名称#",
)
_STOCK = (
    r"(?i)^(?:[转轉][发發]?|微博转发|自动转发|分享(?:图片|自.{0,20})?|repost(?: weibo)?|retweet|rt"
    r"|\[(?:[转轉][发發]|deleted|removed)\])[\s。.!！~～:：]*$|^[\[(（~～]$"
)


def own_words(text: pl.Expr) -> pl.Expr:
    """Return what the author wrote, with single spaces, or "" if that is nothing.

    Quoted posts, links, mentions and app phrases such as 转发微博 are removed.

    Left in, a name such as @花怜伊人泪 would be read for its mood.
    """
    return (
        text.cast(pl.String)
        .fill_null("")
        .str.replace_all("|".join(_ADDRESSES), " ")
        .str.replace_all("|".join(f"(?:{quote})" for quote in _QUOTES), " ")
        .str.replace(f"(?s)(?:{'|'.join(_CHAINS)}).*", "")
        .str.replace_all("|".join(_ADDITIONS), " ")
        .str.replace_all(r"\s{2,}|[^\S ]", " ")
        .str.strip_chars()
        .str.replace(_STOCK, "")
    )
