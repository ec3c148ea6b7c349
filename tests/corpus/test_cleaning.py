from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from rumorscope.corpus import clean
from rumorscope.corpus.keys import revisions
from rumorscope.corpus.linking import linked_groups
from rumorscope.corpus.merging import changes, distinct_posts
from rumorscope.corpus.records import POSTS, UPWARD
from support import T0, corpus_of, post, records


def cleaned(*rows):
    corpus, repairs = clean(records(list(rows)).posts.select(*POSTS))
    return corpus, {row["id"]: row for row in corpus.interactions.to_dicts()}, dict(repairs.rows())


def test_a_tree_gets_ages_depths_and_reach():
    corpus, by_id, repairs = cleaned(post("c", "b", 30), post("b", "a", 20), post("d", "a", 25), post("a"))
    assert corpus.interactions.select("id", "news_id", "age", "depth", "reach").rows() == [
        ("b", "a", 20, 1, 1),
        ("d", "a", 25, 1, 0),
        ("c", "a", 30, 2, 0),
    ]
    assert by_id["c"]["kind"] == "repost"
    assert not repairs


def test_a_missing_root_is_a_placeholder_at_its_first_reply():
    corpus, _, repairs = cleaned(post("b", "a", 20), post("c", "b", 30))
    assert corpus.news.select("id", "author", "time", "placeholder").rows() == [
        ("a", None, T0 + timedelta(seconds=20), True)
    ]
    assert repairs == {"b": "missing root"}


def test_a_branch_under_a_missing_parent_stays_in_its_cascade():
    _, by_id, repairs = cleaned(post("a"), post("c", "gone", 5, news_id="a"), post("d", "c", 6))
    assert (by_id["c"]["parent_id"], by_id["c"]["reattached"]) == ("a", True)
    assert (by_id["d"]["news_id"], by_id["d"]["depth"], by_id["d"]["reattached"]) == ("a", 2, False)
    assert repairs == {"c": "missing parent"}


def test_a_cycle_is_cut_at_its_earliest_post():
    _, by_id, repairs = cleaned(post("a"), post("x", "y", 9, news_id="a"), post("y", "x", 5, news_id="a"))
    assert (by_id["y"]["parent_id"], by_id["x"]["parent_id"], repairs) == ("a", "y", {"y": "cycle"})
    corpus, by_id, repairs = cleaned(post("x", "y", 9), post("y", "x", 5))
    assert (corpus.news["id"].to_list(), by_id["x"]["parent_id"], repairs) == (["y"], "y", {"y": "cycle"})


def test_a_reply_before_its_root_counts_as_at_the_root():
    _, by_id, repairs = cleaned(post("a", at=60), post("b", "a", 0))
    assert (by_id["b"]["age"], repairs) == (0, {"b": "time before root"})


def test_a_date_with_no_year_is_its_first_occurrence_after_the_root():
    def yearless(id, month):
        return post(id, "a") | {"time": datetime(2000, month, 3, tzinfo=UTC), "yearless": True}

    _, by_id, repairs = cleaned(post("a"), yearless("june", 6), yearless("february", 2))
    assert by_id["june"]["time"] == datetime(2024, 6, 3, tzinfo=UTC)
    assert by_id["february"]["time"] == datetime(2025, 2, 3, tzinfo=UTC)
    assert set(repairs.values()) == {"missing year"}


def test_a_chain_50000_deep():
    corpus = corpus_of([post("0"), *(post(str(n), str(n - 1), n) for n in range(1, 50_001))])
    assert corpus.interactions["depth"].to_list() == list(range(1, 50_001))
    assert corpus.interactions["reach"][0] == 49_999


def test_the_cut_at_an_age_equals_loading_only_what_was_known_then():
    rows = [post("a"), post("b", "a", 10), post("late", "b", 100), post("c", "b", 20)]
    early = corpus_of(rows).within(timedelta(seconds=20))
    assert_frame_equal(
        early.interactions, corpus_of([row for row in rows if row["id"] != "late"]).interactions
    )


def test_repeated_rows_complete_each_other_and_a_contradicting_label_is_rejected():
    rows = records([post("a", label="fake"), post("a", text="hello"), post("a", label="real")]).posts
    posts, rejected = distinct_posts(rows, POSTS.to_frame())
    assert posts.select("id", "text", "label").rows() == [("a", "hello", "fake")]
    assert rejected.height == 2
    assert "contradicts an earlier label" in rejected["problem"]


def test_a_later_statement_keeps_what_it_leaves_unsaid():
    stored, new = (
        records(rows).posts.select(*POSTS)
        for rows in ([post("a", text="old", label="fake"), post("b")], [post("a", text="new"), post("b")])
    )
    assert changes(new, stored).select("id", "text", "label").rows() == [("a", "new", "fake")]


ids = st.sampled_from("abcdefghij")
tangles = st.lists(
    st.builds(post, ids, st.none() | ids, st.integers(0, 5), news_id=st.none() | st.none() | ids),
    min_size=1,
    unique_by=lambda row: row["id"],
)


@given(tangles, st.randoms())
def test_any_tangle_becomes_trees_that_hold_every_row_whatever_the_order(rows, random):
    corpus = corpus_of(rows)
    roots = corpus.news.filter(~pl.col("placeholder"))["id"]
    assert sorted([*roots, *corpus.interactions["id"]]) == sorted(row["id"] for row in rows)
    by_id = {row["id"]: row for row in corpus.interactions.to_dicts()}
    for row in by_id.values():
        assert row["age"] >= 0
        assert row["news_id"] in corpus.news["id"]
        parent = by_id.get(row["parent_id"], {"depth": 0, "news_id": row["parent_id"]})
        assert (parent["depth"] + 1, parent["news_id"]) == (row["depth"], row["news_id"])
        assert row["reach"] == sum(
            1 + child["reach"] for child in by_id.values() if child["parent_id"] == row["id"]
        )

    shuffled = corpus_of(random.sample(rows, len(rows)))
    assert_frame_equal(shuffled.interactions, corpus.interactions)
    assert revisions(shuffled) == revisions(corpus)


@given(tangles)
def test_linked_groups_are_the_cascades(rows):
    posts, corpus = records(rows).posts, corpus_of(rows)
    groups = linked_groups(posts.select(pl.col("id").hash(), upward=UPWARD.hash()))
    cascade = dict(corpus.interactions.select("id", "news_id").rows())
    roots = np.array([cascade.get(id, id) for id in posts["id"]])
    assert ((groups[:, None] == groups) == (roots[:, None] == roots)).all()
