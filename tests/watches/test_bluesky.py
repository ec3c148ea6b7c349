import json
import time
from itertools import count

import pytest
import sqlalchemy as sa
from atproto import models
from atproto_jetstream.models import parse_frame, parse_subscribe_events_message
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.watches.stand_ins import STALL, Bluesky, did, reply
from rumorscope.services.ingest.loading import load
from rumorscope.services.ingest.watches import find_watch, set_paused
from rumorscope.services.pipeline.removal.expiry import expire
from rumorscope.sources import jetstream
from rumorscope.sources.interests import Interests
from rumorscope.sources.options import Options
from rumorscope.sources.sieve import Sieve
from rumorscope.store.sql import tables
from watches.steps import add, collect_all, collect_until, error_of, posts, texts

STREAM = jetstream.PATHS[2]


def link(address):
    return {"facets": [{"features": [{"$type": "app.bsky.richtext.facet#link", "uri": address}]}]}


@pytest.mark.parametrize(
    ("options", "post", "matches"),
    [
        ({"words": ["dam"]}, {"text": "The DAM's gone"}, True),
        ({"words": ["dam"]}, {"text": "Damage in Amsterdam"}, False),
        ({"words": ["eleição roubada"]}, {"text": "Eleicao  ROUBADA!"}, True),
        ({"words": ["dam burst"]}, {"text": "The dam has not burst"}, False),
        ({"words": ["疫苗"]}, {"text": "这种疫苗有毒"}, True),
        ({"words": ["#flood"]}, {"text": "A flood"}, False),
        ({"tags": ["flood"]}, {"text": "Look #Flood."}, True),
        ({"tags": ["flood"]}, {"text": "", "tags": ["FLOOD"]}, True),
        ({"domains": ["https://www.hoax.test/"]}, {"text": ""} | link("https://m.hoax.test/a"), True),
        ({"domains": ["hoax.test"]}, {"text": ""} | link("https://nohoax.test/hoax.test"), False),
        ({"languages": ["PT-br"]}, {"text": "", "langs": ["en", "pt-PT"]}, True),
        ({"languages": ["pt"]}, {"text": "Olá"}, False),
        ({"languages": ["pt"], "words": ["dam"]}, {"text": "dam", "langs": ["en"]}, False),
        ({"languages": ["pt"], "words": ["dam"]}, {"text": "dam"}, True),
    ],
)
def test_what_matches(options, post, matches):
    assert Interests(Options(**options).checked("bluesky"), []).match("did:plc:a", post) == matches


@pytest.mark.parametrize("version", [1, 2])
def test_a_watch_takes_matches_and_all_that_answers_them(embedded, site, version):
    with Bluesky([version]) as bluesky:
        hoax = bluesky.post("ana", "The dam has burst", **link(f"{site.url}/story"))
        denial = bluesky.post("ben", "Not true", hoax)
        quote = bluesky.quote("cy", "Oh no", hoax)
        answers = [bluesky.post("di", "It is", denial, hoax), bluesky.post("ed", "Calm down", quote)]
        answers += [bluesky.repost("flo", hoax), bluesky.repost("flo", quote)]
        other = bluesky.post("gus", "Lunch")
        bluesky.repost("flo", other)
        old = bluesky.post("hal", "What was that noise?", live=False)
        late = [bluesky.post("ida", "The dam, they say", old), bluesky.repost("jo", old)]
        own = bluesky.post("mayor", "Good morning")
        add(embedded, "bluesky", bluesky, words=["dam"], accounts=["@Mayor.test", "no.such.account"])
        assert bluesky.requests == []
        collect_all(embedded, bluesky)

    expected = dict.fromkeys([hoax, denial, quote, *answers], hoax) | dict.fromkeys([old, *late], old)
    assert {uri: row["cascade"] for uri, row in posts(embedded).items()} == expected | {own: own}
    assert posts(embedded)[old]["text"] == "What was that noise?"
    names = set(embedded.sql.values(sa.select(tables.profiles.c.name)))
    assert names == {f"{name}.test" for name in ("ana", "ben", "cy", "di", "ed", "hal", "ida", "mayor")}
    assert find_watch(embedded, "w").stored == 11
    assert site.requests == []


def test_the_stand_in_answers_as_the_makers_models_expect(bluesky):
    root = bluesky.post("ana", "One")
    bluesky.quote("ben", "Two", bluesky.post("cy", "Three", root))
    bluesky.delete(bluesky.repost("di", root))
    bluesky.set_account("ana", "deactivated")
    events = [parse_subscribe_events_message(parse_frame(bluesky.frame(place, 2))) for place in range(6)]
    feed = models.AppBskyFeedPost.Record
    assert [type(one.record) for one in events[:4]] == [feed, feed, feed, models.AppBskyFeedRepost.Record]
    assert (events[4].operation, events[5].account.status) == ("delete", "deactivated")
    for method, query, model in (
        ("getPosts", {"uris": [root]}, models.AppBskyFeedGetPosts),
        ("getPostThread", {"uri": [root]}, models.AppBskyFeedGetPostThread),
        ("getProfiles", {"actors": [did("ana")]}, models.AppBskyActorGetProfiles),
    ):
        assert model.Response.model_validate_json(bluesky.answer(f"/xrpc/x.{method}", query, None).body)


def test_real_events_are_stored_as_a_load_of_them_would(embedded, bluesky, real_data):
    path = real_data / "background" / "jetstream-v1.jsonl"
    bluesky.events = [json.loads(line) for line in path.read_text().splitlines()]
    add(embedded, "bluesky", bluesky, languages=["en"])
    collect_all(embedded, bluesky)
    load(embedded, [path], dataset="file")
    collected, loaded = posts(embedded), posts(embedded, "file")
    assert collected.keys() >= {uri for uri, row in loaded.items() if row["language"] == "en"} != set()
    assert all(row == loaded[uri] | {"collected": True} for uri, row in collected.items())


def test_a_bad_stream_loses_nothing(workspace, bluesky, monkeypatch):
    monkeypatch.setattr(jetstream, "SILENT_SECONDS", 1)
    root = bluesky.post("ana", "The dam has burst")
    replies = [bluesky.post(f"u{number}", f"Reply {number}", root) for number in range(12)]
    bluesky.delete(replies[0])
    bluesky.post("ben", "A dam of 1970", createdAt="01/02/1970")
    garbage = [b"\xff{", b"[]", b"7", b'{"payload":{"seq":1}}', b'{"time_us":9e99,"commit":3}', b"[" * 5000]
    connections = count(1)

    def disturb(frames):
        if not frames or (number := next(connections)) > 3:
            return frames
        return [] if number == 1 else [*garbage, *frames[3::-1], *frames[:6], None]

    bluesky.disturb = disturb
    bluesky.faults[STREAM] = [reply({}, 500), reply({}, 429, {"Retry-After": "0.3"})]
    bluesky.faults["/xrpc/app.bsky.actor.getProfiles"] = [reply(b"<html>"), reply({}, 500)]
    add(workspace, "bluesky", bluesky, words=["dam"])
    collect_all(workspace, bluesky)
    assert texts(workspace) == sorted(
        ["The dam has burst", "A dam of 1970", *(f"Reply {n}" for n in range(1, 12))]
    )
    times = [at for at, request in bluesky.requests if request.path.startswith(STREAM)]
    assert times[2] - times[1] >= 0.3
    assert find_watch(workspace, "w").gaps == []


def test_a_server_that_always_hangs_up_early_is_still_read_to_the_end(embedded, bluesky):
    for number in range(9):
        bluesky.post("ana", f"dam {number}")
    bluesky.disturb = lambda frames: [*frames[:4], None]
    add(embedded, "bluesky", bluesky, words=["dam"])
    collect_all(embedded, bluesky)
    assert len(posts(embedded)) == 9
    assert error_of(embedded) == "127.0.0.1 hung up."


@pytest.mark.parametrize(
    ("fault", "error"),
    [(STALL, "did not answer within"), (reply({}, 302, {"Location": "/subscribe"}), "answered 302")],
)
def test_a_stream_that_stalls_or_redirects_is_reported(embedded, bluesky, monkeypatch, fault, error):
    monkeypatch.setattr(jetstream, "OPEN_SECONDS", 0.1)
    bluesky.faults[STREAM] = [fault] * 100
    add(embedded, "bluesky", bluesky, words=["dam"])
    collect_until(embedded, lambda: error in error_of(embedded))
    assert bluesky.asked("/subscribe") == []


@pytest.mark.parametrize("version", [1, 2])
def test_a_gap_that_cannot_be_filled_is_shown(embedded, version):
    with Bluesky([version]) as bluesky:
        add(embedded, "bluesky", bluesky, words=["dam"])
        for text, seconds in (("dam before", 1.7e9), ("dam lost", 1.7e9 + 60), ("dam after", 1.7e9 + 7200)):
            bluesky.clock = lambda seconds=seconds: seconds
            bluesky.post("ana", text)
            if text != "dam lost":
                collect_all(embedded, bluesky)
            bluesky.floor += 1
    assert texts(embedded) == ["dam after", "dam before"]
    assert find_watch(embedded, "w").troubles()[-1] == (
        "A gap from 2023-11-14 22:13 to 2023-11-15 00:13 UTC: Jetstream no longer had these events."
    )


def test_each_watch_follows_its_own_cascades(embedded, bluesky):
    both, one = bluesky.post("ana", "dam and flood"), bluesky.post("ana", "flood")
    for word in ("dam", "flood"):
        add(embedded, "bluesky", bluesky, word, words=[word])
    collect_all(embedded, bluesky)
    bluesky.clock = lambda: time.time() + 20
    bluesky.post("ben", "Lunch")
    collect_all(embedded, bluesky)
    set_paused(embedded, "flood", True)
    taken, missed = bluesky.repost("ben", both), bluesky.repost("ben", one)
    collect_all(embedded, bluesky)
    assert posts(embedded).keys() == {both, one, taken}
    set_paused(embedded, "flood", False)
    collect_all(embedded, bluesky)
    assert missed in posts(embedded)


def test_authors_and_expiry_remove_only_what_no_file_stated(embedded, bluesky, tmp_path):
    def load_last():
        (tmp_path / "one.jsonl").write_text(json.dumps(bluesky.events[-1]))
        load(embedded, [tmp_path / "one.jsonl"])

    add(embedded, "bluesky", bluesky, words=["dam"], keep_days=1e-9)
    deleted, *_ = (bluesky.post(name, f"dam by {name}") for name in ("ana", "gone", "away", "cy"))
    before = bluesky.post("di", "dam in a file first")
    load_last()
    after = bluesky.post("ed", "dam in a file later")
    collect_all(embedded, bluesky)
    load_last()
    for uri in (deleted, before, after):
        bluesky.delete(uri)
    bluesky.set_account("gone", "deleted")
    bluesky.set_account("away", "deactivated")
    collect_all(embedded, bluesky)
    files = {"dam in a file first", "dam in a file later"}
    assert set(embedded.sql.values(sa.select(tables.cascades.c.excerpt))) == files | {"dam by cy"}
    expire(embedded)
    assert set(texts(embedded)) == files


@given(st.permutations(range(6)), st.sets(st.integers(1, 5)))
def test_neither_the_order_nor_the_batches_change_what_is_taken(order, cuts):
    network = Bluesky()
    root = network.post("ana", "dam")
    wanted = {root, quote := network.quote("ben", "Oh", root), answer := network.post("cy", "No", quote)}
    wanted.add(network.repost("di", answer))
    network.repost("di", network.post("ed", "Lunch"))
    sieve, followed, taken = Sieve(Interests(Options(words=["dam"]), [])), set(), set()
    for number, place in enumerate(order, 1):
        sieve.read(network.frame(place, 2))
        if number in {*cuts, 6}:
            taken |= {row["id"] for row in sieve.sift(sieve.events, followed).rows}
            sieve.events = []
    assert taken == wanted
