import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.analysis.shape import cascade_shapes
from rumorscope.features.lifecycle import with_stages
from support import corpus_of, post


def shapes(rows):
    corpus = corpus_of(rows)
    return cascade_shapes(corpus.news, with_stages(corpus.interactions)).to_dicts()


@given(st.lists(st.integers(0, 100), min_size=1, max_size=25))
def test_the_tree_measures_equal_networkxs(choices):
    parents = {child: choice % child for child, choice in enumerate(choices, 1)}
    (shape,) = shapes([post("0"), *(post(str(child), str(up), child) for child, up in parents.items())])
    tree = networkx.Graph(parents.items())
    layers = list(networkx.bfs_layers(tree, 0))
    assert (shape["size"], shape["depth"], shape["breadth"]) == (
        len(tree),
        len(layers) - 1,
        max(map(len, layers)),
    )
    assert shape["virality"] == pytest.approx(networkx.average_shortest_path_length(tree))


def test_growth_is_measured_in_each_cascade_alone():
    ages = [0, 4000, 8000, *range(20_000, 20_011), 30_000, 33_600]
    rows = [
        post("a"),
        *(post(f"r{age}", "a", age) for age in ages),
        post("b"),
        post("rb", "b", 33_601),
        post("c"),
    ]
    busy, single, silent = shapes(rows)
    assert (busy["peak_hour"], busy["last_hour"], busy["last_age"]) == (11, 2, 33_600)
    assert 20_000 < busy["time_to_peak"] < 20_010
    assert (single["peak_hour"], silent["size"], silent["depth"], silent["virality"]) == (1, 1, 0, None)
