from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import rumorscope
from rumorscope.evaluation.audit import audit
from rumorscope.evaluation.folds import split_folds
from support import T0, corpus_of, post

IS_FAKE = pl.col("label") == "fake"
LEAKS = {
    "date": {"time": pl.col("time") + pl.duration(days=900 * IS_FAKE.cast(int))},
    "hour of the day": {"time": pl.col("time").dt.truncate("1d") + pl.duration(hours=IS_FAKE.cast(int))},
    "id": {"id": pl.when(IS_FAKE).then(pl.col("id") + "00").otherwise("id")},
    "author": {"user_id": pl.col("label") + pl.col("id").str.tail(1)},
    "missing fields": {"user_id": pl.when(IS_FAKE).then("user_id")},
    "one word": {
        "text": pl.col("text") + pl.when(IS_FAKE).then(pl.lit("据新华社报道")).otherwise(pl.lit(""))
    },
}


def posts():
    random = np.random.default_rng(0)
    return pl.DataFrame(
        post(str(1000 + n), text=random.bytes(20).hex(), label=random.choice(["fake", "real"]).item())
        | {"time": T0 + timedelta(days=random.uniform(0, 99))}
        for n in range(300)
    )


def audited(corpus, split="random"):
    return audit(split_folds(corpus, split, None, ()))


def flagged(found):
    return {one["probe"]: one for one in found["probes"] if one["flagged"]}


def test_clean_data_raises_no_flag():
    assert audited(corpus_of(posts()))["flags"] == []


@pytest.mark.parametrize("leak", LEAKS)
def test_a_planted_leak_is_flagged_and_no_other(leak):
    found = flagged(audited(corpus_of(posts().with_columns(**LEAKS[leak]))))
    assert found[leak]["macro_f1"] > 0.95
    assert found.keys() - {"author"} <= {leak}  # a missing author is a new one
    assert found[leak]["word"] is None or found[leak]["word"] in "据新华社报道"


def test_copies_are_counted_where_the_split_parts_them():
    corpus = corpus_of(pl.concat([posts(), posts().with_columns(pl.col("id") + "x")]))
    assert audited(corpus)["near_duplicates"] == pytest.approx(0.8, abs=0.06)
    assert audited(corpus, "claim")["near_duplicates"] == 0


@pytest.mark.filterwarnings("ignore:Rows were rejected")
def test_the_date_is_flagged_on_twitter16(real_data):
    corpus = rumorscope.read(real_data / "twitter15_16/rumor_detection_acl2017/twitter16")
    assert flagged(audited(corpus, "claim"))["date"]["macro_f1"] > 0.75


@pytest.mark.filterwarnings("ignore:Rows were rejected")
def test_reuters_is_flagged_on_isot_unless_its_reader_has_removed_it(real_data):
    corpus = rumorscope.read(real_data / "isot_sample")
    files = {label: real_data / f"isot_sample/{label}_sample.csv" for label in ("fake", "true")}
    raw = pl.concat(
        pl.read_csv(file).select("title", "text", label=pl.lit(label)).head(150)
        for label, file in files.items()
    )
    word = flagged(audited(corpus_of(raw.with_columns(id=pl.int_range(pl.len()).cast(pl.String)))))[
        "one word"
    ]
    assert (word["word"], word["macro_f1"] > 0.97) == ("reuters", True)
    cleaned = audited(replace(corpus, news=corpus.news.gather_every(8)))["probes"][-1]
    assert cleaned["macro_f1"] < 0.9
