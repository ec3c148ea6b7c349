import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.analysis.claims import LINKS, strongest


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(3, 20), st.sampled_from([0.5, 0.7, 1.0]))),
    st.integers(0, 20),
)
def test_choosing_links_in_two_steps_equals_choosing_at_once(rows, cut):
    links = pl.DataFrame([(*row, "wording") for row in rows], LINKS, orient="row")
    stepwise = strongest(pl.concat([strongest(links.head(cut)), links.slice(cut)]))
    assert stepwise.equals(strongest(links))
