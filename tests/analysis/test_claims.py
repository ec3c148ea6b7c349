from hypothesis import given
from hypothesis import strategies as st

from rumorscope.analysis.claims import Link, strongest


@given(
    st.lists(st.builds(Link, st.integers(3, 20), st.sampled_from([0.5, 0.7, 1.0]), st.just("wording"))),
    st.integers(0, 20),
)
def test_choosing_links_in_two_steps_equals_choosing_at_once(links, cut):
    assert strongest([*strongest(links[:cut]), *links[cut:]]) == strongest(links)
