"""Replies to learn from and to test on, as frames of `text` (own words), `label` and `source`."""

import html
import tomllib
from functools import cache
from pathlib import Path

import orjson
import polars as pl
from xxhash import xxh3_64_hexdigest

from rumorscope.affect import own_words
from training.affect.corpora import read_rumoureval
from training.signals.post_corpora import CLAIM_LANGUAGES, checkthat_claims

LABELLED = Path(__file__).with_name("labelled-replies.toml")
RUSTANCE_LABELS = {"s": "support", "d": "deny", "q": "query", "c": "comment"}
# GoEmotions' classes among which denials and doubts hide.
CONTRARY_MOODS = {"confusion", "curiosity", "disapproval", "neutral", "realization"}


@cache
def rumoureval(data: Path) -> pl.DataFrame:
    """RumourEval's posts, with their `split`, and `is_root` for those that open a thread."""
    rows = read_rumoureval(data / "rumoureval2019" / "rumoureval2019")
    return rows.select(
        "text", "split", "is_root", label=pl.col("labels").list.first(), source=pl.lit("pheme9")
    )


def covid19(data: Path) -> pl.DataFrame:
    rows = pl.read_csv(data / "stance" / "covid19.csv", infer_schema=False)
    return replies(rows["reply"], "covid19").with_columns(label=rows["stance"])


def rustance(data: Path) -> pl.DataFrame:
    rows = pl.read_csv(data / "stance" / "rustance.csv", separator=";")
    texts = rows["Text"].str.replace_all(r"@\([^)]*\)", "@name")  # this corpus writes a mention so
    return replies(texts, "rustance").with_columns(label=rows["Stance"].replace_strict(RUSTANCE_LABELS))


@cache
def crowd(data: Path) -> pl.DataFrame:
    """The distinct replies of PHEME and CED. A few are model-labelled, and the rest have a null label."""
    pheme = [orjson.loads(path.read_bytes())["text"] for path in data.glob("pheme5/*/*/*/*/reactions/*.json")]
    ced = [
        row["text"] for path in data.glob("ced/*/*-repost/*.json") for row in orjson.loads(path.read_bytes())
    ]
    labels = {
        key: label
        for groups in tomllib.loads(LABELLED.read_text()).values()
        for label, keys in groups.items()
        for key in keys.split()
    }
    rows = _distinct(pl.concat([replies(pl.Series(pheme), "pheme9"), replies(pl.Series(ced), "ced")]))
    return rows.with_columns(
        label=pl.Series([labels.get(fingerprint(text)) for text in rows["text"]], dtype=pl.String)
    )


def fingerprint(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())[:10]


def moods(data: Path) -> pl.DataFrame:
    """Comments that show anger, sympathy, amusement and the like, and so are seldom denials."""
    names = (data / "goemotions" / "emotions.txt").read_text().split()
    contrary = [str(names.index(name)) for name in CONTRARY_MOODS]
    rows = pl.read_csv(data / "goemotions" / "train.tsv", separator="\t", has_header=False)
    rows = rows.filter(pl.nth(1).str.split(",").list.set_intersection(contrary).list.len() == 0)
    return _distinct(replies(rows.to_series().str.replace_all("[NAME]", "Sam", literal=True), "goemotions"))


def foreign_sentences(data: Path) -> pl.DataFrame:
    """Sentences of Dutch, Turkish, Arabic, Bulgarian and Spanish tweets, with no labels."""
    spanish = data / "checkthat" / "2022_checkworthy" / "CT22_spanish_1A_checkworthy_train.tsv"
    tweets = [checkthat_claims(data, language, "train")["text"] for language in CLAIM_LANGUAGES[1:]]
    tweets.append(pl.read_csv(spanish, separator="\t", quote_char=None, infer_schema=False)["tweet_text"])
    plain = pl.concat(tweets).str.replace_all(r"https?://\S+|#\w+", "")
    sentences = plain.str.extract_all(r"[^.!?؟]{8,}[.!?؟]*").explode().drop_nulls()
    return _distinct(replies(sentences.filter(sentences.str.len_chars() < 100), "checkthat"))


def replies(texts: pl.Series, source: str) -> pl.DataFrame:
    rows = pl.DataFrame({"text": [html.unescape(text or "") for text in texts]})
    return rows.select(own_words(pl.col("text")), source=pl.lit(source))


def _distinct(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("text") != "").unique("text", keep="first").sort("text")
