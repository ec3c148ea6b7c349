"""The contract of the stores: each test runs embedded, and on servers with a real worker."""

from collections import Counter
from contextlib import nullcontext
from datetime import timedelta
from importlib import import_module
from unittest.mock import patch

import polars as pl
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from rumorscope.errors import InputError, Unavailable
from rumorscope.services import Workspace, open_workspace
from rumorscope.services.admin.rebuild import catch_up, rebuild
from rumorscope.services.ingest.loading import load_records
from rumorscope.services.investigate.detail import show
from rumorscope.services.investigate.queries import run_query
from rumorscope.services.models.registry import list_models, promote, roll_back
from rumorscope.services.models.training import train
from rumorscope.services.pipeline.analyze import analyse
from rumorscope.services.pipeline.features import enrich
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review.cases import review_history
from rumorscope.services.review.ranked import ranked_cascades
from rumorscope.services.review.verdicts import verdict_history
from rumorscope.services.workspace.cascades import read_cascades
from rumorscope.store import bundled, sql
from rumorscope.store.graph import Busy, ladybug
from rumorscope.store.sql import tables
from support import (
    T0,
    add_review,
    assert_same,
    corpus_of,
    in_place,
    post,
    records,
    separate_workspace,
    simulated,
    state,
    store,
    unlabelled,
)

ODD = '\'); MATCH (n) DELETE n; -- "quoted" $x \\ 谣言 😱\nsecond line'


@pytest.fixture
def loading(stores):
    """For tests that run no job."""
    with open_workspace() as workspace:
        yield workspace


def test_migrations_make_the_tables_that_the_code_expects(loading):
    assert ScriptDirectory(str(bundled("migrations"))).get_current_head() == sql.HEAD
    with loading.sql.transaction() as connection:
        assert (
            compare_metadata(
                MigrationContext.configure(connection, opts={"include_name": tables.is_declared}),
                tables.metadata,
            )
            == []
        )


def test_what_is_loaded_is_read_back_whole(loading):
    rows = [
        post("a", text=ODD, title="T", url="https://example.org", label="fake", event="e", domain="d"),
        post("b:1", "a", 0.000_001, text=ODD, valence=-0.25, stance="deny", kind="quote"),
        post(ODD, "b:1", 5, user_id=None),
        post("orphan", "absent", 7),
        {"id": "timeless", "text": "NUL \0 inside"},
    ]
    users = pl.DataFrame(
        {"id": ["by-a"], "name": ["A"], "followers": [2**40], "verified": [True], "created": [T0]}
    )
    report = store(loading, rows, users=users)
    assert (report.news, report.interactions, report.users) == (3, 3, 3)
    stored, _ = read_cascades(loading, "default", ["a", "absent", "timeless"])
    assert_frame_equal(stored.news, corpus_of(rows).news)
    assert_frame_equal(stored.interactions, corpus_of(rows).interactions)
    assert_frame_equal(stored.users, records(rows, users=users).users)
    assert state(loading)["responds"].rows() == [
        (f"default:{ODD}", "default:b:1"),
        ("default:b:1", "default:a"),
        ("default:orphan", "default:absent"),
    ]


def test_the_counts_add_up_and_loading_again_adds_nothing(loading):
    rows = [
        post("a"),
        post("b", "a", -5),
        post("c", "a", 9),
        post("c", "a", 9),
        post("d", "a") | {"time": None},
    ]
    first = store(loading, rows)
    assert (first.read, first.stored, first.unchanged, sum(first.rejected.values())) == (5, 3, 0, 2)
    assert (first.news, first.interactions, first.repaired) == (1, 2, {"time before root": 1})
    before, again = state(loading), store(loading, rows)
    assert (again.news, again.interactions, again.users, again.stored, again.unchanged) == (0, 0, 0, 0, 3)
    assert_same(state(loading), before)


def test_a_parent_that_arrives_late_takes_its_place(loading):
    store(loading, [post("a"), post("c", "b", 20)])
    assert state(loading)["news"].select("id", "placeholder").rows() == [("a", False), ("b", True)]
    report = store(loading, [post("b", "a", 10)])
    assert (report.news, report.interactions) == (0, 1)
    assert state(loading)["cascades"].select("news_id", "interactions").rows() == [("a", 2)]
    assert state(loading)["responds"].rows() == [("default:b", "default:a"), ("default:c", "default:b")]


def test_a_post_that_is_restated_moves_with_its_replies(loading):
    store(loading, [post("a"), post("z"), post("b", "a", 1), post("c", "b", 2)])
    store(loading, [post("b", "z", 1)])
    assert state(loading)["cascades"].select("news_id", "interactions").rows() == [("a", 0), ("z", 2)]


def test_a_load_that_fails_halfway_changes_nothing(loading):
    def batches():
        yield records([post("b")])
        raise InputError("cut short")

    store(loading, [post("a")])
    before = state(loading)
    with pytest.raises(InputError, match="cut short"):
        load_records(loading, batches())
    assert_same(state(loading), before)


@settings(max_examples=2)
@given(st.randoms(use_true_random=True))
def test_overlapping_loads_in_any_order_give_the_same_graph(tmp_path_factory, random):
    rows = simulated(6).to_dicts()
    shuffled = random.sample(rows, len(rows))
    with (
        separate_workspace(tmp_path_factory.mktemp("whole")) as whole,
        separate_workspace(tmp_path_factory.mktemp("pieces"), batch_size=25) as pieces,
    ):
        store(whole, rows)
        cut = random.randrange(1, len(rows))
        store(pieces, shuffled[cut:])
        store(pieces, shuffled[: cut + 5])
        assert_same(state(pieces), state(whole))


@pytest.mark.long
def test_a_large_graph_that_was_extended_equals_one_built_at_once(tmp_path):
    """With Ladybug's compression on, ten of these ages read as zero. Smaller graphs do not show it."""
    rows = simulated(1500, seed=3, median_size=100).sample(fraction=1, shuffle=True, seed=1)
    with separate_workspace(tmp_path, batch_size=100_000) as workspace:
        for part in (rows.slice(340), rows.slice(40, 300), rows.head(40)):
            store(workspace, part)
            enrich(workspace)
            with in_place() if part.height < 1000 else nullcontext():
                mirror(workspace)
        extended = state(workspace)
        with patch("rumorscope.services.pipeline.ranking.rank"):  # slow, and not what is compared
            rebuild(workspace)
        at_once = state(workspace)
        del extended["same_claim"], at_once["same_claim"]  # among many near copies, links depend on the order
        assert_same(extended, at_once)


def test_ladybug_writes_without_compression(embedded):
    """A quick guard for the fault that only the large graph shows."""
    store(embedded, simulated(2))
    with patch("ladybug.Database", wraps=import_module("ladybug").Database) as opened:
        mirror(embedded)
    assert {call.kwargs["compression"] for call in opened.call_args_list} == {False}


@pytest.mark.long
def test_a_cascade_that_would_overflow_ladybugs_pool_is_written_with_a_larger_one(embedded, monkeypatch):
    monkeypatch.setattr(ladybug, "WRITING_POOL_BYTES", 2**26)
    rows = [post("a"), *(post(f"r{n}", "a", n, text=f"{n} " * 500) for n in range(20_000))]
    for dataset, way in (("anew", nullcontext()), ("extended", in_place())):
        store(embedded, rows, dataset=dataset)
        with way:
            mirror(embedded)
    assert state(embedded)["responds"].height == 40_000


def test_the_pool_for_one_more_reply_grows_with_the_graph(embedded):
    """In a graph of 10 GB, which `benchmarks.speed` makes, one post overflows the usual pool."""
    store(embedded, simulated(10))
    mirror(embedded)
    size = embedded.graph.file.stat().st_size
    store(embedded, [post("late", "n1", 10**8)])
    with in_place(), patch("ladybug.Database", wraps=import_module("ladybug").Database) as opened:
        mirror(embedded)
    assert opened.call_args.kwargs["buffer_pool_size"] == ladybug.WRITING_POOL_BYTES + size // 3


def test_a_graph_that_follows_each_step_equals_one_written_at_the_end(workspace, tmp_path):
    rows = pl.concat([simulated(12), simulated(3).with_columns(pl.col("id", "parent_id") + "-copy")])
    profiles = [pl.DataFrame({"id": ["u1", "lurker"], name: [7, 8]}) for name in ("followers", "posts")]
    steps = [
        lambda one: store(one, rows.slice(30), users=profiles[0]),
        enrich,
        lambda one: analyse(one, ["default"], "tfidf"),
        lambda one: store(one, rows.head(30), users=profiles[1]),
        score,
        enrich,
    ]
    with separate_workspace(tmp_path / "it's [odd]*") as at_once:
        for step in steps:
            step(workspace), step(at_once)
            with in_place():
                mirror(workspace)
        found = state(workspace)
        assert_same(found, state(at_once))
    assert found.keys() >= {"engaged", "co_engaged", "same_claim"}
    assert found["users"].filter(id="lurker").select("followers", "posts").rows() == [(8, 8)]


def test_new_accounts_are_counted_once_for_a_platform(embedded):
    rows = [post("a", user_id="x"), post("b", "a", 1, user_id="y"), post("c", "a", 2, user_id="y")]
    assert store(embedded, rows, dataset="one", platform="p").users == 2
    assert store(embedded, [*rows, post("d", user_id="z")], dataset="two", platform="p").users == 1
    assert store(embedded, rows, dataset="three", platform="q").users == 2


def test_the_main_job_gives_the_same_on_every_store_and_after_a_rebuild(workspace, tmp_path):
    with separate_workspace(tmp_path, batch_size=200) as reference:
        for one in (workspace, reference):
            store(one, pl.concat([simulated(), unlabelled()], how="vertical_relaxed"))
            result = analyse(one, ["default"], "tfidf")
        expected = state(reference)
    assert {row["basis"] for row in result["verdicts"] if row["label"]} == {"out-of-fold"}
    assert expected.keys() >= {"engaged", "co_engaged", "stage_features", "verdicts"}
    assert_same(state(workspace), expected)

    analyse(workspace, ["default"], "tfidf")
    rebuild(workspace)
    assert_same(state(workspace), expected)


@pytest.mark.long
def test_only_what_grew_is_scored_again_and_it_equals_a_full_score(workspace, encoder, tmp_path):
    growth = [post("late", "new1", text="Not true, that photo is old") | {"time": T0 + timedelta(days=999)}]
    with separate_workspace(tmp_path) as fresh:
        for one in (workspace, fresh):
            store(one, simulated(), dataset="live", platform="x")
            train(one, "live", "csteer", {"text_encoder": encoder, "epochs": 1}, hurdle="nothing")
            store(one, unlabelled(), dataset="live", platform="x")
        assert score(workspace)["scored"] == 45
        assert score(workspace)["scored"] == 0
        for one in (workspace, fresh):
            store(one, growth, dataset="live")
        assert [row["id"] for row in ranked_cascades(workspace) if row["stale"]] == ["new1"]
        assert (score(workspace)["scored"], score(fresh)["scored"]) == (1, 45)
        risks = [{row["id"]: row["risk"] for row in ranked_cascades(one)} for one in (workspace, fresh)]
    assert risks[0] == pytest.approx(risks[1], abs=1e-4)

    before, after = verdict_history(workspace, "live", "new1")
    assert (before["current"], after["current"]) == (False, True)
    assert Counter(row["basis"] for row in ranked_cascades(workspace)) == {"prediction": 5, "trained-on": 40}
    early = show(workspace, "new1", within=timedelta(days=5))
    assert early["verdict"]["risk"] == pytest.approx(before["risk"], abs=1e-5) != after["risk"]


def test_a_new_model_rescores_and_can_be_rolled_back_and_reviews_stay(workspace):
    store(workspace, simulated(12))
    add_review(workspace, "n1", "Fake", "desk-1", ODD)
    add_review(workspace, "n1", "real", "desk-2")
    first = train(workspace, "default", "tfidf", hurdle="nothing")["name"]
    score(workspace)
    second = train(workspace, "default", "tfidf", {"seed": 1}, hurdle="nothing")["name"]
    assert score(workspace) == {"scored": 12, "set_aside": 0, "models": {"default": [second]}, "warnings": []}
    roll_back(workspace, "default")
    assert [model["current"] for model in list_models(workspace)] == [True, False]
    score(workspace)
    assert [row["model"] for row in verdict_history(workspace, "default", "n1")] == [first, second, first]
    promote(workspace, second)
    assert [model["current"] for model in list_models(workspace)] == [False, True]
    assert [(row["decision"], row["note"]) for row in review_history(workspace, "n1")] == [
        ("fake", ODD),
        ("real", None),
    ]
    with pytest.raises(InputError, match="--suspicious hoax: the labels are non-rumour, rumour"):
        train(workspace, "default", "tfidf", suspicious=["hoax"])


def test_changed_settings_make_features_stale(workspace):
    store(workspace, simulated(5))
    assert [enrich(workspace)["enriched"] for _ in range(2)] == [5, 0]
    edges = state(workspace)["engaged"].height
    workspace.settings.edge_weights = (1, 0, 0)
    assert enrich(workspace)["enriched"] == 5
    engaged = state(workspace)["engaged"]
    assert (engaged.height, engaged["weight"].to_list()) == (edges, engaged["synchrony"].to_list())


def test_a_load_that_is_killed_inside_ladybugs_write_doubles_and_loses_nothing(embedded, workers, tmp_path):
    """Replaying the log that is left would double the edges of each rewritten cascade."""
    rows = simulated(300, seed=3, median_size=60).sample(fraction=1, shuffle=True, seed=1)
    store(embedded, rows.slice(10))
    mirror(embedded)
    rows.head(10).write_csv(tmp_path / "more.csv")
    assert workers.start("load", tmp_path / "more.csv", tear=True).wait() == -9
    assert list(embedded.home.glob("graph/*.wal*"))
    with pytest.raises(Busy), embedded.graph.reading():
        pass
    with open_workspace() as recovered, separate_workspace(tmp_path / "whole") as whole:
        store(whole, rows)
        assert_same(state(recovered), state(whole))


def test_a_newer_format_of_any_store_is_refused_untouched(loading):
    store(loading, [post("a")])
    mirror(loading)
    later = pl.DataFrame([{"key": loading.id, "build": "later", "format": 99, "whole": True}])
    with patch("rumorscope.store.graph.GRAPH_FORMAT", 99):
        loading.graph.apply(loading.id, "later", [("set_workspace", later)])
    for action in (state, rebuild):
        with open_workspace() as again, pytest.raises(InputError, match=r"The graph .* has format 99"):
            action(again)
    with loading.graph.reading() as session:
        assert session.run("MATCH (n:News) RETURN n.id", {}).rows() == [("a",)]

    with loading.sql.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0099'")
    with pytest.raises(InputError, match=r"The database .* has format 99"):
        open_workspace()
    (loading.home / "format").write_text("99")
    with pytest.raises(InputError, match=r"The workspace .* has format 99"):
        open_workspace()


def test_a_damaged_graph_file_is_mended_by_a_rebuild(embedded):
    store(embedded, simulated(5))
    catch_up(embedded)
    before = state(embedded)
    embedded.graph.file.write_bytes(b"damaged" * 1000)
    with open_workspace() as again:
        with pytest.raises(Unavailable, match="damaged, run `rumorscope rebuild`"):
            run_query(again, "datasets", {})
        rebuild(again)
        assert_same(state(again), before)


def test_the_graph_moves_to_neo4j_and_another_workspace_cannot_wipe_it(embedded, server_urls, tmp_path):
    store(embedded, simulated(5))
    enrich(embedded)
    before = state(embedded)
    settings = type(embedded.settings)(graph_url=server_urls["RUMORSCOPE_GRAPH_URL"])
    with Workspace(settings) as moved:
        assert_same(state(moved), before)
        with pytest.raises(Unavailable, match="graph is in Neo4j"):
            state(embedded)
        with Workspace(settings.model_copy(update={"home": tmp_path})) as stranger:
            for action in (state, rebuild):
                with pytest.raises(Unavailable, match="not this workspace's"):
                    action(stranger)
        assert_same(state(moved), before)
