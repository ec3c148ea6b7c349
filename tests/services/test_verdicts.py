"""Starter models, evidence, and how a new model takes over."""

import json
from datetime import timedelta

import polars as pl
import pytest

from rumorscope.affect import load_model
from rumorscope.corpus import Records
from rumorscope.detectors import load_detector
from rumorscope.detectors.fusion.signals import REMEMBERING
from rumorscope.errors import InputError
from rumorscope.services.admin.erasure import forget_accounts
from rumorscope.services.claims.linking import link_claims
from rumorscope.services.claims.nearest import nearest_labelled
from rumorscope.services.ingest.loading import load_records
from rumorscope.services.investigate.detail import show
from rumorscope.services.investigate.queries import run_query
from rumorscope.services.models import registry
from rumorscope.services.models.labels import labels_of
from rumorscope.services.models.starters import FOLDER, starters
from rumorscope.services.models.training import retrain, train
from rumorscope.services.pipeline.alerts import raise_alerts
from rumorscope.services.pipeline.analyze import analyse
from rumorscope.services.pipeline.schedule import run_once
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review.verdicts import ranked_verdicts
from rumorscope.store.sql import tables
from support import add_review, clear_cut, post, simulated, store, unlabelled

TEXTS = {
    "en": ("BREAKING: reports of two gunmen holding 20 hostages at the station", "Is this confirmed?"),
    "zh": ("紧急通知：自来水有毒，已有十人死亡，请大家速转！", "真的假的？这是谣言吧"),
    "ru": ("Срочно: плотина прорвана, весь город эвакуируют сегодня ночью!", "Это правда?"),
}


def thread(code):
    text, reply = TEXTS[code]
    return [post(code, text=text), *(post(f"{code}{n}", code, 60 * n, text=reply) for n in range(1, 4))]


def kinds(verdict):
    return {one["kind"] for one in verdict["evidence"]}


def test_the_starters_are_small_and_remember_no_post_or_account():
    assert [card["language"] for card in starters()] == ["en", "zh"]
    assert sum(file.stat().st_size for file in FOLDER.rglob("*.*")) < 20e6
    for card in starters():
        assert not [name for name in load_detector(card["folder"]).arrays if name.startswith(REMEMBERING)]
        assert all(card[part] for part in ("data", "label", "scores", "caution"))


def test_a_new_home_judges_each_language_with_its_own_starter(cli, tmp_path, embedded):
    pl.DataFrame([row for code in TEXTS for row in thread(code)]).write_csv(tmp_path / "posts.csv")
    printed = cli("analyze", tmp_path / "posts.csv").out
    verdicts = {row["id"]: row for row in cli("verdicts", "--json").json}
    assert list(verdicts)[-1] == "ru"
    assert (verdicts["ru"]["verdict"], "Russian" in verdicts["ru"]["reason"]) == ("unfamiliar", True)
    for card in starters():
        verdict = verdicts[card["language"]]
        assert (verdict["model"], verdict["risk"] > 0.5, verdict["basis"]) == (
            card["name"],
            True,
            "prediction",
        )
        assert kinds(verdict) >= {"signal", "word", "stage"}
        assert card["caution"] in printed
    assert (printed.count("Evidence: "), printed.count("Russian")) == (2, 1)
    assert "真的假的" in cli("show", "zh").out.partition("Risk by age")[0]
    assert cli("score", "--json").json["scored"] == 0

    embedded.settings.alert_threshold = 0
    assert raise_alerts(embedded) == 2
    assert {row["id"] for row in run_query(embedded, "riskiest", {}).rows} == {"en", "zh"}


def test_a_labelled_cascade_is_explained_at_every_age_by_a_model_that_never_saw_it(workspace, encoder):
    workspace.settings.text_encoder = encoder
    store(workspace, simulated(40))
    assert {row["basis"] for row in analyse(workspace, ["default"])["verdicts"]} == {"out-of-fold"}
    whole, early = (show(workspace, "n1", within=age) for age in (None, timedelta(hours=1)))
    assert (early["verdict"]["basis"], kinds(whole["verdict"]) >= {"signal", "neighbour"}) == (
        "out-of-fold",
        True,
    )
    risks = {one["age"]: one["risk"] for one in whole["risk_over_time"]}
    assert (risks[3600], risks[max(risks)]) == pytest.approx(
        (early["verdict"]["risk"], whole["verdict"]["risk"])
    )
    assert "n1" not in [one["id"] for one in whole["verdict"]["evidence"] if one["kind"] == "neighbour"]

    analyse(workspace, ["default"])
    assert len(registry.list_models(workspace)) == 1


def test_a_post_that_shares_one_everyday_word_is_no_neighbour(embedded):
    texts = {
        "new": "The river dam has burst above town, people say",
        "near": "The river dam has burst, leave town",
        "far": "Our library opens late from Monday with free coffee, music and talks for young people",
    }
    store(embedded, [post(id, text=text, label="fake") for id, text in texts.items()])
    link_claims(embedded)
    assert [one["id"] for one in nearest_labelled(embedded, "default", "new")] == ["near"]


def test_forgetting_an_account_erases_the_evidence_that_cites_it(embedded):
    store(embedded, thread("zh"))
    score(embedded)
    assert "zh1" in json.dumps(
        embedded.sql.values(tables.verdicts.select().with_only_columns(tables.verdicts.c.evidence))
    )
    forget_accounts(embedded, ["by-zh1"])
    assert "zh1" not in str(embedded.sql.rows(tables.verdicts.select()))


def test_a_new_profile_makes_its_authors_verdicts_stale(workspace):
    store(workspace, [post("a", text="hoax", label="fake"), post("b", text="fact", label="real")])
    train(workspace, "default", "tfidf")
    score(workspace)
    users = pl.DataFrame({"id": ["by-a"], "followers": [5]})
    load_records(workspace, [Records(pl.DataFrame([post("a")]), users).checked()])
    assert {row["id"]: row["stale"] for row in ranked_verdicts(workspace)} == {"a": True, "b": False}


def test_a_worse_model_does_not_take_over_and_a_better_one_can_be_rolled_back(embedded, cli):
    store(embedded, clear_cut(120))
    first = train(embedded, "default", "emotion-sequence", {"epochs": 1, "learning_rate": 1e-9})
    better = train(embedded, "default", "tfidf")
    assert (better["current"], better["training"]["contest"]["against"]) == (True, first["name"])
    printed = cli("train", "--dataset", "default", "--detector", "emotion-sequence", "--set", "epochs=1").out
    assert "It is worse, and not in use" in printed
    assert registry.current_model(embedded, "default")["name"] == better["name"]
    assert registry.roll_back(embedded, "default")["current"] == first["name"]


def test_wrong_new_labels_do_not_replace_a_good_model(embedded):
    store(embedded, clear_cut(100))
    train(embedded, "default", "tfidf")
    noise = simulated(200, seed=2).filter(pl.col("parent_id").is_null())
    store(embedded, noise.with_columns(pl.col("id") + "x", pl.col("label").shuffle(0)))
    assert not train(embedded, "default", "tfidf")["current"]


def test_a_model_does_not_score_with_a_changed_affect_model(embedded, monkeypatch):
    assert not any(load_detector(card["folder"]).is_outdated() for card in starters())
    store(embedded, simulated(20))
    settings = {"epochs": 1}
    train(embedded, "default", "emotion-sequence", settings)
    monkeypatch.setattr(load_model(), "version", "builtin-next")
    with pytest.raises(InputError, match="which is now builtin-next"):
        score(embedded)
    renewed = train(embedded, "default", "emotion-sequence", settings)
    assert (renewed["current"], renewed["training"]["contest"]) == (True, None)
    store(embedded, [post("unseen", text="The dam has burst")])
    assert score(embedded)["scored"] == 21

    assert retrain(embedded, "default") is None
    monkeypatch.setattr(load_model(), "version", "builtin-after-that")
    shown = show(embedded, "unseen")
    assert (shown["verdict"]["model"], shown["risk_over_time"]) == (renewed["name"], [])
    assert retrain(embedded, "default")["current"]


def test_standing_decisions_are_labels_if_they_are_the_data_sets_words(embedded):
    store(embedded, [post("a", label="fake"), post("b", label="real"), *map(post, "cde")])
    for news_id, decision in [("a", "real"), ("b", "Rumour"), ("c", "real"), ("c", "FAKE"), ("d", "unclear")]:
        add_review(embedded, news_id, decision, "desk")
    labels = labels_of(embedded, "default")
    assert labels.by_id == {"a": "real", "b": "real", "c": "fake"}
    assert (labels.reviewed, labels.unused) == (2, ["rumour", "unclear"])


def test_decisions_alone_train_a_model_and_the_scheduler_renews_it(embedded):
    store(embedded, unlabelled(4))
    for news_id, decision in [("new0", "false"), ("new1", "true"), ("new2", "unclear")]:
        add_review(embedded, news_id, decision, "desk")
    model = train(embedded, "default", "tfidf", {"inverse_penalty": 7})
    assert (model["classes"], model["training"]["reviewed"]) == (["false", "true"], 2)

    add_review(embedded, "new3", "true", "desk")
    assert run_once(embedded).trained == []
    embedded.settings.retrain_hours = 1e-9
    (name,) = run_once(embedded).trained
    renewed = registry.find_model(embedded, name)
    assert (renewed["cascades"], load_detector(renewed["folder"]).inverse_penalty) == (3, 7)
    assert run_once(embedded).trained == []
