"""The flag, the priority and the reasons, from given signals."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.signals.known import KnownClaim
from rumorscope.signals.priority import Signals, flag_of, priority_of, severity_of
from rumorscope.signals.ranking import assess, with_spread


def match(stance="asserts", finding="false", similarity=0.9, **more):
    return KnownClaim("a", stance, finding, similarity, "The dam has burst", "False", **more)


shares = st.floats(0, 1)
matches = st.builds(
    match,
    st.sampled_from(["asserts", "denies", "mentions"]),
    st.sampled_from(["false", "true", "mixed", None]),
)
signals = st.builds(
    Signals,
    claim=st.none() | shares,
    wording=shares,
    dispute=shares,
    coordinated=st.integers(0, 1000),
    desk=shares,
    risk=st.none() | shares,
    matches=st.lists(matches, max_size=2),
)
spreads = st.integers(0, 10**7).flatmap(lambda reach: st.tuples(st.just(reach), st.integers(0, reach)))


@pytest.mark.parametrize(
    ("stated", "flag"),
    [
        ({"claim": 0.9, "dispute": 0.9, "matches": [match("denies")]}, "correction"),
        ({"claim": 0.9, "matches": [match(finding="true", similarity=0.95), match("denies")]}, "correction"),
        ({"claim": 0.1, "dispute": 0.9, "matches": [match()]}, "repeat"),
        ({"claim": 0.9, "matches": [match(), match("denies", similarity=0.7)]}, "repeat"),
        ({"claim": 0.9, "matches": [match(finding="true", similarity=0.95), match()]}, "claim"),
        ({"claim": 0.9, "matches": [match("mentions")]}, "claim"),
        ({"claim": 0.9, "matches": [match(finding=None), match(finding="mixed")]}, "claim"),
        ({"claim": 0.9, "dispute": 0.6}, "disputed"),
        ({"claim": 0.1, "dispute": 0.9}, "chatter"),
        ({"dispute": 0.9}, None),
    ],
)
def test_the_first_flag_that_applies(stated, flag):
    assert flag_of(Signals(**stated)) == flag


@given(signals, spreads)
def test_a_ranking_is_between_0_and_1_and_has_a_reason(stated, spread):
    ranking = with_spread(assess(stated), *spread)
    assert all(0 <= value <= 1 for value in (ranking["priority"], *ranking["signals"].values()) if value)
    assert ranking["reasons"][0]["kind"] == (ranking["flag"] or "unreadable")


@given(spreads)
def test_at_equal_reach_the_mildest_repeat_or_dispute_is_above_the_worst_plain_claim(spread):
    reach, growth = spread
    worst = Signals(
        claim=1, wording=1, dispute=0.49, coordinated=999, desk=1, risk=1, matches=[match("mentions")]
    )
    mildest = {"wording": 0, "desk": 0, "risk": 0}
    for flagged in (
        Signals(claim=0.4, dispute=0.5, **mildest),
        Signals(claim=0, matches=[match()], **mildest),
    ):
        assert priority_of(severity_of(flagged), reach, 0) > priority_of(severity_of(worst), reach, growth)


@given(signals, spreads)
def test_a_post_that_cannot_be_read_is_below_every_other(stated, spread):
    if flag_of(stated):
        unreadable = Signals(dispute=1, coordinated=999, risk=1)
        assert priority_of(severity_of(unreadable), *spread) < priority_of(severity_of(stated), 0, 0)


def test_reasons_are_sentences_with_their_numbers_and_sources():
    stated = Signals(
        claim=0.9,
        dispute=0.8,
        replies=40,
        denials=12,
        doubts=1,
        quote="That photo is\nfrom 2011.",
        coordinated=4,
        matches=[match(publisher="Checks", url="https://checks.example/dam")],
    )
    assert [reason["summary"] for reason in with_spread(assess(stated), 2040, 300)["reasons"]] == [
        "It repeats a claim that Checks rated “False”: “The dam has burst” https://checks.example/dam",
        "12 of 40 replies deny it, and 1 questions it. One says: “That photo is from 2011.”",
        "4 accounts that took part often act together, beyond chance.",
        "It has drawn 2,040 replies and reposts, 300 of them in the last hour.",
    ]
