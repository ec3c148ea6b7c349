import pytest
import sqlalchemy as sa

from benchmarks.watches.kills import disturbed_and_not
from rumorscope.errors import InputError
from rumorscope.services.ingest.watches import add_watch
from rumorscope.services.pipeline import live, signals
from rumorscope.services.pipeline.promising import MostPromising
from rumorscope.services.pipeline.removal.notices import apply_notices
from rumorscope.services.workspace import cascades
from rumorscope.sources.options import Options
from rumorscope.store.sql import changes, tables
from support import post, store


def test_kills_and_hang_ups_change_nothing(tmp_path):
    homes = tmp_path / "disturbed", tmp_path / "undisturbed"
    disturbed, undisturbed = disturbed_and_not(homes, [*live.COLLECTOR, "inf"], 3, apply_notices)
    assert len(undisturbed["bluesky"]) > 100
    assert disturbed == undisturbed


def test_the_commands(cli, bluesky):
    add = ("watch", "add", "floods", "--source", "Bluesky", "--server", bluesky.url, "--word", "dam")
    assert cli(*add, "--keep", "7d", "--json").json["keep_days"] == 7
    assert "There is a watch floods already" in cli(*add).err
    assert cli("watch", "pause", "floods", "--json").json["state"] == "paused"
    assert "No watch is active" in cli("watch", "run").err
    assert bluesky.requests == []

    root = bluesky.post("ana", "The dam at Aldham has burst, and 40 houses are under water")
    assert cli("watch", "resume", "floods").out == "Resumed floods.\n"
    assert cli("fetch", root, "--server", bluesky.url, "--json").json["id"] == root
    bluesky.repost("ben", root)
    while not cli("watch", "run", "--for", "1s", "--json").json["stored"]:
        assert len(bluesky.requests) < 100
    assert [(row["id"], row["flag"]) for row in cli("verdicts", "--json").json] == [(root, "claim")]
    assert cli("watch", "list").out.splitlines()[1].split()[:4] == ["floods", "bluesky", "stopped", "1"]
    assert cli("watch", "remove", "floods").code == 0
    assert (cli("watch", "list", "--json").json, cli("watch", "pause", "floods").code) == ([], 2)


@pytest.mark.parametrize(
    ("source", "options", "problem"),
    [
        ("x", {"words": ["a"]}, "expected one of bluesky"),
        ("bluesky", {"words": [" "]}, "Say what to look for"),
        ("bluesky", {"words": ["!!"]}, "no letter or digit"),
        ("bluesky", {"accounts": ["ana"]}, "a handle such as"),
        ("bluesky", {"languages": ["English"]}, "a code such as en"),
        ("bluesky", {"words": ["a"], "token": "t"}, "takes no --token"),
        ("bluesky", {"words": list(map(str, range(1001)))}, "up to 1,000"),
        ("mastodon", {"tags": ["a"]}, "Name the Mastodon server"),
        ("mastodon", {"words": ["a b"], "server": "a.test"}, "a tag is one word"),
        ("mastodon", {"tags": ["a"], "server": "https://me:pw@a.test"}, "no password"),
        ("fact-checks", {"feed": "file:///etc/hosts"}, "expected an address"),
        ("fact-checks", {"words": ["a"]}, "your Google key"),
    ],
)
def test_a_watch_that_cannot_work_is_refused(source, options, problem):
    with pytest.raises(InputError, match=problem):
        Options(**options).checked(source)


def test_a_watch_keeps_out_of_another_platform_s_data_set(embedded):
    store(embedded, [post("a", text="Hi")], dataset="tweets", platform="x")
    with pytest.raises(InputError, match="Choose another --dataset"):
        add_watch(embedded, "w", "bluesky", Options(words=["a"]), "tweets")


def test_a_result_is_kept_for_a_cascade_that_grew_meanwhile_but_not_for_one_that_changed(workspace):
    store(workspace, [post(name, text="Hi") for name in ("grown", "edited", "same")], dataset="d")
    _, revisions = cascades.read_cascades(workspace, "d", ["grown", "edited", "same"])
    store(workspace, [post("r", "grown", 60, text="No"), post("edited", text="Hi all")], dataset="d")
    for or_grown, kept in ((False, ["same"]), (True, ["grown", "same"])):
        with cascades.recording(workspace, "d", revisions, or_grown) as (_, unchanged):
            assert unchanged == {one: revisions[one] for one in kept}


def test_the_most_promising_cascades_go_first_and_the_rest_stay_listed(embedded):
    texts = {"chatter": "Good morning, everyone", "claim": "The dam has burst, and 40 houses are under water"}
    store(embedded, [post(name, text=text) for name, text in texts.items()], dataset="d")
    live.ranking.rank(embedded)
    store(embedded, [*(post(f"r{name}", name, 60) for name in texts), post("new", text="Hi")], dataset="d")
    choose, order = MostPromising(embedded, cost=1), []
    is_read = (
        sa.select(tables.signals.c.news_id)
        .join(tables.cascades)
        .where(tables.signals.c.revision == tables.cascades.c.revision)
    )
    while changes.is_pending(embedded.sql, "signals"):
        assert (choose.waiting_since is None) == (not order)
        signals.update_signals(embedded, "d", choose)
        order += set(embedded.sql.values(is_read)) - set(order)
    assert order == ["new", "claim", "chatter"]
