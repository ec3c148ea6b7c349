import gzip
import time
from itertools import pairwise

import pytest
from mastodon.return_types import Status
from mastodon.types_base import try_cast_recurse

from benchmarks.watches.stand_ins import STALL, Mastodon, iso, reply
from rumorscope.services.ingest.watches import find_watch
from rumorscope.sources import http
from rumorscope.store.sql import tables
from watches.steps import add, collect_until, error_of, posts, texts

TIMELINE = "/api/v1/timelines/tag/dam"


def collect_texts(workspace, *wanted):
    collect_until(workspace, lambda: texts(workspace, "mastodon") == sorted(wanted))


def test_tags_and_accounts_bring_their_public_threads(workspace, mastodon):
    root = mastodon.post("ana", "What was that?")
    answer = mastodon.post("ben", "The #dam", root)
    mastodon.post("cy", "No", answer)
    for visibility in ("unlisted", "private", "direct"):
        secret = mastodon.post("di", "Secret #dam", root, visibility=visibility)
    mastodon.post("ed", "Below a secret", secret)
    mastodon.post("flo", "Der #dam", language="de")
    boosted = mastodon.post("gus", "Boosted")
    mastodon.post("mayor", "", reblog=mastodon.statuses[boosted])
    mastodon.post("mayor", "Quoting", quote={"state": "accepted", "quoted_status": mastodon.statuses[secret]})
    options = {"accounts": ["https://home.test/@mayor"], "languages": ["en"], "token": "sesame"}
    add(workspace, "mastodon", mastodon, words=["dam"], every=0.1, **options)
    collect_texts(workspace, "What was that?", "The #dam", "No", "Below a secret", "Boosted", "Quoting")

    uris = {one: status["uri"] for one, status in mastodon.statuses.items()}
    stored = posts(workspace, "mastodon")
    assert [row["cascade"] for row in stored.values()].count(uris[root]) == 4
    assert [row["parent_id"] for row in stored.values() if row["kind"] == "repost"] == [uris[boosted]]
    assert uris[secret] not in str(stored)
    assert {request.headers["Authorization"] for _, request in mastodon.requests} == {"Bearer sesame"}
    status = try_cast_recurse(Status, mastodon.statuses[answer])
    assert (status.account.acct, status.created_at.year > 2020, status.tags[0].name) == (
        "ben@home.test",
        True,
        "dam",
    )


def test_a_thread_is_asked_again_less_often_and_deletions_follow(embedded, mastodon):
    root = mastodon.post("ana", "The #dam")
    add(embedded, "mastodon", mastodon, tags=["dam"], every=0.1)
    collect_until(
        embedded,
        lambda: embedded.sql.rows(
            tables.errands.select().where(tables.errands.c.state["pause"].as_float() > 0.5)
        ),
    )
    first, second = mastodon.post("ben", "One", root), mastodon.post("cy", "Two", root)
    collect_texts(embedded, "The #dam", "One", "Two")
    assert embedded.sql.rows(tables.errands.select())[0]["state"]["pause"] < 0.5
    for status_id, left in ((first, ["The #dam", "Two"]), (root, ["Two"]), (second, [])):
        mastodon.faults[f"/api/v1/statuses/{root}"] = [reply(b"A proxy's page", 404)]
        del mastodon.statuses[status_id]
        embedded.sql.execute(
            tables.errands.update().values(
                due_at=tables.now(),
                state=embedded.sql.rows(tables.errands.select())[0]["state"] | {"pause": 0.01},
            )
        )
        collect_until(embedded, lambda: embedded.sql.rows(tables.notices.select()))
        assert texts(embedded, "mastodon") == left


def test_paging_misses_nothing_and_two_servers_double_nothing(embedded, mastodon):
    first = mastodon.post("ana", "#dam 0")
    with Mastodon() as other:
        other.post("ben", "#dam elsewhere")
        other.post("ana", "", **mastodon.statuses[first] | {"id": "102"})
        for name, server in (("w", mastodon), ("other", other)):
            add(embedded, "mastodon", server, name, tags=["dam"])
        collect_texts(embedded, "#dam 0", "#dam elsewhere")
        collect_until(embedded, lambda: find_watch(embedded, "w").lag is not None)
        for number in range(1, 101):
            mastodon.post("ana", f"#dam {number}")
        collect_texts(embedded, "#dam elsewhere", *(f"#dam {number}" for number in range(101)))


def test_a_thread_that_the_server_cuts_short_is_shown_as_a_gap(embedded, mastodon):
    root = mastodon.post("ana", "#dam")
    for number in range(61):
        mastodon.post("ben", str(number), root)
    add(embedded, "mastodon", mastodon, tags=["dam"])
    collect_until(embedded, lambda: find_watch(embedded, "w").gaps)
    assert "Without a token, the server gives only 60 replies" in find_watch(embedded, "w").troubles()[0]


def test_rate_limits_are_honoured(embedded, mastodon):
    mastodon.post("ana", "#dam")
    reset = time.time() + 1
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": iso(reset)}
    mastodon.faults[TIMELINE] = [reply([], 200, spent), reply({}, 429, {"Retry-After": "1"})]
    add(embedded, "mastodon", mastodon, tags=["dam"], every=0.1)
    collect_texts(embedded, "#dam")
    (_, second), (_, third), *_ = pairwise(at + time.time() - time.monotonic() for at, _ in mastodon.requests)
    assert second > reset - 0.02
    assert third - second > 0.98


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (reply({"error": "Bad token sesame"}, 401), "answered 401 Unauthorized. It may want a token"),
        (reply({}, 500), "answered 500"),
        (reply(b"<html>"), "something else than the JSON"),
        (reply(gzip.compress(b" " * 17 * 2**20, 1), 200, {"Content-Encoding": "gzip"}), "more than 16 MB"),
        (reply(b"[", 200, {"Content-Length": "9"}), "the connection broke off"),
        (STALL, "did not answer within 0.5 seconds"),
    ],
    ids=range(6),
)
def test_a_bad_answer_is_reported_and_tried_again(embedded, mastodon, monkeypatch, caplog, fault, error):
    monkeypatch.setattr(http, "ANSWER_SECONDS", 0.5 if fault is STALL else 20)
    mastodon.post("ana", "#dam")
    mastodon.post("ben", "#dam, misshapen", account=None)
    mastodon.faults[TIMELINE] = [fault]
    add(embedded, "mastodon", mastodon, tags=["dam"], every=0.1, token="sesame")
    collect_texts(embedded, "#dam")
    assert error in caplog.text
    assert error_of(embedded)
    assert "sesame" not in caplog.text
