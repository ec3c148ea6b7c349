"""Words and clauses, in scripts with and without spaces."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

import polars as pl

EMOJI = r"\p{Extended_Pictographic}"
EMOJI_CODES = range(0x2000, 0x1FB00)

_WORD = r"\p{Han}+|[\w&&\P{Han}]+(?:'[a-z]+)?"
_CLAUSE_END = r"[.,;:!?…—]+[\"'”’)]*\s|[。，；：！？…】\n]+[”」）]*|[,;!?]+\B"
_CONJUNCTION = (
    r"(?i)\s(?:and|but|or|so|yet|because|although|though|while|whereas|if|unless|since|when|however)\s"
    r"|但是|可是|不过|然而|因为|所以|而且|并且|如果|虽然|于是|否则"
)


def spell_emoji(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(_emoji_names())


def split_words(text: pl.Expr, vocabulary: Iterable[str]) -> pl.Expr:
    """Split text into lower-case words, with emoji spelt out.

    Chinese is cut at the vocabulary's longest matches, and what lies between two counts as one word.
    """
    chinese = sorted(
        filter(re.compile("[一-鿿]").match, set(vocabulary)), key=lambda word: (-len(word), word)
    )
    text = spell_emoji(text).str.to_lowercase().str.replace_all("’", "'", literal=True)
    if chinese:
        text = text.str.replace_many(chinese, [f" {word} " for word in chinese], leftmost=True)
    return text.str.extract_all(_WORD)


def split_clauses(text: pl.Expr) -> pl.Expr:
    """Split text after punctuation, which stays with its clause, and before conjunctions."""
    marked = spell_emoji(text).str.replace_all(_CLAUSE_END, "$0\x1f").str.replace_all(_CONJUNCTION, "\x1f$0")
    clause = pl.element().str.strip_chars()
    return marked.str.split("\x1f").list.eval(clause.filter(clause.str.contains(r"\p{L}")))


def mostly_chinese(text: pl.Expr) -> pl.Expr:
    """Whether the texts together are mostly Chinese, counting a Han character as three letters."""
    return 3 * text.str.count_matches(r"\p{Han}").sum() > text.str.count_matches(r"[\p{L}&&\P{Han}]").sum()


@cache
def _emoji_names() -> dict[str, str]:
    characters = pl.Series([chr(code) for code in EMOJI_CODES if unicodedata.category(chr(code)) == "So"])
    return {
        emoji: f" {unicodedata.name(emoji).lower()} "
        for emoji in characters.filter(characters.str.contains(EMOJI))
    }
