import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.analysis.claims import MATCHES, ClaimIndex, strongest
from rumorscope.analysis.sketches import meaning_keys, wording_keys


def links(wordings, meanings, vectors=None):
    everything = np.ones(len(wordings), bool)
    index = ClaimIndex(wordings, meanings, lambda rows: vectors[rows])
    return strongest(index.new_matches(everything, ~everything), ~everything)


def test_near_duplicates_are_linked_and_texts_that_claim_nothing_are_not():
    texts = [
        "The river dam has burst, leave town now!",
        "BREAKING: river dam burst. Leave town @mayor",
        "市图书馆下周一起延长开放时间",
        "【消息】市图书馆下周延长开放时间！",
        "The library has a new roof",
        *["", "Wow", "@one @two @three @four"] * 2,
    ]
    found = links(wording_keys(pl.Series(texts)), [b""] * len(texts))
    assert found.select("row", "other").rows() == [(0, 1), (1, 0), (2, 3), (3, 2)]


def test_each_of_many_copies_has_five_links_and_one_is_to_the_first():
    found = links(wording_keys(pl.Series(["The river dam has burst"] * 300)), [b""] * 300)
    assert found["row"].value_counts()["count"].to_list() == [5] * 300
    assert found.filter(other=0).height == 299


def test_nearly_every_close_vector_is_found_and_no_far_one():
    dice = np.random.default_rng(0)
    vectors = np.tile(dice.normal(size=(500, 384)), (2, 1)) + dice.normal(size=(1000, 384)) / 3
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    found = links([b""] * 1000, meaning_keys(vectors), vectors)
    assert (found["row"] % 500 == found["other"] % 500).all()
    assert found.height > 970


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(3, 20), st.sampled_from([0.5, 0.7, 1.0]))),
    st.integers(0, 20),
)
def test_choosing_links_in_two_steps_equals_choosing_at_once(rows, cut):
    matches, is_check = (
        pl.DataFrame([(*row, "wording") for row in rows], MATCHES, orient="row"),
        np.arange(21) > 14,
    )
    stepwise = strongest(pl.concat([strongest(matches.head(cut), is_check), matches.slice(cut)]), is_check)
    assert stepwise.equals(strongest(matches, is_check))
