"""Words that negate, refute, pass on or insist, in many languages."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

KINDS = ("insistence", "refutation", "hearsay", "negation")  # a phrase counts for the first that lists it
WITHOUT_WORD_ENDS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]"


def count_cues(texts: pl.Series) -> NDArray[np.float32]:
    """How many cues of each of `KINDS` each text has, and then how many question marks."""
    text = texts.str.normalize("NFKC").str.replace_many(["’", "İ"], ["'", "i"])
    text = text.str.to_lowercase().str.replace_all(_patterns()["ignored"], " ")
    counts = []
    for kind in KINDS:
        counts.append(text.str.count_matches(_patterns()[kind]))
        text = text.str.replace_all(_patterns()[kind], " ")
    return np.column_stack([*counts, text.str.count_matches("[?؟]")]).astype(np.float32)


@cache
def _patterns() -> dict[str, str]:
    lists = tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))
    return {kind: any_of(cues.split()) for kind, cues in lists.items()}


def any_of(cues: list[str]) -> str:
    """A regular expression for cues written as `cues.toml` says."""
    patterns = pl.Series(sorted(cues, key=len, reverse=True))
    patterns = patterns.str.replace_all("_", " ").str.replace_all(r"([^S\]])\*", r"${1}\w*")
    is_unspaced = patterns.str.contains(WITHOUT_WORD_ENDS)
    return "|".join([rf"\b(?:{'|'.join(patterns.filter(~is_unspaced))})\b", *patterns.filter(is_unspaced)])
