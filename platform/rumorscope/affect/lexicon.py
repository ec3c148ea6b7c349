"""Emotion lexicons: the built-in one, which `training/lexicon.py` makes, or a user's NRC or DUTIR file."""

from functools import cache, reduce
from itertools import chain
from pathlib import Path

import polars as pl

from rumorscope.affect.function_words import FUNCTION_WORDS, MODIFIERS
from rumorscope.affect.tokens import EMOJI, split_words
from rumorscope.errors import InputError

BUILTIN = Path(__file__).with_name("lexicon.tsv")
CATEGORIES = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")
POSITIVE, NEGATIVE = ("anticipation", "joy", "trust"), ("anger", "disgust", "fear", "sadness")
WINDOW = 2

MARKS = {
    "emoticons": rf"{EMOJI}|\[\p{{Han}}{{1,4}}\]|[:;]-?[()DP]",
    "exclamations": "[!！]",
    "questions": "[?？]",
    "ellipses": r"\.{3,}|…+|。{3,}",
    "capitals": r"\b\p{Lu}{2,}\b",
}
WORD_CLASSES = ("positive", "negative", *FUNCTION_WORDS)
FREQUENCIES = tuple(f"{category}_words" for category in CATEGORIES)
INTENSITIES = tuple(f"{category}_intensity" for category in CATEGORIES)
AUXILIARIES = tuple(f"{name}_rate" for name in (*MARKS, *WORD_CLASSES))

_DUTIR = {
    "anger": "NA",
    "anticipation": "PK",
    "disgust": "NE ND NN NK NL",
    "fear": "NI NC NG",
    "joy": "PA PE PB",
    "sadness": "NB NJ NH PF",
    "surprise": "PC",
    "trust": "PD PH PG",
}


def lexicon_scores(texts: pl.Series, name: str) -> pl.DataFrame:
    """Compute each text's FREQUENCIES, INTENSITIES (dual emotion eq. 5-11) and AUXILIARIES, per word."""
    lexicon = read_lexicon(name)
    vocabulary = chain(lexicon["word"], *FUNCTION_WORDS.values())
    text, word, category = pl.col("text"), pl.col("word"), pl.col("category")
    rows = texts.to_frame("text").with_row_index().with_columns(word=split_words(text, vocabulary))

    modifier = word.replace_strict(MODIFIERS, default=1.0)
    before = [
        pl.when(pl.col("index").shift(step) == pl.col("index")).then(modifier.shift(step)).otherwise(1.0)
        for step in range(1, WINDOW + 1)
    ]
    words = rows.select("index", "word").explode("word").with_columns(factor=reduce(pl.Expr.mul, before))
    function_words = words.select(
        "index", **{name: word.is_in(listed) for name, listed in FUNCTION_WORDS.items()}
    )
    emotion_words = words.join(lexicon, on="word").select(
        "index",
        **{f"{name}_words": pl.col("factor") * (category == name) for name in CATEGORIES},
        **{
            f"{name}_intensity": pl.col("factor") * pl.col("score") * (category == name)
            for name in CATEGORIES
        },
        positive=category.is_in(POSITIVE),
        negative=category.is_in(NEGATIVE),
    )

    totals = rows.select(
        "index",
        length=word.list.len().clip(1),
        **{name: text.str.count_matches(pattern) for name, pattern in MARKS.items()},
    )
    for matches in (function_words, emotion_words):
        totals = totals.join(matches.group_by("index").sum(), on="index", how="left", maintain_order="left")
    rates = totals.select((pl.exclude("index", "length").fill_null(0) / pl.col("length")).cast(pl.Float32))
    return rates.select(*FREQUENCIES, *INTENSITIES, pl.col(*MARKS, *WORD_CLASSES).name.suffix("_rate"))


@cache
def read_lexicon(name: str) -> pl.DataFrame:
    """Read a lexicon as `word`, `category` and `score`, which is in (0, 1]."""
    path = BUILTIN if name == "builtin" else Path(name).expanduser()
    try:
        entries = _dutir(path) if path.suffix.lower() == ".xlsx" else _nrc(path)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"The lexicon {name}: {str(error).splitlines()[0]}") from None
    entries = entries.with_columns(pl.col("word", "category").str.strip_chars().str.to_lowercase())
    entries = entries.filter(pl.col("category").is_in(CATEGORIES), pl.col("score") > 0, pl.col("word") != "")
    if entries.is_empty():
        raise InputError(
            f"The lexicon {name} has no entries. Give NRC's lines of word, emotion and score with tabs "
            "between them, or DUTIR's .xlsx file."
        )
    return entries.group_by("word", "category").max().sort("word", "category")


def _nrc(path: Path) -> pl.DataFrame:
    lines = pl.Series(path.read_text("utf-8-sig", errors="replace").splitlines(), dtype=pl.String)
    fields = (
        lines.str.split_exact("\t", 2).struct.rename_fields(["word", "category", "score"]).struct.unnest()
    )
    return fields.with_columns(pl.col("score").str.strip_chars().cast(pl.Float64, strict=False))


def _dutir(path: Path) -> pl.DataFrame:
    from python_calamine import CalamineError, load_workbook

    try:
        names, *rows = load_workbook(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    except (CalamineError, ValueError) as error:
        raise OSError(error) from None
    table = pl.DataFrame(
        {name: [str(row[names.index(name)]) for row in rows] for name in names if isinstance(name, str)}
    )
    categories = {code: category for category, codes in _DUTIR.items() for code in codes.split()}
    return table.select(
        word="词语",
        category=pl.col("情感分类").str.strip_chars().replace(categories),
        score=pl.col("强度").cast(pl.Float64, strict=False) / 9,
    )
