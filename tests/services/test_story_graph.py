"""Stories, links, fact-checks and groups in the graph: known answers and deltas, on both engines."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest.mock import patch

import networkx
import pytest

from rumorscope.errors import InputError
from rumorscope.services import current_graph
from rumorscope.services.admin.erasure import Request, erase
from rumorscope.services.export import export
from rumorscope.services.investigate import story_spread
from rumorscope.services.investigate.domains import domain_record
from rumorscope.services.investigate.exploring import explore
from rumorscope.services.investigate.queries import run_query
from rumorscope.services.pipeline.features import update_features
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.review.ranked import Filters
from rumorscope.store import sql
from rumorscope.store.sql import graph_changes, story_rows, tables
from support import T0, in_place, post, store

DAM, PHOTO = "https://hoax.example.org/dam", "https://img.example.net/1"
CHECK, SHORT = "https://checks.example.com/dam", "https://bit.ly/x"
STORIES = {
    1: [("x", "a"), ("x", "a2"), ("sky", "es"), ("x", "fix")],
    2: [("x", "b")],
    3: [("x", "c")],
    4: [("sky", "alone")],
}


def at(seconds):
    return T0 + timedelta(seconds=seconds)


def response(id, parent, at, user, kind="repost", stance=None, text=None):
    """A bare repost gets its stance from enrichment, and any other a given one."""
    stance = stance or (text and "comment")
    return post(id, parent, at, user_id=user, kind=kind, stance=stance, text=text)


@pytest.fixture
def morning(in_process):
    """The dam (1) and the vaccine (2) are false, and the library (3) is not. Story 5 was merged into 1."""
    rows = [
        post("a", user_id="ann", text=f"The river dam has burst above the town {DAM}"),
        response("au", "a", 60, "u", text=PHOTO),
        response("av", "au", 120, "v"),
        response("aw", "av", 180, "w", "quote", "deny", f"No {CHECK}"),
        response("ar", "a", 200, "r", "reply", text="Oh"),
        post("a2", at=300, user_id="bob", text=f"They say that the dam is gone, so get out {DAM} {SHORT}"),
        post("fix", at=-50, user_id="desk", text=f"The dam has not burst, whatever you hear {CHECK}"),
        response("fw", "fix", 500, "w"),
        post(
            "b", at=600, user_id="ann", text="The vaccine holds a chip https://www.example.org/chip " + SHORT
        ),
        response("bu", "b", 700, "u"),
        response("bv", "b", 710, "v", "reply", "support", "True"),
        response("bw", "b", 720, "w", "reply", "deny", "No"),
        post(
            "c",
            at=900,
            user_id="city",
            text="The library is open longer https://example.org/1 https://example.org/2",
        ),
        response("cu", "c", 910, "u"),
        response("cv", "c", 920, "v"),
        response("cz", "c", 930, "z"),
    ]
    store(in_process, rows, dataset="x")
    spanish = post("es", at=3600, user_id="eva", text="La presa del río se ha roto encima del pueblo")
    store(in_process, [spanish, post("alone", text="Hello")], dataset="sky")
    update_features(in_process)
    with in_process.sql.transaction() as connection:
        story_rows.create(connection, 5)
        story_rows.place(connection, {one: story for story, posts in STORIES.items() for one in posts})
        story_rows.merge(connection, 5, 1)
        zeros = dict.fromkeys(("severity", "posts", "corrections", "undecided", "reach"), 0) | {"reasons": []}
        for story, flag, decision in ((1, "claim", "fake"), (2, "repeat", None), (3, "repeat", "true")):
            dataset, news_id = STORIES[story][0]
            row = {"story": story, "dataset": dataset, "news_id": news_id, "flag": flag, "decision": decision}
            sql.insert(connection, tables.story_rankings, [row | zeros])
        fix = {"dataset": "x", "news_id": "fix", "severity": 0, "reach": 1, "signals": {}, "reasons": []}
        sql.insert(
            connection, tables.rankings, [fix | {"flag": "correction", "watched": True, "changed_at": T0}]
        )
        sql.insert(connection, tables.fact_checks, [{"id": "f", "claim": "The dam burst", "rating": "Falso"}])
        match = {
            "other_dataset": tables.FACT_CHECKS,
            "other_id": "f",
            "matched_by": "words",
            "stance": "asserts",
        }
        matches = [
            match | {"dataset": "x", "news_id": id, "similarity": n} for id, n in (("a", 0.9), ("a2", 0.7))
        ]
        sql.insert(connection, tables.claim_matches, matches)
        pair = {
            "account": "u",
            "other": "v",
            "signal": "repost",
            "group": 1,
            "shared": 3,
            "expected": 0,
            "q": 0,
        }
        sql.insert(connection, tables.coordinated_pairs, [pair | {"dataset": "x", "evidence": []}])
        search = {"dataset": "x", "window_seconds": 60, "false_discovery": 0.01}
        sql.insert(connection, tables.coordination_searches, [search])
    return in_process


KNOWN = {
    "story-origin": (
        {"story": "5"},
        "id time platform language",
        [("a", T0, "x", "en"), ("a2", at(300), "x", "en"), ("es", at(3600), "sky", "es")],
    ),
    "story-jumps": (
        {"story": 1},
        "jump to id posts",
        [
            ("platform", "x", "a", 2),
            ("language", "en", "a", 2),
            ("platform", "sky", "es", 1),
            ("language", "es", "es", 1),
        ],
    ),
    "story-spreaders": (
        {"story": 1},
        "account reach posted passed_on",
        [("ann", 4, 1, 0), ("u", 2, 0, 1), ("v", 1, 0, 1), ("eva", 0, 1, 0), ("bob", 0, 1, 0)],
    ),
    "story-links": (
        {"story": 1},
        "link domain carried others",
        [
            (DAM, "example.org", 2, 0),
            (SHORT, "bit.ly", 1, 0),
            (PHOTO, "example.net", 1, 0),
            (CHECK, "example.com", 0, 2),
        ],
    ),
    "story-audience": ({"story": 1}, "story shared found_false", [(2, 3, True), (3, 2, False)]),
    "recurring-accounts": ({}, "account false_stories posted", [("ann", 2, 2), ("u", 2, 0), ("v", 2, 0)]),
    "recurring-groups": ({}, "dataset account accounts false_stories stories", [("x", "u", 2, 2, 3)]),
    "false-domains": ({}, "domain false_stories stories", [("example.org", 2, 3), ("example.net", 1, 1)]),
    "false-links": ({"limit": 3}, "link false_stories shares", [(SHORT, 2, 2), (DAM, 1, 2), (PHOTO, 1, 1)]),
    "domain-stories": (
        {"domain": "example.org"},
        "story found_false carried others",
        [(1, True, 2, 0), (2, True, 1, 0), (3, False, 1, 0)],
    ),
    "story-path": (
        {"from": 5, "to": 3},
        "step kind",
        list(enumerate(["Story", "News", "User", "News", "Story"])),
    ),
    "account-path": (
        {"from": "sky:eva", "to": "x:bob"},
        "key",
        [("sky:eva",), ("sky:es",), ("1",), ("x:a2",), ("x:bob",)],
    ),
}


def test_each_query_about_stories_gives_the_known_answer(morning):
    def answer(name):
        given, columns, _ = KNOWN[name]
        return [tuple(map(row.get, columns.split())) for row in run_query(morning, name, given).rows]

    mirror(morning)
    with ThreadPoolExecutor(2) as threads:
        answers = dict(zip(KNOWN, threads.map(answer, KNOWN), strict=True))
    assert answers == {name: expected for name, (_, _, expected) in KNOWN.items()}

    assert [run_query(morning, "story-path", {"from": 1, "to": end}).rows for end in (4, 5)] == [[], []]
    with pytest.raises(InputError, match="There is no story 99"):
        story_spread.jumps(morning, 99)
    check_explorer(morning)
    check_domain_and_network(morning)


def check_explorer(morning):
    def keys(stop):
        return [child.node["key"] for child in stop.children]

    first = explore(morning, {"story": "5"}).start
    assert keys(first) == ["f", "x:a", "x:fix", "sky:es", "x:a2"]
    a, a2 = (first.children[place].handle for place in (1, 4))
    found = explore(morning, {"story": "1"}, ["unknown", a, a2])
    assert keys(found.start.children[1]) == ["x:ann", CHECK, DAM, PHOTO, "x:u", "x:v", "x:w", "x:r"]
    assert (keys(found.start.children[4]), found.opened, len(found.edges)) == (["x:bob", SHORT], [a, a2], 16)
    link = explore(morning, {"link": "HOAX.example.org/dam?utm_source=x"}).start
    assert keys(link) == ["example.org", "x:a", "x:a2"]
    assert len(explore(morning, {"link": DAM}, [link.children[0].handle]).edges) == 6
    account = explore(morning, {"account": "x:u"}).start
    group = explore(morning, {"account": "x:u"}, [account.children[0].handle]).start.children[0]
    assert keys(group) == ["x:v"]
    assert len(explore(morning, {"story": "1"}, [first.children[0].handle]).edges) == 5
    for start in ({"account": "x:nobody"}, {"story": "²"}, {"link": "?"}, {"story": "1", "link": DAM}):
        with pytest.raises(InputError):
            explore(morning, start)


def check_domain_and_network(morning):
    record = domain_record(morning, "WWW.example.org")
    assert [record[name] for name in ("name", "links", "shares", "cascades")] == ["example.org", 4, 5, 4]
    assert (record["top_links"][0]["link"], len(record["stories"])) == (DAM, 3)
    written = export(morning, "network", "graphml", filters=Filters(story=5))
    network = networkx.parse_graphml(written)
    kinds = Counter(kind for *_, kind in network.edges(data="kind"))
    assert kinds == {"part of": 4, "posted": 4, "engaged": 5, "shares": 6, "checks": 1}
    assert b"x:ann" not in written


EDGES = {
    "part_of": "MATCH (a)-[e:PART_OF]->(b) RETURN a.key, b.key, e.asserts, b.title, b.found_false",
    "checks": "MATCH (a)-[e:CHECKS]->(b) RETURN a.key, b.key, e.similarity, a.finding",
    "shares": "MATCH (a)-[e:SHARES]->(b) RETURN a.key, b.key, e.carries",
    "hosted_on": "MATCH (a)-[:HOSTED_ON]->(b) RETURN a.key, b.key",
    "member_of": "MATCH (a)-[:MEMBER_OF]->(b) RETURN a.key, b.key",
    "engaged": "MATCH (a)-[e:ENGAGED]->(b) RETURN a.key, b.key, e.carries, e.reach",
} | {
    label: f"MATCH (a:{label}) RETURN a.key"
    for label in ("Story", "FactCheck", "Link", "Domain", "CoordinatedGroup")
}


def whole(workspace):
    with in_place(), current_graph(workspace).reading() as session:
        return {
            name: sorted(tuple(row.values()) for row in session.rows(statement, {}))
            for name, statement in EDGES.items()
        }


def test_a_graph_that_followed_each_change_of_its_stories_equals_a_new_one(morning):
    assert whole(morning)["checks"] == [("f", "1", 0.9, "false")]
    crowd = [response(f"c{n}", "c", 1000 + n, f"fan{n}") for n in range(220)]
    edited = response("au", "a", 60, "u", text="https://other.example.edu/")
    steps = [
        [*crowd, edited],
        # These are appended to a large cascade, so the graph takes them singly.
        [response("late", "cz", 5000, "y", text=DAM)],
        [response("later", "late", 5001, "w", "quote", "deny", "https://example.info/no")],
    ]
    for rows in steps:
        store(morning, rows, dataset="x")
        whole(morning)
        update_features(morning)
        found = whole(morning)
    assert ("x:z", "x:c", True, 2) in found["engaged"]
    assert ((PHOTO,) in found["Link"], ("example.net",) in found["Domain"]) == (False, False)

    with morning.sql.transaction() as connection:
        story_rows.merge(connection, 2, 3)
        connection.execute(tables.stories.update().filter_by(id=3).values(title="Two claims"))
        connection.execute(tables.claim_matches.delete())
        connection.execute(tables.coordinated_pairs.delete())
        graph_changes.note(connection, "story", story_rows.STORIES, "123")
        graph_changes.note(connection, "group", "x", "x")
    found = whole(morning)
    assert ("x:b", "3", True, "Two claims", False) in found["part_of"]
    assert (found["Story"], found["FactCheck"], found["CoordinatedGroup"]) == (
        [("1",), ("3",), ("4",)],
        [],
        [],
    )
    with morning.sql.transaction() as connection:
        graph_changes.note_everything(connection)
    assert whole(morning) == found

    erase(morning, Request("x", accounts=["ann", "u"]))
    left = whole(morning)
    assert not re.search(r"x:ann|x:u\b|river dam|chip", str(left))
    assert left["Story"] == found["Story"]


def test_posts_that_were_stored_without_their_links_share_them_too(embedded):
    """As those of 0.1.0 were."""
    with patch("rumorscope.corpus.records._with_details", lambda posts: posts):
        store(embedded, [post("a", text=DAM), response("b", "a", 1, "u", "reply", text=f"See {CHECK}.")])
    assert whole(embedded)["shares"] == [("default:a", DAM, True), ("default:b", CHECK, False)]
