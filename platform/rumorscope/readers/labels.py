"""Normalising labels, and refusing those whose meaning is unclear."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

import polars as pl

from rumorscope.errors import InputError
from rumorscope.readers.rows import MISSING

CODE = re.compile(r"[-+\d.,]+|yes|no|y|n")
RUMOUR, NON_RUMOUR = re.compile(r"rumou?rs?"), re.compile(r"no[nt][ _-]?rumou?rs?")
UNTRUE, TRUE = {"fake", "false"}, {"real", "true"}
VERDICT = re.compile(
    r"((non?|not|mostly|partly|partially|half|barely) ?)?"
    r"(rumou?rs?|fake|false|real|true|accurate|correct|verified|reliable|[md]isinformation)( news)?"
    r"|un(verified|proven|true|reliable|known|clear)|in(accurate|correct)|misleading|mix(ed|ture)|satire"
    r"|hoax|pants( on)? fire|missing context|debunked|fabricated|genuine|legit"
    r"|fals[oa]|verdadei?r[oa]|faux|vrai|falsch|wahr|非?谣言|[真假]|真实|虚假"
)


def is_verdict(word: str) -> bool:
    """Whether a lower-case word is one that labels commonly use."""
    return bool(VERDICT.fullmatch(word))


def _word(label: str) -> str:
    word = unicodedata.normalize("NFKC", label).strip().lower().rstrip(".。")
    return re.sub(r"^(-?\d+)\.0+$", r"\1", word)


def relabelled(posts: pl.DataFrame, meanings: Mapping[str, str]) -> pl.DataFrame:
    """Normalise the labels and apply `--label`. A code such as 0 or 1 that it does not explain is refused."""
    if not (found := posts["label"].drop_nulls().unique(maintain_order=True).to_list()):
        return posts
    given = {_word(raw): _word(label) for raw, label in meanings.items()}
    words = {raw: given.get(_word(raw), "" if _word(raw) in MISSING else _word(raw)) for raw in found}
    codes = [raw for raw in found if _word(raw) not in given and CODE.fullmatch(words[raw])]
    if (coded := posts.filter(pl.col("label").is_in(codes), pl.col("problem").is_null())).height:
        first = coded.row(0, named=True)
        flags = " ".join(f"--label {code}=WORD" for code in sorted({words[raw] for raw in codes})[:6])
        raise InputError(
            f"{place(first)}: the label {first['label']!r} is a code, and data sets use the same codes for "
            f"opposite classes. Say what each means, such as fake or real: {flags}. "
            "If these are no labels, leave them out with --column label="
        )
    labels = {raw: word or None for raw, word in words.items()}
    return posts.with_columns(pl.col("label").replace_strict(labels, default=None, return_dtype=pl.String))


def place(row: Mapping[str, object]) -> str:
    """Format a row's file and line for a message."""
    return f"{row['file']}, line {row['line']}" if row["line"] else str(row["file"])


def check_not_pooled(dataset: str, parts: Iterable[set[str]]) -> None:
    """Refuse to mix rumour labels and veracity labels from different sources in one data set.

    Each part holds the labels of one file, or the stored ones. A single file may mix them as its own scheme.
    """
    parts = list(parts)
    labels = set().union(*parts)
    if _mixes_schemes(labels) and not any(map(_mixes_schemes, parts)):
        raise InputError(
            f"The data set {dataset} would pool rumour labels with veracity labels "
            f"({', '.join(sorted(labels))}), though a rumour may be true. "
            "Use another --dataset, or say what they mean with --label."
        )


def _mixes_schemes(labels: set[str]) -> bool:
    """Whether labels hold rumour with fake or false, or rumour and non-rumour with any veracity."""
    has_both = any(map(NON_RUMOUR.fullmatch, labels))
    veracity = UNTRUE | TRUE | {"unverified"} if has_both else UNTRUE
    return any(map(RUMOUR.fullmatch, labels)) and bool(labels & veracity)
