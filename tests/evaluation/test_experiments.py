import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rumorscope
from rumorscope.detectors.tfidf import Tfidf
from rumorscope.errors import InputError
from rumorscope.evaluation.folds import transfer_folds
from rumorscope.evaluation.metrics import mcnemar, metrics, over_seeds
from rumorscope.evaluation.noise import NOISES
from rumorscope.evaluation.trials import Bench
from rumorscope.features.extractors import Extractors
from support import clear_cut, corpus_of, simulated, store

ROWS = simulated(40)
CORPUS = corpus_of(ROWS)


def table(labels, predicted, risk):
    probabilities = [{"f": one, "r": 1 - one} for one in risk]
    return pl.DataFrame(
        {"label": [*labels], "predicted": [*predicted], "risk": risk, "probabilities": probabilities}
    )


def test_metrics_on_a_known_table():
    found = metrics(table("fffrr", "ffrrf", [0.95, 0.85, 0.15, 0.25, 0.55]), ["f", "r"], ["f"])
    assert found["macro_f1"] == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert (found["accuracy"], found["confusion"], found["accuracy_of_surest"]) == (
        0.6,
        [[2, 1], [1, 1]],
        0.75,
    )
    assert (found["roc_auc"], found["pr_auc"]) == pytest.approx((2 / 3, (1 + 1 + 3 / 5) / 3))
    assert found["calibration_error"] == pytest.approx((0.05 + 0.15 + 0.85 + 0.25 + 0.55) / 5)


def test_mean_and_spread_over_seeds():
    runs = [metrics(table("ffrr", predicted, [0.5] * 4), ["f", "r"], ["f"]) for predicted in ("ffrr", "frfr")]
    found = over_seeds(runs)
    assert (found["accuracy"], found["seeds"], found["f1"]["f"]) == (0.75, 2, 0.75)
    assert found["spread"]["accuracy"] == pytest.approx(0.125**0.5)


def test_mcnemars_exact_test():
    one, other = (table("f" * 8, predicted, [0.5] * 8) for predicted in ("ffffffrr", "rrrrrffr"))
    assert mcnemar(one, other) == {"only_first": 5, "only_second": 1, "p": pytest.approx(14 / 64)}
    assert mcnemar(one, one)["p"] == 1


def test_a_random_split_is_shown_only_beside_the_hard_one(embedded, cli, tmp_path):
    store(embedded, ROWS)
    arguments = ("evaluate", "--dataset", "default", "--detector", "tfidf", "--split", "random")
    scores = cli(*arguments, "--json", "--report", tmp_path / "r.html").json
    assert re.findall(r"<h2>The (\w+) split", (tmp_path / "r.html").read_text()) == ["event", "random"]
    assert (scores["split"], scores["hard_split"]["split"]) == ("random", "event")
    assert re.search(r"(?s)event split.*Leak audit.*random split.*Leak audit", cli(*arguments).out)


def test_a_run_that_is_cut_short_goes_on_and_changed_data_starts_anew(monkeypatch):
    fits, fit, bench = [], Tfidf._fit, Bench()

    def failing_once(self, corpus, targets):
        fits.append(len(corpus))
        if len(fits) == 4:
            raise KeyboardInterrupt
        return fit(self, corpus, targets)

    monkeypatch.setattr(Tfidf, "_fit", failing_once)
    with pytest.raises(KeyboardInterrupt):
        rumorscope.evaluate(CORPUS, "tfidf", bench=bench)
    resumed = rumorscope.evaluate(CORPUS, "tfidf", bench=bench)
    assert len(fits) == 6
    assert resumed.predictions.equals(rumorscope.evaluate(CORPUS, "tfidf").predictions)
    rumorscope.evaluate(corpus_of(ROWS.with_columns(pl.col("text") + "?")), "tfidf", bench=bench)
    assert len(fits) == 16


def test_each_noise_spoils_its_share():
    steps = Extractors()
    corpus = steps.with_emotion_sequences(steps.with_affect(corpus_of(simulated(200)), "builtin"), "builtin")
    before = corpus.interactions
    after = {name: noise(corpus, 0.3, np.random.default_rng(0)) for name, noise in NOISES.items()}

    def words(rows):
        return rows["text"].str.count_matches(r"\S+").sum()

    assert words(after["tokens"].interactions) / words(before) == pytest.approx(0.7, abs=0.03)
    assert after["tokens"].extractors == {}
    assert after["edges"].interactions["user_id"].is_null().mean() == pytest.approx(0.3, abs=0.03)
    flipped = (after["emotions"].interactions["valence"] != before["valence"]).filter(before["valence"] != 0)
    assert flipped.mean() == pytest.approx(0.3, abs=0.04)
    lengths = [one.news["emotion_sequence"].list.len().to_list() for one in (corpus, after["emotions"])]
    assert lengths[0] == lengths[1]
    moved = after["times"].interactions.join(before, on="id").select(pl.col("age") - pl.col("age_right"))
    assert 0.25 < moved.to_series().abs().max() <= 0.3


def test_a_transfer_drops_what_both_data_sets_have():
    ids, news = CORPUS.news["id"], CORPUS.news
    edited = CORPUS.select(ids[:10]).news.with_columns(text=pl.lit("edited"))
    renamed = CORPUS.select(ids[10:15]).news.with_columns(pl.col("id") + "x")
    folds = transfer_folds(CORPUS, replace(CORPUS, news=pl.concat([edited, renamed])), ())
    assert sorted(folds.source.news["id"].gather(folds.parts["target"][0])) == sorted(ids[15:])
    veracity = replace(CORPUS, news=news.with_columns(pl.col("label").replace({"rumour": "false"})))
    with pytest.raises(InputError, match="--label RAW=LABEL"):
        transfer_folds(CORPUS, veracity, ())


def test_one_command_gives_a_report_in_which_users_text_stays_text(embedded, cli, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    store(embedded, clear_cut(60).with_columns(pl.col("label").replace({"non-rumour": markup})))
    store(embedded, simulated(30, seed=3), dataset="other")
    printed = cli(
        *("experiment", "early", "noise", "architectures", "--dataset", "default", "--fold", "flood"),
        *("--detector", "tfidf", "--detector", "emotion-sequence", "--set", "epochs=1", "--seeds", 2),
        *("--to", "other", "--label", f"non-rumour={markup}", "--report", tmp_path / "r.html", "--json"),
    )
    report, page = printed.json, (tmp_path / "r.html").read_text()
    assert json.loads((tmp_path / "r.json").read_text()) == report
    event, transfer = report["splits"]
    assert (event["folds"], transfer["split"], len(transfer["results"])) == (["flood"], "transfer", 2)
    assert len(event["results"]) == 2 * (1 + 7 + 6) + 3
    assert event["results"][0]["macro_f1"] > 0.9
    assert event["comparisons"][0]["first"] == "tfidf"
    assert markup not in page
    assert "&lt;img" in page
    assert not re.search(r"<(script|link)[^>]*(src|href)=", page)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lifecycle"], "is for csteer"),
        (["nonsense"], "no experiment 'nonsense'"),
        (["transfer"], "--to"),
        (["--fold", "9"], "has the folds flood"),
        (["--set", "depth=3"], "no setting 'depth'"),
        (["--label", "hoax=rumour"], "the labels are"),
        (["--report", "report.json"], "name a .html file"),
    ],
)
def test_mistakes_get_clear_errors(embedded, cli, arguments, message):
    store(embedded, ROWS)
    printed = cli("experiment", "--dataset", "default", "--detector", "tfidf", *arguments)
    assert (printed.code, message in printed.err) == (2, True), printed.err


def test_a_report_replaces_no_json_file_but_its_own(embedded, cli, tmp_path):
    store(embedded, ROWS)
    (tmp_path / "posts.json").write_text("[]")

    def code(name):
        return cli(
            "evaluate", "--dataset", "default", "--detector", "tfidf", "--report", tmp_path / name
        ).code

    assert [code(name) for name in ("posts.html", "r.html", "r.html")] == [2, 0, 0]
    assert (tmp_path / "posts.json").read_text() == "[]"
