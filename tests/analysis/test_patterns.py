import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import apriori as their_apriori
from mlxtend.frequent_patterns import association_rules
from prefixspan import PrefixSpan
from scipy.stats import fisher_exact

from rumorscope.affect import EMOTIONS
from rumorscope.analysis.mining import apriori, prefix_span
from rumorscope.analysis.patterns import find_patterns
from support import post, store

SEQUENCES = st.lists(st.lists(st.integers(0, 3), max_size=6), min_size=1, max_size=12)


def news_of(sequences, labels, domains=None):
    schema = {"emotion_sequence": pl.List(pl.String), "label": pl.String, "domain": pl.String}
    return pl.DataFrame([sequences, labels, domains or [None] * len(labels)], schema, orient="col")


def random_news(posts, seed=0):
    random = np.random.default_rng(seed)
    sequences = [random.choice(EMOTIONS, random.integers(1, 8)).tolist() for _ in range(posts)]
    return news_of(sequences, random.choice(["fake", "real"], posts).tolist())


@given(SEQUENCES, st.integers(1, 4))
def test_prefix_span_equals_the_prefixspan_package(sequences, fewest):
    theirs = PrefixSpan(sequences)
    theirs.maxlen = 4
    items = np.array([item for sequence in sequences for item in sequence], int)
    ours = prefix_span(items, np.array([len(one) for one in sequences]), fewest, 4)
    assert {pattern: len(rows) for pattern, rows in ours} == {
        tuple(pattern): count for count, pattern in theirs.frequent(fewest)
    }


@given(SEQUENCES, st.integers(1, 4))
def test_apriori_equals_mlxtend(sequences, fewest):
    has_item = np.array([[item in sequence for item in range(4)] for sequence in sequences])
    theirs = their_apriori(pd.DataFrame(has_item), min((fewest - 0.5) / len(sequences), 1))
    counts = {frozenset(items): round(share * len(sequences)) for share, items in theirs.to_numpy()}
    assert {frozenset(items): len(rows) for items, rows in apriori(has_item, fewest)} == {
        items: count for items, count in counts.items() if count >= fewest
    }


def test_rules_equal_mlxtend():
    news = random_news(200)
    table = [
        {one: one in [*sequence, label] for one in [*EMOTIONS, "fake", "real"]}
        for sequence, label, _ in news.rows()
    ]
    theirs = association_rules(
        their_apriori(pd.DataFrame(table), 0.05, use_colnames=True), min_threshold=0.53
    )
    expected = {
        (rule.antecedents, *rule.consequents): pytest.approx((rule.support, rule.confidence, rule.lift))
        for rule in theirs.itertuples()
        if rule.consequents in ({"fake"}, {"real"}) and rule.lift > 1
    }
    (found,) = find_patterns(news, support=0.05, confidence=0.53)
    assert len(expected) > 5
    assert expected == {
        (frozenset(one["emotions"]), one["label"]): (one["support"], one["confidence"], one["lift"])
        for one in found["rules"]
    }


def test_a_planted_order_is_found_by_label_and_domain():
    rising, falling = ["fear", "neutral", "anger"], ["anger", "neutral", "fear"]
    news = news_of(
        [rising] * 20 + [falling] * 20 + [["joy"], []],
        ["fake"] * 20 + ["real"] * 20 + [None, "real"],
        ["health", "money"] * 21,
    )
    everything, health, money = find_patterns(news)
    assert (everything["posts"], health["domain"]) == ({"fake": 20, "real": 20, "unlabelled": 1}, "health")
    assert money["varied_posts"] == {"fake": 10, "real": 10}

    def row(table, *emotions):
        return next(one for one in everything[table] if one["emotions"] == list(emotions))

    assert (row("frequencies", "fear")["share"]["fake"], row("frequencies", "fear")["p"]) == (1 / 3, 1)
    assert row("transitions", "fear", "neutral")["count"] == {"fake": 20, "real": 0, "unlabelled": 0}
    assert row("transitions", "fear", "neutral")["q"] < 1e-6
    assert row("patterns", "fear", "anger")["p"] == pytest.approx(fisher_exact([[20, 0], [0, 20]]).pvalue)
    assert everything["rules"] == []


def test_random_labels_give_no_discovery():
    (found,) = find_patterns(random_news(600), confidence=0)
    tables = [found[name] for name in ("frequencies", "transitions", "patterns", "rules")]
    assert all(tables)
    assert min(row["q"] for table in tables for row in table) > 0.05


def test_the_command_works_with_and_without_labels(embedded, cli):
    text = "I am so scared! The road is closed, but what a lovely day."
    store(embedded, [post("a", text=text, label="fake"), post("b", text="Thanks!", label="real")])
    store(embedded, [post("c", text="Thanks!")], dataset="bare")
    store(embedded, [post("d")], dataset="mute")
    (found,) = cli("patterns", "--dataset", "default", "--json").json
    assert ["fear", "joy"] in [row["emotions"] for row in found["patterns"]]
    assert "unlabelled" in cli("patterns", "--dataset", "bare").out
    assert cli("patterns", "--dataset", "mute").code == 2


def test_copies_of_a_claim_raise_the_counts_and_leave_every_q_as_it_was():
    news = random_news(200).with_row_index("claim")
    (once,), (copied,) = (find_patterns(rows, confidence=0) for rows in (news, pl.concat([news] * 10)))
    assert sum(copied["posts"].values()) == 10 * sum(once["posts"].values())
    for table in ("frequencies", "transitions", "patterns"):
        assert sorted(one["p"] for one in copied[table])[:5] == pytest.approx(
            sorted(one["p"] for one in once[table])[:5]
        )
    assert min(rule["p"] for rule in copied["rules"]) == pytest.approx(
        min(rule["p"] for rule in once["rules"])
    )
