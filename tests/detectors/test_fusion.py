from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from rumorscope.corpus.keys import keys_of
from rumorscope.corpus.tables import USERS, conform
from rumorscope.corpus.trees import shape
from rumorscope.detectors import create_detector, load_detector
from rumorscope.detectors.fusion.ridge import dual_ridge
from rumorscope.detectors.fusion.signals import TITLES
from rumorscope.evaluation.metrics import metrics
from support import corpus_of, post, simulated

TRAINING = corpus_of(simulated(400, median_size=25))
NEW = corpus_of(simulated(400, seed=4, median_size=25).with_columns(pl.col("id", "parent_id") + "x"))
SOME = NEW.select(NEW.news["id"][:40])


@pytest.fixture(scope="module")
def fusion(encoder):
    return create_detector("fusion", text_encoder=encoder).fit(TRAINING)


def scored(detector, corpus):
    table = pl.DataFrame(detector.judge(corpus), ["risk", "predicted", "probabilities"])
    return metrics(table.with_columns(corpus.news["label"]), detector.classes, ["rumour"])


def of_kind(verdict, kind):
    return [one for one in verdict["evidence"] if one["kind"] == kind]


@given(st.integers(0, 1000))
def test_the_dual_ridge_equals_scikit_learn_for_each_fold(seed):
    random = np.random.default_rng(seed)
    rows, goals = random.normal(size=(12, 5)), random.normal(size=(12, 2))
    weights = random.random((12, 3)) * (random.random((12, 3)) < 0.7)
    dual = dual_ridge(lambda some: rows @ (rows.T @ some), goals, weights, 2)
    with_intercept = np.column_stack([rows, np.ones(12)])
    for model, some in enumerate(weights.T):
        expected = Ridge(2, fit_intercept=False).fit(with_intercept, goals, some).coef_.T
        assert with_intercept.T @ dual[:, model] == pytest.approx(expected, abs=0.03)


def test_one_model_is_calibrated_at_every_age_and_surer_with_time(fusion):
    early, late = (scored(fusion, corpus) for corpus in (NEW.within(timedelta(0)), NEW))
    assert late["roc_auc"] > early["roc_auc"] + 0.05 > 0.8
    assert max(early["calibration_error"], late["calibration_error"]) < 0.09


@pytest.mark.parametrize("lacking", [{"text": None}, {"user_id": None}])
def test_it_works_without_reply_text_or_accounts(fusion, lacking):
    blanks = (pl.lit(None, pl.String).alias(name) for name in lacking)
    found = scored(fusion, replace(NEW, interactions=NEW.interactions.with_columns(blanks)))
    assert (found["accuracy"] > 0.72, found["calibration_error"] < 0.12) == (True, True), found


def test_a_missing_profile_gives_no_label_away(encoder):
    rows = [post(f"{n:03}", text="the same", label=["fake", "real"][n % 2]) for n in range(300)]
    followers = np.random.default_rng(0).integers(1000, size=150)
    users = pl.DataFrame({"id": [row["user_id"] for row in rows[1::2]], "followers": followers})
    corpus = replace(corpus_of([row | {"event": row["id"][1]} for row in rows]), users=conform(users, USERS))
    detector = create_detector("fusion", text_encoder=encoder, without=("author",)).fit(corpus)
    assert detector.predict_proba(corpus.select(["000"]))[0, 0] == pytest.approx(0.5, abs=0.15)


def test_the_signals_effects_add_up_to_the_log_odds_but_for_a_small_start(fusion):
    for verdict in fusion.judge(SOME):
        signals = of_kind(verdict, "signal")
        assert {one["signal"] for one in signals} == TITLES.keys() - {"phrasing"}
        log_odds = np.log(verdict["risk"] / (1 - verdict["risk"]))
        assert sum(one["effect"] for one in signals) == pytest.approx(log_odds, abs=0.6)


def test_effects_follow_the_suspicious_label(fusion):
    one, other = (fusion.judge(SOME, [label])[0] for label in ("rumour", "non-rumour"))
    assert one["risk"] == pytest.approx(1 - other["risk"])
    assert [item.get("effect", 0) for item in one["evidence"]] == [
        -item.get("effect", 0) for item in other["evidence"]
    ]


def test_the_cited_words_and_replies_are_the_telling_ones(fusion):
    texts = ["This is fake", None, "Good to know", "False, it was debunked", "Stop spreading lies", None]
    replies = [post(f"r{n}", "a", 600 * n, text=text) for n, text in enumerate(texts)]
    (verdict,) = fusion.judge(
        corpus_of([post("a", text="the dam is unsafe and they are hiding it!"), *replies])
    )
    assert verdict["verdict"] == "rumour"
    assert {one["id"] for one in of_kind(verdict, "reply")} == {"r0", "r3", "r4"}
    assert of_kind(verdict, "word")[0]["word"] in ("unsafe", "hiding")
    assert (
        of_kind(verdict, "stage")[0]["usual"]["rumour"] < of_kind(verdict, "stage")[0]["usual"]["non-rumour"]
    )


def test_removing_the_cited_replies_moves_the_risk_back(fusion):
    verdicts = fusion.judge(SOME)
    cited = [one["id"] for verdict in verdicts for one in of_kind(verdict, "reply")]
    rest = replace(SOME, interactions=shape(SOME.interactions.filter(~pl.col("id").is_in(cited))))
    before, after = np.array([one["risk"] for one in verdicts]), fusion.predict_proba(rest)[:, 1]
    assert np.mean((before - after) * np.sign(before - 0.5)) > 0.05


@pytest.mark.parametrize(
    ("text", "verdict", "reason"),
    [
        (
            "Срочно: плотина прорвана, город эвакуируют!",
            "unfamiliar",
            "in Russian, and the model learnt from English",
        ),
        ("Le pont est fermé ce soir, dit la police", "unfamiliar", "in French"),
        ("the dam closes for planned repairs. " * 90, "unfamiliar", "3,239 characters"),
        (None, "unfamiliar", "no words"),
        ("the dam closes for planned repairs", "too early", "With 0 interactions so far"),
    ],
)
def test_a_withheld_label_has_its_reason(fusion, monkeypatch, text, verdict, reason):
    monkeypatch.setattr(fusion, "certainty", 0.999)
    (found,) = fusion.judge(corpus_of([post("a", text=text)]))
    assert (found["verdict"], reason in found["reason"]) == (verdict, True), found["reason"]
    assert bool(found["evidence"]) == (verdict != "unfamiliar")


def test_uncertain_is_for_grown_cascades_with_a_middling_risk(fusion):
    table = pl.DataFrame(fusion.judge(NEW), ["verdict", "risk"])
    assert set(table["verdict"]) == {"rumour", "non-rumour", "uncertain", "too early"}
    assert table["verdict"].is_in(fusion.classes).to_list() == ((table["risk"] - 0.5).abs() >= 0.2).to_list()


def test_forgetting_removes_accounts_and_remembered_posts(fusion, tmp_path):
    fusion.save(tmp_path)
    detector, rows = load_detector(tmp_path), TRAINING.interactions
    alone = rows.filter(pl.col("news_id").n_unique().over("user_id") == 1).row(0, named=True)
    assert detector.forget("default", ["u0"], [alone["news_id"]])
    assert not detector.forget("default", ["u0"], [alone["news_id"]])
    detector.save(tmp_path)
    saved = (tmp_path / "arrays.safetensors").read_bytes()
    assert [key.tobytes() in saved for key in keys_of("default", ["u0", alone["user_id"], "u1"])] == [
        False,
        False,
        True,
    ]
    assert len(detector.arrays["similar-posts.posts"]) == len(TRAINING) - 1
    assert np.isfinite(detector.predict_proba(SOME)).all()
