from random import Random

import polars as pl
import pytest

import rumorscope
from rumorscope.errors import InputError
from rumorscope.features.splits import assign_folds, default_split
from support import clear_cut, corpus_of, post, simulated

ROWS = simulated(100)
NEWS = corpus_of(ROWS).news


def test_every_labelled_cascade_is_predicted_once():
    corpus = corpus_of(clear_cut(100))
    evaluation = rumorscope.evaluate(corpus, "tfidf")
    assert evaluation.predictions["news_id"].to_list() == corpus.news["id"].to_list()
    assert (evaluation.metrics["split"], len(evaluation.metrics["folds"])) == ("event", 5)
    assert evaluation.metrics["macro_f1"] > 0.9


def test_random_folds_are_stratified():
    counts = NEWS.group_by("label", assign_folds(NEWS, "random").alias("fold")).len()
    assert counts.height == 10
    assert counts.group_by("label").agg(pl.col("len").max() - pl.col("len").min())["len"].max() <= 1


def test_near_duplicates_share_a_fold():
    claims = [
        "The dam has burst",
        "Free bus travel from June",
        "市图书馆延长开放时间",
        "Wolves seen in Kew",
        "Mayor quits",
    ]
    rows = [
        post(f"{n}{end}", text=claim + end, label="fake")
        for n, claim in enumerate(claims)
        for end in ("", " now!")
    ]
    news = corpus_of(rows).news
    folds = assign_folds(news, default_split(news))
    assert folds.n_unique() == 5
    assert folds.gather_every(2).to_list() == folds.gather_every(2, offset=1).to_list()


def test_the_time_split_tests_on_the_newest_fifth():
    is_tested = assign_folds(NEWS, "time").is_not_null()
    assert is_tested.sum() == 20
    assert NEWS["time"].filter(is_tested).min() > NEWS["time"].filter(~is_tested).max()


def test_a_class_that_a_fold_lacks_is_reported():
    rows = ROWS.with_columns(
        label=pl.when(pl.col("id") == "n0").then(pl.lit("unverified")).otherwise("label")
    )
    notes = rumorscope.evaluate(corpus_of(rows), "tfidf", split="random").metrics["notes"]
    assert sum("no unverified in its training part" in note for note in notes) == 1


def test_labels_that_say_nothing_of_risk_need_suspicious():
    corpus = corpus_of(ROWS.with_columns(pl.col("label").replace({"rumour": "hoax", "non-rumour": "fine"})))
    with pytest.raises(InputError, match="--suspicious"):
        rumorscope.evaluate(corpus, "tfidf")
    assert rumorscope.evaluate(corpus, "tfidf", suspicious=["Hoax"]).metrics["roc_auc"] > 0.6


def test_long_articles_are_not_one_claim_for_sharing_everyday_words():
    everyday = " the government said on monday that officials were not available for comment." * 40
    openings = [f"{word} " * 70 for word in ("flood", "quake", "virus", "march", "strike")]
    news = corpus_of(
        [post(str(n), text=opening + everyday, label="fake") for n, opening in enumerate(openings)]
    ).news
    assert assign_folds(news, "claim").n_unique() == 5


def test_a_loose_chain_through_all_posts_does_not_make_one_fold_of_them():
    words = [Random(n).randbytes(6).hex() for n in range(201)]
    rows = [
        post(f"{n}{copy}", text=f"{words[n]} {words[n + 1]}", label="fake")
        for n in range(200)
        for copy in "ab"
    ]
    folds = assign_folds(corpus_of(rows).news, "claim")
    assert folds.value_counts()["count"].to_list() == [80] * 5
    assert folds.gather_every(2).to_list() == folds.gather_every(2, offset=1).to_list()
