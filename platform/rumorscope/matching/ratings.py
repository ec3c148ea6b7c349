"""What a publisher's rating means: false, true or mixed."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from itertools import product
from pathlib import Path

from rumorscope.decisions import FALSE, FINDINGS, MIXED, TRUE


@lru_cache(maxsize=4096)
def finding_of(rating: str | None) -> str | None:
    """Map a rating in any of some thirty languages, or None if it is unknown or settles nothing.

    Only whole phrases count, so "Not proven false" is not false. A rating that goes on to explain itself,
    as in "False. The photo is from 2011", is read by its opening.
    """
    if scale := re.fullmatch(
        r"(\d+(?:\.\d+)?) (?:of|on a scale of (\d+(?:\.\d+)?) to) (\d+(?:\.\d+)?)", rating or ""
    ):
        return _on_scale(float(scale[1]), float(scale[2] or 1), float(scale[3]))
    opening = re.split(r"[.:;!(。：，]|\s[-–—]\s", rating or "")[0]
    return _phrase_finding(_folded(rating or "")) or _phrase_finding(_folded(opening))


def _on_scale(value: float, worst: float, best: float) -> str | None:
    """Map the ends of a numeric scale to false and true. Publishers agree on nothing between."""
    return None if worst == best else FALSE if value == worst else TRUE if value == best else None


def _phrase_finding(phrase: str) -> str | None:
    lists = _phrases()
    bare = " ".join(word for word in phrase.split() if word not in lists["fillers"])
    for words, finding in product((phrase, bare), FINDINGS):
        if words in lists[finding]:
            return finding
    for qualifier in lists["partly"]:
        before, found, after = f" {bare} ".partition(f" {qualifier} ")
        if found and any((before.strip() or after.strip()) in lists[finding] for finding in FINDINGS):
            return MIXED
    return None


def _folded(text: str) -> str:
    plain = re.sub("[\u0300-\u036f\u064b-\u0655]", "", unicodedata.normalize("NFKD", text.casefold()))
    kept = (sign if unicodedata.category(sign)[0] in "LMN" and sign != "\ufe0f" else " " for sign in plain)
    return " ".join("".join(kept).replace("ı", "i").split())


@cache
def _phrases() -> dict[str, frozenset[str]]:
    lists = tomllib.loads(Path(__file__).with_name("ratings.toml").read_text("utf-8"))
    return {name: frozenset(map(_folded, phrases.split(","))) for name, phrases in lists.items()}
