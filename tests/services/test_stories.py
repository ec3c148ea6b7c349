"""Stories as a desk works on them. Each test sets its grouping by hand, or leans on plain copies."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.errors import InputError
from rumorscope.services.claims.stories import curating, listing, review
from rumorscope.services.pipeline.ranking import rank
from rumorscope.services.review import cases
from rumorscope.services.review.ranked import ranked_cascades
from rumorscope.signals.priority import Signals, flag_of, severity_of
from rumorscope.signals.stories import pooled
from support import post, store

HOAX = "Tap water in Larkford has been poisoned, and ten people have died in hospital, says @larkwatch"
DEBUNK = "No, tap water in Larkford has not been poisoned and nobody has died in hospital. It is a hoax."
ROAD = "The ring road is closed after a lorry overturned near the station, police say"


def copies(*numbers):
    rows = [post(f"h{n}", at=600 * n, text=HOAX) for n in numbers]
    return rows + [post(f"h{n}-{m}", f"h{n}", 600 * n + m + 1) for n in numbers for m in range(n)]


def posts_by_id(workspace):
    return {row["id"]: row for row in ranked_cascades(workspace)}


def decisions(workspace):
    return {
        id: (row["decision"], row["inherited_decision"])
        for id, row in posts_by_id(workspace).items()
        if row["decision"] or row["inherited_decision"]
    }


def grouping(workspace):
    return {id: row["story"] for id, row in posts_by_id(workspace).items()}


def morning(workspace):
    """Returns the ids of the hoax's story and of the road's."""
    debunk = [post("no", at=3000, text=DEBUNK), *(post(f"no-{m}", "no", 3001 + m) for m in range(50))]
    store(workspace, [*copies(1, 2, 3, 4), *debunk, post("road", text=ROAD)], dataset="d")
    rank(workspace)
    return grouping(workspace)["h1"], grouping(workspace)["road"]


def test_a_decision_covers_the_ticked_posts_and_the_others_inherit_it(workspace):
    hoax, _ = morning(workspace)
    story = listing.summary(workspace, hoax)
    assert [story[name] for name in ("title", "posts", "corrections", "reach")] == [HOAX, 4, 1, 10]
    assert story["reasons"][-1]["summary"].startswith("It is in 4 posts, which drew 10 replies and reposts")

    cases.decide(workspace, "d", "h1", "ana", 0, "mixed")
    ticked = {("d", "h1"), ("d", "h2"), ("d", "h3")}
    assert review.decide(workspace, hoax, "ben", 0, "False", ticked) == [("d", "h2"), ("d", "h3")]
    store(workspace, copies(5), dataset="later")
    rank(workspace)
    own, inherited = ("false", None), (None, "false")
    assert decisions(workspace) == {
        "h1": ("mixed", None),
        "h2": own,
        "h3": own,
        "h4": inherited,
        "h5": inherited,
    }
    assert {row["news_id"] for row in cases.review_history(workspace)} == {"h1", "h2", "h3"}
    (first,) = listing.ranked_stories(workspace, listing.StoryFilters(flag="repeat", status="open"))
    assert (first["id"], first["decision"], first["undecided"]) == (hoax, "false", 2)

    with pytest.raises(cases.Conflict, match="ben decided this story after you read it"):
        review.decide(workspace, hoax, "ana", 0, "true", ticked)
    with pytest.raises(cases.Conflict, match="road is not in story"):
        review.decide(workspace, hoax, "ana", 1, "false", {("d", "road")})
    review.decide(workspace, hoax, "ana", 1, "false", {*ticked, ("d", "h4"), ("later", "h5")})
    assert [one["posts"] for one in review.case_of(workspace, hoax)["history"]] == [2, 2]
    assert [
        one["id"] for one in listing.ranked_stories(workspace, listing.StoryFilters(status="decided"))
    ] == [hoax]

    review.decide(workspace, hoax, "ana", 2, "unclear", ticked)
    assert (listing.summary(workspace, hoax)["decision"], decisions(workspace)["h1"]) == (
        None,
        ("mixed", None),
    )


def test_the_terminal_decides_only_what_it_listed_and_exports_only_what_is_decided(cli, embedded, tmp_path):
    hoax, _ = morning(embedded)
    assert "h4" in cli("stories", hoax).out
    store(embedded, copies(5), dataset="d")
    rank(embedded)
    case = cli("review", "--story", hoax, "--decision", "false", "--leave-out", "h4", "--json").json
    assert (case["decision"], case["undecided"], case["history"][0]["posts"]) == ("false", 2, 3)
    assert "false (2 to confirm)" in cli("stories").out
    assert cli("verdicts").out.count("false (inherited)") == 2
    assert "--seen 1" in cli("review", "--story", hoax, "--decision", "true", "--reviewer", "ben").err

    cli("regroup", hoax, "--title", "Larkford's <b>water</b> is poisoned")
    assert [one["id"] for one in cli("stories", "--search", "larkford's WATER", "--json").json] == [hoax]
    for name, *options in (("all.json",), ("one.json", "--story", hoax)):
        cli("export", "reviews", tmp_path / name, *options)
        (checked,) = json.loads((tmp_path / name).read_text())
        assert checked["claimReviewed"] == "Larkford's <b>water</b> is poisoned"
        assert [one["identifier"] for one in checked["itemReviewed"]["appearance"]] == [
            "d:h1",
            "d:h2",
            "d:h3",
        ]
    assert cli("export", "report", tmp_path / "story.html", "--story", hoax).code == 0
    report = (tmp_path / "story.html").read_text()
    assert (report.count("false (inherited)"), "<b>water" in report, "larkwatch" in report) == (
        2,
        False,
        False,
    )
    cli("export", "stories", tmp_path / "stories.csv")
    with (tmp_path / "stories.csv").open(encoding="utf-8-sig") as sheet:
        assert [(row["posts"], row["decision"]) for row in csv.DictReader(sheet)] == [
            ("5", "false"),
            ("1", ""),
        ]
    assert cli("export", "network", tmp_path / "story.graphml", "--story", hoax).code == 0
    for wrong in (
        ("stories", 99),
        ("stories", 10**30),
        ("regroup", hoax, "--post", "road"),
        ("regroup", hoax),
    ):
        assert cli(*wrong).code == 2


def test_regrouping_survives_a_rescore_a_rebuild_and_a_backup(cli, embedded, tmp_path, monkeypatch):
    hoax, road = morning(embedded)
    split = cli("regroup", hoax, "--post", "h3", "--post", "d:h4", "--title", "Apart", "--json").json["id"]
    assert cli("regroup", road, "--into", hoax, "--json").json["id"] == hoax
    assert cli("regroup", split, "--post", "h4", "--into", road, "--json").json["id"] == hoax
    expected = dict.fromkeys(("h1", "h2", "h4", "no", "road"), hoax) | {"h3": split}

    def check():
        assert {row["id"]: row["story"] for row in cli("verdicts", "--json").json} == expected
        assert {one["id"]: one["posts"] for one in cli("stories", "--json").json} == {hoax: 4, split: 1}
        assert [cli("stories", one, "--json").json["title"] for one in (road, split)] == [ROAD, "Apart"]

    store(embedded, [post("h3-late", "h3", 9000)], dataset="d")
    for command in (("score",), ("rebuild",), ("backup", tmp_path / "backup")):
        assert cli(*command).code == 0
        check()
    monkeypatch.setenv("RUMORSCOPE_HOME", str(tmp_path / "restored"))
    assert cli("restore", tmp_path / "backup").code == 0
    check()


def test_stories_that_were_decided_apart_are_not_merged(embedded):
    hoax, road = morning(embedded)
    review.decide(embedded, hoax, "ana", 0, "fake", ())
    review.decide(embedded, road, "ana", 0, "true", ())
    with pytest.raises(InputError, match="Decide them alike"):
        curating.merge(embedded, road, hoax)
    assert listing.summary(embedded, road)["id"] == road


def test_denials_that_are_spread_over_copies_add_up():
    copy = Signals(claim=0.9, dispute=0.3, replies=3, denials=1)
    together = pooled([copy] * 10)
    assert (flag_of(copy), flag_of(together), together.denials, together.replies) == (
        "claim",
        "disputed",
        10,
        30,
    )


SIGNALS = st.builds(
    Signals, claim=st.none() | st.floats(0, 1), dispute=st.floats(0, 0.95), replies=st.integers(0, 1000)
)


@given(st.lists(SIGNALS, min_size=1, max_size=5))
def test_a_story_is_at_least_as_grave_as_each_of_its_posts(posts):
    assert severity_of(pooled(posts)) >= max(map(severity_of, posts)) - 1e-9
    assert severity_of(pooled(posts[:1])) == pytest.approx(severity_of(posts[0]))
