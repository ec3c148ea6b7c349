"""Words that negate, refute, pass on or insist, in many languages."""

import tomllib
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

KINDS = ("insistence", "refutation", "hearsay", "negation")  # a phrase counts for the first that lists it
WITHOUT_WORD_ENDS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]"


def count_cues(texts: pl.Series) -> NDArray[np.float32]:
    """Count each text's cues of each of `KINDS`, and then its question marks."""
    text = texts.str.normalize("NFKC").str.replace_many(["’", "İ"], ["'", "i"])
    text = text.str.to_lowercase()
    # Word ends are slow to find in a text that is not ASCII, so the scripts that have none are read apart.
    counts = _counts(
        text.str.replace_all(rf"[{WITHOUT_WORD_ENDS}，。！？：；、【】]+", "|"), has_word_ends=True
    )
    if text.str.contains(WITHOUT_WORD_ENDS).any():
        counts += _counts(text, has_word_ends=False)
    return np.column_stack([counts, text.str.count_matches("[?؟]")]).astype(np.float32)


def _counts(text: pl.Series, has_word_ends: bool) -> NDArray[np.uint32]:
    patterns, counts = _patterns(has_word_ends), []
    for earlier, kind in pairwise(("ignored", *KINDS)):
        text = text.str.replace_all(patterns[earlier], " ")
        counts.append(text.str.count_matches(patterns[kind]))
    return np.column_stack(counts)


@cache
def _patterns(has_word_ends: bool) -> dict[str, str]:
    lists = tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))
    return {kind: any_of(cues.split(), has_word_ends) for kind, cues in lists.items()}


def any_of(cues: list[str], has_word_ends: bool) -> str:
    """Build a regular expression for the cues in scripts with word ends, or for the rest. See `cues.toml`."""
    patterns = pl.Series(sorted(cues, key=len, reverse=True))
    patterns = patterns.str.replace_all("_", " ").str.replace_all(r"([^S\]])\*", r"${1}\w*")
    alternatives = "|".join(patterns.filter(patterns.str.contains(WITHOUT_WORD_ENDS) != has_word_ends))
    return rf"\b(?:{alternatives})\b" if has_word_ends else alternatives
