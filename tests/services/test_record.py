"""The record in SQL: what a change reads and writes, and what it survives."""

import resource
import socket
import subprocess
import sys
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from rumorscope.errors import Unavailable
from rumorscope.services import Workspace, current_graph, open_workspace
from rumorscope.services.admin.backups import backup
from rumorscope.services.admin.doctor import examine
from rumorscope.services.admin.erasure import forget_cascades
from rumorscope.services.admin.rebuild import rebuild
from rumorscope.services.ingest import loading, revising
from rumorscope.services.models import prediction
from rumorscope.services.models.training import train
from rumorscope.services.pipeline.features import update_features
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.pipeline.scoring import update_verdicts
from rumorscope.services.review.cases import review_history
from rumorscope.services.workspace.cascades import read_cascades
from rumorscope.store.graph import Busy
from rumorscope.store.sql import contents, key_index, packing, tables
from support import (
    add_review,
    assert_same,
    clear_cut,
    in_place,
    post,
    records,
    separate_workspace,
    simulated,
    state,
    store,
)

THREAD = [
    post("a", text="Dam bursts"),
    *(post(f"r{n}", "a", n + 1, text="Sad news https://example.org/a") for n in range(400)),
]


def stored_form(workspace):
    """The clean cascades, their features and risks, and the index, without asking the graph."""
    news_ids = workspace.sql.values(sa.select(tables.cascades.c.news_id))
    corpus, revisions = read_cascades(workspace, "default", news_ids)
    pages = workspace.sql.values(sa.select(tables.key_index.c.entries))
    verdicts = sa.select(*tables.verdicts.c["news_id", "risk"]).where(tables.verdicts.c.current)
    return {
        "news": corpus.news,
        "interactions": corpus.interactions,
        "revisions": pl.DataFrame(sorted(revisions.items()), orient="row"),
        "features": pl.DataFrame(workspace.sql.rows(tables.stage_features.select().order_by("news_id"))),
        "risks": pl.DataFrame(workspace.sql.rows(verdicts.order_by("news_id"))),
        "index": pl.DataFrame(key_index._unpacked(pages)).unique().sort(pl.all()),
    }


def judge(workspace):
    update_features(workspace)
    update_verdicts(workspace, "default", "starter-en")


@settings(max_examples=6)
@given(st.randoms(use_true_random=True))
def test_any_order_and_any_batches_give_the_cascades_features_and_risks_of_one_load(tmp_path_factory, random):
    rows = [
        *simulated(5).drop("label").to_dicts(),
        post("x", "y", 1),
        post("y", "x", 2),
        post("o", "absent", 3),
    ]
    shuffled = random.sample(rows, len(rows))
    cuts = [0, *sorted(random.sample(range(1, len(rows)), 7)), len(rows)]
    with (
        separate_workspace(tmp_path_factory.mktemp("whole")) as whole,
        separate_workspace(tmp_path_factory.mktemp("pieces"), batch_size=random.choice([9, 1000])) as pieces,
        patch.object(revising, "ROWS_A_PART", 1),
    ):
        report, reports = store(whole, rows), []
        for start, end in pairwise(cuts):
            reports.append(store(pieces, shuffled[max(start - random.randrange(3), 0) : end]))
            if random.random() < 0.2:
                judge(pieces)
        judge(whole), judge(pieces)
        assert_same(stored_form(pieces), stored_form(whole))
    for count in ("users", "stored"):
        assert sum(getattr(one, count) for one in reports) == getattr(report, count), count


@contextmanager
def graph_writes(workspace):
    """The number of rows of each write."""
    counts, apply = {}, workspace.graph.apply

    def counted(*arguments):
        *stamp, writes = arguments
        for name, rows in (writes := list(writes)):
            counts[name] = counts.get(name, 0) + rows.height
        apply(*stamp, writes)

    with patch.object(workspace.graph, "apply", counted), in_place():
        yield counts


def test_a_reply_is_appended_and_reaches_the_graph_alone(in_process, tmp_path):
    store(in_process, [*THREAD, post("other"), post("its-reply", "other", 1)])
    update_features(in_process), mirror(in_process)
    first = in_process.sql.rows(tables.posts.select().order_by("news_id"))
    late = [post("late", "r7", 500, text="Fake!", user_id="by-r3"), post("later", "late", 501)]
    with patch.object(contents, "unpack", wraps=packing.unpack) as unpacked:
        store(in_process, late[:1])
    assert unpacked.call_count <= 3  # its stated posts, clean interactions and news
    store(in_process, late[1:])
    update_features(in_process)
    with graph_writes(in_process) as counts:
        mirror(in_process)

    parts = in_process.sql.rows(tables.posts.select().order_by("part", "news_id"))
    assert parts[:2] == first
    assert [packing.unpack([part["stated"]], contents.STATED).height for part in parts[2:]] == [1, 1]
    assert (counts["add_interactions"], counts.get("delete_cascades", 0)) == (2, 0)
    assert counts["add_engagements"] == 5  # of the new replies' authors, and of those whose reach they raise
    with separate_workspace(tmp_path) as whole:
        store(whole, [*THREAD, post("other"), post("its-reply", "other", 1), *late])
        update_features(whole)
        assert_same(state(in_process), state(whole))


def test_parts_are_merged_before_they_slow_reading_down(embedded):
    store(embedded, THREAD)
    for n in range(9):
        store(embedded, [post(f"late{n}", "a", 1000 + n)])
    assert len(embedded.sql.rows(tables.posts.select())) <= 4
    assert read_cascades(embedded, "default", ["a"])[0].interactions.height == 409


def test_packed_rows_read_back_under_a_wider_schema():
    narrow, wide = pl.Schema({"id": pl.String}), pl.Schema({"links": pl.List(pl.String), "id": pl.String})
    old = packing.pack(pl.DataFrame({"id": ["a"]}), narrow, "id", ["a"])
    new = packing.pack(pl.DataFrame({"id": ["b", "c"], "links": [["x"], ["y", "z"]]}), wide, "id", ["c"])
    assert packing.unpack([*old, *new], wide).rows() == [(None, "a"), (["y", "z"], "c")]


def test_a_packed_cascade_holds_no_byte_of_its_neighbours():
    frame = pl.DataFrame({"id": ["a", "b"], "text": ["Own words", "Secret"], "links": [["x"], ["Secret"]]})
    for value in packing.pack(frame, frame.schema, "id", ["a", "with no rows"]):
        assert b"Secret" not in packing.zstd.decompress(value.partition(b"\n")[2])


def test_the_database_holds_to_its_keys(in_process):
    store(in_process, [post("a")])
    verdict = {"dataset": "default", "news_id": "a", "model": "m", "risk": 0, "verdict": "v", "basis": "b"}
    adding = tables.verdicts.insert().values(**verdict, probabilities={}, evidence=[], current=True)
    in_process.sql.execute(adding, adding.values(current=False), adding.values(current=False))
    orphan = tables.contents.insert().values(
        dataset="default", news_id="b", part=0, news=b"", interactions=b""
    )
    for refused in (adding, adding.values(dataset="absent"), orphan):
        with pytest.raises(sa.exc.IntegrityError):
            in_process.sql.execute(refused)


def test_a_decision_outlasts_its_cascade_and_a_rebuild(embedded):
    store(embedded, [post("c", "b", 20)])
    add_review(embedded, "b", "fake", "desk")
    store(embedded, [post("a"), post("b", "a", 10)])
    rebuild(embedded)
    assert [(row["news_id"], row["decision"]) for row in review_history(embedded)] == [("b", "fake")]


def test_a_load_that_another_overtook_is_worked_out_again(embedded):
    """As when a restart of Postgres has freed the load lock."""
    plan, others = loading.Plan, [[post("b", "a", 1)]]

    def overtaken(workspace, staged):
        made = plan(workspace, staged)
        if others:
            loading._store(workspace, loading.stage(workspace, [records(others.pop())]), "")
        return made

    store(embedded, [post("a")])
    with patch.object(loading, "Plan", overtaken):
        store(embedded, [post("c", "a", 2)])
    assert read_cascades(embedded, "default", ["a"])[0].interactions["id"].to_list() == ["b", "c"]


def test_a_score_that_a_profile_overtook_is_made_again(embedded):
    def with_followers(count):
        return pl.DataFrame({"id": ["by-a"], "followers": [count]})

    store(embedded, THREAD[:9], users=with_followers(1))
    judge_, seen = prediction.judge, []

    def overtaken(workspace, model, corpus):
        seen.extend(corpus.users["followers"])
        if len(seen) == 1:
            store(embedded, THREAD[:1], users=with_followers(10**6))
        return judge_(workspace, model, corpus)

    with patch.object(prediction, "judge", overtaken):
        judge(embedded)
        assert not embedded.sql.rows(tables.verdicts.select())
        judge(embedded), judge(embedded)
    assert seen == [1, 10**6]
    assert len(embedded.sql.rows(tables.verdicts.select())) == 1


@pytest.mark.parametrize(
    "damage",
    [
        tables.posts.delete(),
        tables.posts.update().values(stated=sa.func.substr(tables.posts.c.stated, 1, 300)),
    ],
)
def test_a_damaged_record_is_not_backed_up_and_a_rebuild_leaves_the_cascades(embedded, tmp_path, damage):
    store(embedded, THREAD)
    embedded.sql.execute(damage)
    for action in (lambda: backup(embedded, tmp_path / "all.zip"), lambda: rebuild(embedded)):
        with pytest.raises(Unavailable, match=r"estore a backup"):
            action()
    assert not list(tmp_path.iterdir())
    assert read_cascades(embedded, "default", ["a"])[0].interactions.height == 400
    assert [check.part for check in examine(embedded.settings) if check.status == "failed"] == ["record"]


def test_homes_share_one_workspace_through_its_servers(servers, tmp_path):
    def host(name):
        return open_workspace(type(first.settings)(home=tmp_path / name, broker_url=None))

    with open_workspace() as first, host("loader") as loader, host("scorer") as scorer:
        store(first, clear_cut(20))
        rejected = store(
            loader, [*THREAD[:3], post("bad", "r1", text="Secret") | {"time": None}]
        ).rejected_file
        model = train(loader, "default", "tfidf", hurdle="nothing")["name"]
        assert update_verdicts(scorer, "default", model).total == len(state(first)["news"])
        assert_same(state(loader), state(first))
        forget_cascades(scorer, ["a"])
        assert "a" not in state(first)["news"]["id"]
        assert store(loader, [post("z")]).news == 1
    assert "Secret" in Path(rejected).read_text()
    with host("loader"):
        assert Path(rejected).read_text() == ""


def test_a_load_succeeds_while_neo4j_is_down_and_the_graph_catches_up(
    servers, stack, cli, monkeypatch, tmp_path
):
    pl.DataFrame(THREAD[:5]).write_csv(tmp_path / "posts.csv")
    with socket_that_refuses() as port, monkeypatch.context() as down:
        down.setenv("RUMORSCOPE_GRAPH_URL", f"bolt://127.0.0.1:{port}")
        loaded = cli("load", tmp_path / "posts.csv", "--json")
        assert (loaded.json["stored"], "will catch up" in loaded.err) == (5, True)
        assert cli("query", "datasets").code == 1
    with open_workspace() as workspace:
        assert state(workspace)["interactions"].height == 4


@contextmanager
def socket_that_refuses():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def test_a_reader_is_told_that_a_half_written_graph_is_busy(in_process):
    def cut_short():
        yield "delete_cascades", pl.DataFrame({"key": ["default:a"]})
        raise KeyboardInterrupt

    store(in_process, THREAD[:5])
    before, graph = state(in_process), in_process.graph
    store(in_process, [THREAD[0] | {"url": "https://example.org"}])
    with pytest.raises(KeyboardInterrupt):
        graph.apply(in_process.id, graph.build(in_process.id), cut_short())
    with pytest.raises(Busy), graph.reading():
        pass
    assert_frame_equal(state(in_process)["responds"], before["responds"])
    graph.patience = 0.05
    with graph._locked(writing=True), pytest.raises(Busy), current_graph(in_process).reading():
        pass


def test_a_home_that_exists_is_made_private(home):
    home.chmod(0o755)
    with open_workspace() as workspace:
        store(workspace, [post("a")])
        opened = [path.name for path in (home, *home.iterdir()) if path.stat().st_mode & 0o077]
    assert opened in ([], ["format"])


def test_a_folder_that_is_everyones_stays_so_and_its_database_is_private(home, embedded):
    home.chmod(0o1777)
    with Workspace(embedded.settings):
        assert [path.stat().st_mode & 0o777 for path in (home, home / "rumorscope.sqlite")] == [0o777, 0o600]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_the_embedded_graph_opens_under_a_limit_on_addresses(embedded):
    store(embedded, THREAD[:5])
    command = [
        sys.executable,
        "-m",
        "rumorscope.cli",
        "query",
        "--cypher",
        "MATCH (i:Interaction) RETURN count(i) AS n",
    ]
    done = subprocess.run(
        [*command, "--json"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (8 * 10**9, 8 * 10**9)),
    )
    assert '"n":4' in done.stdout, done.stderr
