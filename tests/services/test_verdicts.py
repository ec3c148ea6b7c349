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
from rumorscope.features.chinese import chinese_ids
from rumorscope.services.admin.erasure import forget_accounts
from rumorscope.services.claims.linking import link_claims
from rumorscope.services.claims.nearest import nearest_labelled
from rumorscope.services.ingest.loading import load_records
from rumorscope.services.investigate.detail import show
from rumorscope.services.models import registry
from rumorscope.services.models.labels import labels_of
from rumorscope.services.models.starters import FOLDER, chinese_starter, starters
from rumorscope.services.models.training import retrain, train
from rumorscope.services.pipeline.alerts import raise_alerts
from rumorscope.services.pipeline.analyze import analyse
from rumorscope.services.pipeline.schedule import run_once
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review.ranked import ranked_cascades
from rumorscope.store.sql import tables
from support import add_review, clear_cut, corpus_of, post, simulated, store, unlabelled

TEXTS = {
    "en": ("BREAKING: reports of two gunmen holding 20 hostages at the station", "Is this confirmed?"),
    "zh": ("紧急通知：自来水有毒，已有十人死亡，请大家速转！", "真的假的？这是谣言吧"),
    "ja": ("実績👍", "最高"),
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


def test_a_new_home_gives_a_verdict_on_chinese_alone(cli, tmp_path, embedded):
    pl.DataFrame([row for code in TEXTS for row in thread(code)]).write_csv(tmp_path / "posts.csv")
    printed = cli("analyze", tmp_path / "posts.csv").out
    verdicts = {row["id"]: row for row in cli("verdicts", "--json").json}
    chinese, card = verdicts.pop("zh"), chinese_starter()
    assert (chinese["model"], chinese["risk"] > 0.5, chinese["basis"]) == (card["name"], True, "prediction")
    assert kinds(chinese) >= {"signal", "word", "stage"}
    assert {(row["risk"], row["verdict"], row["model"]) for row in verdicts.values()} == {(None, None, None)}
    assert (card["caution"] in printed, "starter-en" in printed) == (True, False)
    assert "log odds" not in cli("show", "zh").out
    assert (
        "真的假的" in cli("show", "zh", "--details").out.partition("Verdict")[2].partition("Risk by age")[0]
    )
    assert cli("score", "--json").json["scored"] == 0

    embedded.settings.alert_threshold = 0
    assert raise_alerts(embedded) == 1


@pytest.mark.parametrize(
    ("text", "is_chinese"),
    [
        ("紧急通知", True),
        ("謠言止於智者，大家不要相信", True),
        ("速報 東京都 地震発生", False),
        ("今日は雨です", False),
        ("The character 水 means water in Chinese", False),
    ],
)
def test_chinese_is_told_from_what_shares_its_characters(text, is_chinese):
    assert len(chinese_ids(corpus_of([post("a", text=text)]))) == is_chinese


def test_a_named_starter_judges_every_cascade_and_the_chinese_one_keeps_only_its_own(embedded):
    def judges():
        return {row["id"]: row["model"] and row["model"][:10] for row in ranked_cascades(embedded)}

    store(embedded, [*thread("en"), *thread("zh")])
    score(embedded, model="starter-en")
    assert judges() == {"en": "starter-en", "zh": "starter-en"}
    score(embedded)
    assert judges() == {"en": "starter-en", "zh": "starter-zh"}
    score(embedded, model="starter-zh")
    score(embedded)
    assert judges() == {"en": None, "zh": "starter-zh"}


def test_a_model_with_no_skill_judges_the_labelled_cascades_out_of_fold_and_no_others(embedded):
    roots = simulated(60).filter(pl.col("parent_id").is_null()).with_columns(pl.col("label").shuffle(0))
    store(embedded, roots)
    store(embedded, [post("new", text="The dam has burst")])
    for _ in range(2):
        result = analyse(embedded, ["default"], "tfidf")
        (model,) = registry.list_models(embedded)
        assert (model["current"], model["training"]["skill"]["passed"]) == (False, False)
        assert {(row["id"] == "new", row["basis"]) for row in result["verdicts"]} == {
            (False, "out-of-fold"),
            (True, None),
        }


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
    train(workspace, "default", "tfidf", hurdle="nothing")
    score(workspace)
    users = pl.DataFrame({"id": ["by-a"], "followers": [5]})
    load_records(workspace, [Records(pl.DataFrame([post("a")]), users).checked()])
    assert {row["id"]: row["stale"] for row in ranked_cascades(workspace)} == {"a": True, "b": False}


def test_a_worse_model_does_not_take_over_and_a_better_one_can_be_rolled_back(embedded, cli):
    store(embedded, clear_cut(120))
    first = train(
        embedded, "default", "emotion-sequence", {"epochs": 1, "learning_rate": 1e-9}, hurdle="nothing"
    )
    better = train(embedded, "default", "tfidf")
    assert (better["current"], better["training"]["contest"]["against"]) == (True, first["name"])
    printed = cli("train", "--dataset", "default", "--detector", "emotion-sequence", "--set", "epochs=1").out
    assert (f"It is worse than {better['name']}" in printed, "It is not in use" in printed) == (True, True)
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
    train(embedded, "default", "emotion-sequence", settings, hurdle="nothing")
    monkeypatch.setattr(load_model(), "version", "builtin-next")
    with pytest.raises(InputError, match="which is now builtin-next"):
        score(embedded)
    renewed = retrain(embedded, "default")
    assert (renewed["current"], renewed["training"]["contest"]) == (True, None)
    store(embedded, [post("unseen", text="The dam has burst")])
    assert score(embedded)["scored"] == 21

    assert retrain(embedded, "default") is None
    monkeypatch.setattr(load_model(), "version", "builtin-after-that")
    shown = show(embedded, "unseen")
    assert (shown["verdict"]["model"], shown["risk_over_time"]) == (renewed["name"], [])
    assert retrain(embedded, "default")["current"]


def test_standing_decisions_are_labels_if_they_mean_one_of_the_data_sets(embedded):
    store(embedded, [post("a", label="fake"), post("b", label="real"), *map(post, "cde")])
    decisions = [
        ("a", "real"),
        ("b", "Rumour"),
        ("c", "real"),
        ("c", "FAKE"),
        ("d", "unclear"),
        ("e", "mixed"),
    ]
    for news_id, decision in decisions:
        add_review(embedded, news_id, decision, "desk")
    labels = labels_of(embedded, "default")
    assert labels.by_id == {"a": "real", "b": "fake", "c": "fake"}
    assert (labels.reviewed, labels.unused) == (3, ["mixed", "unclear"])


def test_synonyms_share_a_class_and_not_checkable_has_none(embedded):
    words = ["fake", "false", "rumor", "real", "non-rumour", "not-checkable", "skip", "unverified"]
    store(embedded, [post(word) for word in words])
    for word in words:
        add_review(embedded, word, word, "desk")
    labels = labels_of(embedded, "default")
    assert [labels.by_id.get(word) for word in words] == [
        *["fake"] * 3,
        "real",
        "real",
        None,
        None,
        "unverified",
    ]


def test_a_few_decisions_train_a_model_that_does_not_take_over_and_the_scheduler_tries_again(embedded):
    store(embedded, unlabelled(4))
    for news_id, decision in [("new0", "false"), ("new1", "true"), ("new2", "unclear")]:
        add_review(embedded, news_id, decision, "desk")
    model = train(embedded, "default", "tfidf", {"inverse_penalty": 7})
    assert (model["classes"], model["training"]["reviewed"], model["current"]) == (
        ["false", "true"],
        2,
        False,
    )

    add_review(embedded, "new3", "true", "desk")
    assert run_once(embedded).trained == []
    embedded.settings.retrain_hours = 1e-9
    (name,) = run_once(embedded).trained
    renewed = registry.find_model(embedded, name)
    assert (renewed["cascades"], load_detector(renewed["folder"]).inverse_penalty) == (3, 7)
    assert run_once(embedded).trained == []
    assert {row["risk"] for row in ranked_cascades(embedded)} == {None}
