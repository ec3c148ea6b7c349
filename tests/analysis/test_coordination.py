import random

import pytest

from rumorscope.analysis import coordination
from rumorscope.analysis.actions import actions_of
from rumorscope.errors import InputError
from support import corpus_of, crowd, post, ring


def pairs_in(rows, window=60):
    return coordination.coordinated_pairs(actions_of(corpus_of(rows)), window, 0.01)


@pytest.mark.parametrize(
    ("signal", "fields"),
    [
        ("repost", lambda n, member: {}),
        ("words", lambda n, member: {"text": f"@{member} Everyone must see story {n}" + "!" * len(member)}),
        ("words", lambda n, member: {"text": f"大家快来看第{n}条消息[哈哈]"}),
        ("link", lambda n, member: {"text": f"https://www.example.org/{n}?utm_source={member}."}),
    ],
)
def test_a_ring_is_found_with_the_posts_that_prove_it(signal, fields, monkeypatch):
    rows = crowd() + ring(["x", "yy", "zzz"], fields)
    pairs = pairs_in(rows)
    assert sorted(pairs.select("account", "other", "signal", "shared", "group").rows()) == [
        (*pair, signal, 5, 1) for pair in (("x", "yy"), ("x", "zzz"), ("yy", "zzz"))
    ]
    assert pairs.filter(account="x", other="zzz")["evidence"][0].to_list() == [
        {"id": f"x-{n}", "news_id": f"s{n}", "other_id": f"zzz-{n}", "other_news_id": f"s{n}", "gap": 20}
        for n in range(5)
    ]
    assert pairs_in(rows, window=9).is_empty()
    monkeypatch.setattr(coordination, "MEETINGS_AT_ONCE", 20)
    assert pairs_in(rows[::-1]).equals(pairs)


@pytest.mark.parametrize(
    "text", ["", "Repost", "转发微博", "http:", "https://t.cn/ ", "哈" * 9, "//@a: Everyone must see story"]
)
def test_empty_and_stock_texts_and_blank_links_are_no_evidence(text):
    actions = actions_of(corpus_of([post("a"), post("b", "a", text=text, kind="reply")]))
    assert not any(actions.row(1, named=True)[signal] for signal in coordination.SIGNALS)


def test_words_and_links_repeated_from_the_root_are_not_the_reposters():
    text = "Everyone must see this story https://example.org/story"
    root, repost = actions_of(
        corpus_of([post("a", text=text), post("b", "a", text=text, kind="repost")])
    ).to_dicts()
    assert [[row[signal] is not None for signal in coordination.SIGNALS] for row in (root, repost)] == [
        [False, True, True],
        [True, False, False],
    ]


def test_busy_accounts_on_busy_posts_meet_by_chance():
    dice = random.Random(0)
    rows = [post(f"s{n}") for n in range(30)]
    rows += [
        post(f"{u}-{n}", f"s{n}", dice.uniform(0, 300), user_id=f"u{u}") for n in range(30) for u in range(40)
    ]
    assert pairs_in(rows).is_empty()


def test_the_test_on_a_worked_example():
    """Two accounts each wrote 5 of 110 posts, and met 5 times with nobody else near."""
    rows = [post(f"s{n}") for n in range(100)] + ring(["x", "y"])
    (pair,) = pairs_in(rows).to_dicts()
    assert pair["expected"] == pytest.approx(5 * 5 / 110)
    assert pair["q"] == pytest.approx(
        4.183e-6, rel=1e-3
    )  # the Poisson tail from 5, for the one possible pair


def test_a_window_that_holds_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(coordination, "MOST_MEETINGS", 10)
    with pytest.raises(InputError, match="narrow the --window"):
        pairs_in(crowd())
