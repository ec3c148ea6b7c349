"""From a data frame to features, a graph, a ranking and a table for a paper."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import f1_score, roc_auc_score

import rumorscope
from rumorscope.errors import InputError
from rumorscope.evaluation.folds import split_folds
from rumorscope.evaluation.intervals import Bootstrap
from rumorscope.readers import ReadWarning
from support import corpus_of, post, simulated

ROOT = Path(__file__).parents[2]
ROWS = simulated(40)
CORPUS = corpus_of(ROWS)
THREAD = corpus_of(
    [
        post("a", text="The dam has burst!", label="fake"),
        post("b", text="Lovely day"),
        post("a1", "a", 60, text="This is fake", user_id="by-b"),
        post("a2", "a1", 120, user_id=None),
    ]
)


def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in json.loads((ROOT / "examples/research.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    table = pl.read_csv("results.csv")
    assert table["detector"].to_list() == ["words", "crowd", "graph"]
    assert table.select((pl.col("macro_f1_low") < pl.col("macro_f1_high")).all()).item()
    assert Path("results.tex").read_text().count(r"\scriptsize") == 9
    assert "95% interval" in Path("results.html").read_text()


@pytest.mark.parametrize("frame", [ROWS, ROWS.lazy(), ROWS.to_pandas(), ROWS.to_pandas().set_index("id")])
def test_a_frame_reads_as_its_file_does(frame, tmp_path):
    ROWS.write_csv(tmp_path / "posts.csv")
    one, other = rumorscope.read(frame), rumorscope.read(tmp_path / "posts.csv")
    assert_frame_equal(one.news, other.news)
    assert_frame_equal(one.interactions, other.interactions)


def test_pandas_habits_lose_no_link():
    """A column of integers with a gap becomes floats, and one of objects may hold anything."""
    frame = pandas.DataFrame(
        {
            "id": [1, 2, 3],
            "parent_id": [None, 1, 2],
            "time": pandas.date_range("2024-05-13", periods=3, freq="min"),
            "text": ["The dam", 42, np.nan],
            "label": pandas.Categorical(["fake", None, None]),
        }
    )
    corpus = rumorscope.read(frame)
    assert corpus.news.select("id", "label").rows() == [("1", "fake")]
    assert corpus.interactions.select("parent_id", "text", "age").rows() == [
        ("1", "42", 60),
        ("2", None, 120),
    ]
    long = frame.assign(
        id=frame["id"] + 1790000000000000000, parent_id=frame["parent_id"] + 1790000000000000000
    )
    with pytest.raises(InputError, match="the data frame"):
        rumorscope.read(long)


def test_a_frames_faults_name_no_temporary_file():
    with pytest.raises(InputError, match=r"^the data frame: "):
        rumorscope.read(pl.DataFrame({"x": [1]}))
    with pytest.warns(ReadWarning, match="The first is the data frame, line"):
        rumorscope.read(pl.concat([ROWS, ROWS[:1]]))
    with pytest.raises(InputError, match="got int"):
        rumorscope.read(3)


def test_a_row_of_features_depends_on_its_cascade_alone():
    table = rumorscope.feature_table(THREAD)
    assert table.select("news_id", "label", "pace_size", "pace_most_depth", "style_exclamations").rows() == [
        ("a", "fake", 2, 2, 1),
        ("b", None, 0, None, 0),
    ]
    assert_frame_equal(rumorscope.feature_table(THREAD.select(["b"])), table[1:])
    assert rumorscope.feature_table(THREAD.select([])).schema == table.schema


def test_the_graph_has_each_node_and_edge(encoder):
    graph = rumorscope.to_pyg(THREAD, encoder)
    assert graph.validate()
    edges = {
        (graph[source].id[one], relation, graph[target].id[other])
        for (source, relation, target), index in graph.edge_index_dict.items()
        for one, other in index.T.tolist()
    }
    assert edges == {
        ("by-a", "posted", "a"),
        ("by-b", "posted", "b"),
        ("by-b", "wrote", "a1"),
        ("by-b", "engaged", "a"),
        ("a1", "responds_to", "a"),
        ("a2", "responds_to", "a1"),
        ("a1", "part_of", "a"),
        ("a2", "part_of", "a"),
    }
    assert (graph.classes, graph["news"].y.tolist()) == (["fake"], [0, -1])
    assert graph["news"].embedding.shape == (2, 16)
    assert all(x.isfinite().all() for x in graph.x_dict.values())
    assert rumorscope.to_pyg(THREAD.select(["b"])).num_nodes == 2


def test_rank_agrees_with_the_command(cli):
    ranked = rumorscope.rank(rumorscope.read(ROOT / "examples/posts.csv"))
    listed = cli("analyze", ROOT / "examples/posts.csv", "--json").json["verdicts"]
    alone = [row for row in listed if not row["signals"]["coordination"]]
    found = {row["id"]: row for row in ranked.to_dicts()}
    assert len(found) == len(listed) >= len(alone) > 3
    assert ranked["priority"].is_sorted(descending=True)
    for row in alone:
        for name in ("priority", "flag", "risk", "verdict"):
            assert found[row["id"]][name] == pytest.approx(row[name], abs=0.01)


def test_rank_shows_no_risk_for_what_the_detector_learnt_from():
    detector = rumorscope.create_detector("tfidf").fit(CORPUS.select(CORPUS.news["id"][2:]))
    ranked = rumorscope.rank(CORPUS.select(CORPUS.news["id"][:4]), detector)
    assert sorted(ranked.drop_nulls("risk")["id"]) == sorted(CORPUS.news["id"][:2])


def test_intervals_agree_with_a_plain_bootstrap_over_events():
    dice, corpus = np.random.default_rng(1), corpus_of(simulated(200, median_size=1))
    corpus = replace(corpus, news=corpus.news.with_columns(event=(pl.int_range(200) % 20).cast(pl.String)))
    is_rumour, event = (corpus.news["label"] == "rumour").to_numpy(), np.arange(200) % 20
    risk = 1 / (1 + np.exp(-dice.normal((2 * is_rumour - 1) * (event % 4))))
    table = corpus.news.select("label", news_id="id", risk=risk).with_columns(
        predicted=pl.Series(np.where(risk > 0.5, "rumour", "non-rumour"))
    )
    found = Bootstrap.of(split_folds(corpus, "event", None, ())).intervals([table])
    samples = [np.add.outer(dice.choice(20, 20), np.arange(0, 200, 20)).ravel() for _ in range(300)]
    plain = {
        "macro_f1": [f1_score(is_rumour[rows], risk[rows] > 0.5, average="macro") for rows in samples],
        "roc_auc": [roc_auc_score(is_rumour[rows], risk[rows]) for rows in samples],
    }
    assert (found["resampled"], found["groups"]) == ("events", 20)
    for name, scores in plain.items():
        assert found["intervals"][name] == pytest.approx(np.quantile(scores, [0.025, 0.975]), abs=0.02)
    assert Bootstrap.of(split_folds(corpus, "random", None, ())).unit == "claims"
    assert Bootstrap.of(split_folds(CORPUS, "event", None, ()).only("flood")).unit == "claims"


def test_names_stay_text_in_latex_and_html(tmp_path):
    report = rumorscope.experiment(CORPUS, {r"\input{x} 5% <b>": "tfidf"}, fold="flood")
    assert r"event & \textbackslash{}input\{x\} 5\% \textless{}b\textgreater{} & " in report.to_latex()
    report.write(tmp_path / "report.html")
    assert "5% <b>" not in (tmp_path / "report.html").read_text()
    with pytest.raises(InputError, match="same name and settings"):
        rumorscope.experiment(CORPUS, ["tfidf", "tfidf"])
