"""The ranking with no labels, as a desk meets it."""

import csv
import json
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

from rumorscope.services.investigate.queries import run_query
from rumorscope.services.pipeline import ranking
from rumorscope.services.pipeline.alerts import list_alerts, raise_alerts
from rumorscope.services.pipeline.analyze import analyse
from rumorscope.services.pipeline.features import enrich
from rumorscope.services.pipeline.ranking import rerank
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review import growth
from rumorscope.services.review.ranked import ranked_cascades, summary
from rumorscope.store.sql import tables
from support import T0, add_review, crowd, post, ring, store

MORNING = Path(__file__).with_name("morning")
HOAX = "Tap water in Larkford has been poisoned, and ten people have died in hospital"
NEWS = "BREAKING: The ring road is closed after a lorry overturned, police say"
DENIALS = ["This is fake", "Not true, the council denied it", "That is a hoax from last year"]
WEEK = 7 * 86_400


def spreading(id, text, at, reposts=0, denials=0):
    """A post whose responses all come within half an hour."""
    said = [DENIALS[n % 3] if n < denials else None for n in range(denials + reposts)]
    responses = [post(f"{id}-{n}", id, at + 1800 * n / len(said), text=one) for n, one in enumerate(said)]
    return [post(id, at=at, text=text), *responses]


def flags(workspace):
    return {row["id"]: row["flag"] for row in ranked_cascades(workspace)}


@pytest.fixture
def morning(cli):
    cli("fact-checks", MORNING / "fact-checks.json")
    return cli("analyze", MORNING / "posts.csv", "--json").json["verdicts"]


def test_a_morning_through_each_interface(cli, morning, embedded, tmp_path):
    assert [row["flag"] for row in morning] == [row["id"].partition("-")[0] for row in morning]
    assert {row["flag"] for row in morning[:4]} == {"repeat", "disputed"}
    assert {(row["risk"], row["verdict"]) for row in morning} == {(None, None)}
    assert "https://checks.example/salt-water" in cli("verdicts", "--flag", "Repeat").out
    order = [(row["id"], row["flag"], pytest.approx(row["priority"])) for row in morning]

    cli("export", "verdicts", tmp_path / "list.csv")
    with (tmp_path / "list.csv").open(encoding="utf-8-sig") as sheet:
        assert [(row["id"], row["flag"], float(row["priority"])) for row in csv.DictReader(sheet)] == order
    assert [
        (row["id"], row["flag"], row["priority"]) for row in run_query(embedded, "riskiest", {}).rows
    ] == order
    assert len(run_query(embedded, "deniers", {}).rows) > 2
    shown = cli("show", "disputed-1", "--json").json
    listed = next(row for row in morning if row["id"] == "disputed-1")
    assert all(shown[name] == listed[name] for name in ("priority", "flag", "reasons", "signals"))
    for news_id, count in (("disputed-2", 3), ("claim-1", 0)):
        replies = cli("show", news_id, "--json").json["interactions"]
        denials = {row["id"] for row in replies if row["stance"] == "deny"}
        in_graph = run_query(embedded, "denials", {"dataset": "default", "id": news_id}).rows
        assert (len(denials), {row["id"] for row in in_graph}) == (count, denials)
    assert cli("show", "disputed-1", "--within", "1m", "--json").json["flag"] == "claim"

    def found(*filters):
        return {row["id"] for row in cli("verdicts", *filters, "--json").json}

    cli("review", "disputed-1", "--decision", "false")
    cli("review", "disputed-2", "--decision", "unclear")
    assert found("--flag", "disputed", "--open") == {"disputed-2"}
    assert found("--since", "2026-03-02T08:42") == {"chatter-1", "chatter-2"}
    assert (found("--search", "LIDO casino"), found("--since", "1h")) == ({"disputed-1"}, set())
    assert [cli("verdicts", *bad).code for bad in (["--flag", "false"], ["--since", "tuesday"])] == [2, 2]


@pytest.mark.parametrize("known_by", ["decision", "fact-check"])
def test_a_hoax_that_comes_back_is_first_and_raises_one_alert(workspace, cli, tmp_path, known_by):
    if known_by == "decision":
        store(workspace, spreading("old", HOAX, 0, reposts=3))
        add_review(workspace, "old", "false", "desk")
    else:
        review = {
            "claimReviewed": HOAX,
            "url": "https://checks.example/1",
            "reviewRating": {"alternateName": "False"},
        }
        (tmp_path / "checks.json").write_text(json.dumps(review))
        cli("fact-checks", tmp_path / "checks.json")
    store(workspace, [*spreading("back", HOAX, WEEK, 2000, 50), *spreading("news", NEWS, WEEK, 3000)])
    score(workspace)
    first = ranked_cascades(workspace)[0]
    assert (first["id"], first["flag"]) == ("back", "repeat")
    assert raise_alerts(workspace) == 1

    store(workspace, [post("one more", "back", WEEK + 1900)])
    score(workspace)
    assert raise_alerts(workspace) == 0
    (alert,) = list_alerts(workspace)
    assert (alert["kind"], alert["news_id"], alert["text"]) == ("repeat", "back", HOAX)
    assert "50 of 50 replies deny it" in alert["reasons"][1]["summary"]


def test_a_disputed_claim_raises_an_alert_once_it_grows_fast(embedded):
    store(embedded, spreading("a", HOAX, 0, denials=8))
    score(embedded)
    assert (flags(embedded), raise_alerts(embedded)) == ({"a": "disputed"}, 0)
    store(embedded, [post(f"r{n}", "a", 2000 + n) for n in range(12)])
    score(embedded)
    assert (raise_alerts(embedded), list_alerts(embedded)[0]["kind"]) == (1, "disputed")


def test_a_cascade_that_grows_while_it_is_ranked_still_gets_its_ranking(embedded, monkeypatch):
    store(embedded, spreading("a", HOAX, 0, denials=8))
    assess = ranking.assess

    def assess_as_a_reply_comes(signals):
        store(embedded, [post("late", "a", 3000)])
        return assess(signals)

    monkeypatch.setattr(ranking, "assess", assess_as_a_reply_comes)
    score(embedded)
    assert flags(embedded) == {"a": "disputed"}


def test_a_decision_re_ranks_old_posts_and_withdrawing_it_undoes_that(cli, embedded):
    store(embedded, [post("a", text=HOAX), post("b", text=f"Share this! {HOAX}"), post("c", text=NEWS)])
    score(embedded)
    before = ranked_cascades(embedded)
    cli("review", "a", "--decision", "Fake")
    assert flags(embedded) == {"b": "repeat", "a": "claim", "c": "claim"}
    cli("review", "a", "--decision", "unclear")
    assert [row["priority"] for row in ranked_cascades(embedded)] == [row["priority"] for row in before]


def test_the_ranking_learns_what_kind_of_post_the_desk_finds_false(embedded):
    cures = [
        "Garlic cures cancer in ten days",
        "Lemon juice kills every virus",
        "Bleach heals autism in children",
    ]
    roads = ["The bridge reopens on Monday", "Two lanes of the motorway are closed", "Bus fares rise in May"]
    later = {"cure": "Ginger tea cures diabetes within a week", "road": "The tunnel is closed until Friday"}
    store(
        embedded, [post(id, text=text) for id, text in ({one: one for one in cures + roads} | later).items()]
    )
    score(embedded)
    before = {id: summary(embedded, id)["priority"] for id in later}
    for text in cures + roads:
        add_review(embedded, text, "false" if text in cures else "true", "desk")
    rerank(embedded)
    cure, road = (summary(embedded, id) for id in later)
    assert (cure["priority"] > before["cure"], road["priority"] < before["road"]) == (True, True)
    assert cure["signals"]["desk"] > 0.8 > 0.2 > road["signals"]["desk"]


def test_a_decision_in_any_other_word_is_refused_and_a_label_is_not(cli, embedded):
    store(embedded, [post("a", label="satire"), post("b")])
    refused = cli("review", "b", "--decision", "flase")
    assert (refused.code, "satire, false, true" in refused.err) == (2, True)
    assert cli("review", "b", "--decision", "Satire", "--json").json["version"] == 1


def test_growth_is_counted_up_to_now_or_to_the_newest_post_of_an_old_data_set(embedded, monkeypatch):
    def growth_at(hours):
        monkeypatch.setattr(growth, "now", lambda: T0 + timedelta(hours=hours))
        return {row["id"]: row["last_hour"] for row in ranked_cascades(embedded)}

    store(embedded, [*spreading("early", NEWS, 0, 30), *spreading("late", HOAX, 7200, 5)])
    score(embedded)
    assert growth_at(0.75) == {"early": 30, "late": 0}
    assert growth_at(2.5) == growth_at(48) == {"early": 0, "late": 5}
    assert growth_at(5) == {"early": 0, "late": 0}


def test_a_response_dated_in_the_future_hides_no_growth(embedded):
    start = (tables.now() - T0).total_seconds() - 2400
    store(embedded, [*spreading("a", NEWS, start, 10), post("odd", "a", start + WEEK)])
    score(embedded)
    assert summary(embedded, "a")["last_hour"] == 10


def test_posts_with_no_words_come_last_however_far_they_spread(embedded):
    orphans = [post(f"r{n}", "absent", n, news_id="absent", text=DENIALS[0]) for n in range(50)]
    store(
        embedded, [*orphans, *spreading("link", "https://t.co/abc", 0, 500), post("hi", text="Good morning")]
    )
    score(embedded)
    assert list(flags(embedded).values()) == ["chatter", None, None]


def test_a_post_that_waits_to_be_read_is_not_said_to_have_no_words(cli, embedded):
    store(embedded, [post("a", text=HOAX)])
    cli("review", "a", "--decision", "mixed")
    assert [one["summary"] for one in summary(embedded, "a")["reasons"]] == [
        "The post has not been read yet."
    ]


def test_a_coordinated_group_raises_the_cascades_that_it_joins(embedded):
    rows = pl.DataFrame(
        [*crowd(), *ring(["x", "y", "z"], lambda *_: {"kind": "repost"})], infer_schema_length=None
    )
    store(embedded, rows.with_columns(text=pl.when(pl.col("parent_id").is_null()).then(pl.lit(NEWS))))
    ranked = analyse(embedded, ["default"])["verdicts"]
    assert {row["id"] for row in ranked[:5]} == {f"s{n}" for n in range(5)}
    assert "3 accounts that took part often act together" in str(ranked[0]["reasons"])


def test_the_graph_takes_the_counted_denials_after_it_was_written_with_others(embedded):
    def denials():
        return {row["id"] for row in run_query(embedded, "denials", {"dataset": "default", "id": "a"}).rows}

    store(
        embedded,
        [
            post("a", text=HOAX),
            post("sad", "a", 1, text="How awful"),
            post("no", "a", 2, text="Eso es mentira"),
        ],
    )
    enrich(embedded)
    assert denials() == {"sad"}
    score(embedded)
    assert denials() == {"no"}
