import plotly.graph_objects as go
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorscope.evaluation.figures import calibration
from rumorscope_dashboards.figures import networks, style, tree
from support import corpus_of, post


def cascade(parents):
    rows = [post(f"p{n + 1}", f"p{parent % (n + 1)}", n + 1, text="<b>") for n, parent in enumerate(parents)]
    return corpus_of([post("p0"), *rows]).interactions.with_columns(
        emotion=pl.lit("joy"), stance=pl.lit("deny")
    )


@settings(max_examples=20)
@given(st.lists(st.integers(0, 50), min_size=1, max_size=50), st.integers(1, 20))
def test_a_thinned_tree_is_still_a_tree(parents, most):
    kept = tree.thinned(cascade(parents), most)
    assert kept.height == min(most, len(parents))
    assert set(kept["parent_id"]) <= {"p0", *kept["id"]}
    assert len(set(tree.positions("p0", kept).values())) == kept.height + 1


def test_a_large_tree_counts_all_and_draws_some():
    figure = go.Figure(tree.tree("p0", "<i>", cascade([0] * 1500), "stance").to_dict())
    _, denials, root = figure.data
    assert (len(denials.x), root.text) == (tree.MOST_DRAWN, ("&lt;i&gt;",))
    assert figure.layout.meta[-1][1] == "1,500 of 1,500 after 25 min"


def test_a_graph_is_found_in_paths_and_in_pairs():
    nodes = [{"_id": "1", "_label": "User"}, {"_id": "2", "_label": "News"}]
    path = {"_nodes": nodes, "_edges": [{"_label": "POSTED", "_source": "1", "_target": "2"}]}
    graph = networks.graph_of([{"p": path}, {"account": "a", "other": "b"}, {"count": 3}])
    assert (len(graph), len(graph.edges)) == (4, 2)


def test_an_axis_of_shares_ends_near_100_percent():
    assert style.restyled(calibration([])).layout.yaxis.autorangeoptions.clipmax == 1.03
