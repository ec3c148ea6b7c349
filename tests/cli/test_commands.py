import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from support import clear_cut, post, simulated, unlabelled

ROOT = Path(__file__).parents[2]


@pytest.fixture
def table(tmp_path):
    def write(rows, name="posts.csv"):
        pl.DataFrame(rows).write_csv(tmp_path / name)
        return tmp_path / name

    return write


@pytest.fixture
def analysed(cli, table):
    return cli("analyze", table(clear_cut(120)), "--detector", "tfidf", "--json").json


def test_the_demo_runs_the_default_detector_with_the_default_encoder(cli, table):
    printed = cli("demo", "--cascades", "30")
    assert printed.code == 0, printed.err
    assert "All of these: synthetic" in printed.out
    assert "All of these: judged out-of-fold" in printed.out
    assert cli("models", "--json").json[0]["detector"] == "fusion"
    real = cli("analyze", table(unlabelled()), "--json").json
    assert (real["models"], {row["risk"] for row in real["verdicts"]}) == ([], {None})


def test_analyze_ranks_every_cascade_and_its_model_serves_later_files(cli, table, analysed):
    priorities = [row["priority"] for row in analysed["verdicts"]]
    assert len(priorities) == analysed["load"]["news"] > 60
    assert priorities == sorted(priorities, reverse=True)
    assert cli("verdicts", "--json").json == analysed["verdicts"]
    assert analysed["verdicts"][0].keys() >= {"id", "dataset", "risk", "verdict", "model", "flag", "reasons"}

    later = cli("analyze", table(unlabelled()), "--json").json["verdicts"]
    assert {(row["basis"], row["model"]) for row in later if row["label"] is None} == {
        ("prediction", analysed["models"][0]["name"])
    }


def test_another_data_sets_model_judges_only_when_it_is_named(cli, table, analysed):
    def judges():
        return {row["id"]: row["model"] for row in cli("verdicts", "--dataset", "live", "--json").json}

    name, rows = (
        analysed["models"][0]["name"],
        [post("a", text="The dam has burst"), post("b", text="So sad")],
    )
    cli("analyze", table(rows), "--dataset", "live")
    assert judges() == {"a": None, "b": None}
    assert cli("score", "--model", name, "--json").json["scored"] == 2
    cli("analyze", table([post("r", "b", 60)]), "--dataset", "live")
    assert judges() == {"a": name, "b": None}


def test_a_score_of_a_cascade_that_the_model_trained_on_is_not_shown(cli, analysed):
    assert cli("train", "--dataset", "default", "--detector", "tfidf", "--set", "seed=3").code == 0
    assert cli("score", "--json").json["scored"] == len(analysed["verdicts"])
    assert not re.search(r"\d%", cli("verdicts").out)
    assert "No prediction" in cli("show", "n1").out
    shown = cli("show", "n1", "--json").json
    for verdict in (*cli("verdicts", "--json").json, shown["verdict"], shown["history"][-1]):
        assert (verdict["risk"], verdict["probabilities"], verdict["verdict"]) == (None, None, "trained-on")


def test_show_gives_the_documented_shape_and_cuts_at_an_age(cli, table):
    rows = [post("a", text="Hello"), *(post(f"r{n}", "a", 600 * n, text="So sad") for n in (9, 3, 1, 2))]
    cli("load", table(rows))
    whole, early = (cli("show", "a", "--json", *more).json for more in ([], ["--within", "20m"]))
    assert [row["id"] for row in whole["interactions"]] == ["r1", "r2", "r3", "r9"]
    assert whole["interactions"][0].keys() >= {
        "id",
        "parent_id",
        "user_id",
        "time",
        "text",
        "valence",
        "stage",
    }
    assert (whole["time"], whole["verdict"]) == ("2024-05-13T08:00:00Z", None)
    assert sum(stage["count"] for stage in whole["stages"].values()) == 4
    assert [row["stage"] for row in early["interactions"]] == [None, None]
    assert early["stages"]["burst"] == {"count": 0} | dict.fromkeys(
        ["mean", "std", "negative_ratio", "user_entropy"]
    )

    cli("load", table(rows), "--dataset", "copy")
    assert "choose one with --dataset" in cli("show", "a").err
    assert cli("show", "a", "--dataset", "copy").code == 0


def test_evaluate_follows_a_folds_file_and_writes_predictions(cli, table, analysed, tmp_path):
    roots = clear_cut(120).drop_nulls("label")["id"].head(20)
    folds = table([{"news_id": id, "half": n % 2} for n, id in enumerate(roots)], "folds.csv")
    options = [
        "--folds",
        folds,
        "--fold-column",
        "half",
        "--predictions",
        tmp_path / "out.csv",
        "--within",
        "1h",
    ]
    scores = cli("evaluate", "--dataset", "default", "--detector", "tfidf", *options, "--json").json
    written = pl.read_csv(tmp_path / "out.csv")
    assert (scores["cascades"], len(scores["folds"]), written.columns[:3]) == (
        20,
        2,
        ["news_id", "predicted", "risk"],
    )
    assert scores["accuracy"] == pytest.approx((written["predicted"] == written["label"]).mean())


def test_users_text_stays_text(cli, table, tmp_path):
    text = "[red]a[/red] :smile: \x1b[2J\x9b\u202e {x}"
    rows = [post(f"={n}+1", text=text, label=["fake", "real"][n % 2]) for n in range(10)]
    for printed in (
        cli("analyze", table(rows), "--detector", "tfidf"),
        cli("show", "=1+1"),
        cli("query", "riskiest"),
    ):
        assert "[red]a[/red] :smile:" in printed.out
        assert not set(printed.out) & set("\x1b\x9b\u202e")
    as_json = cli("show", "=1+1", "--json")
    assert (as_json.json["text"], "\x9b" in as_json.out) == (text, False)
    cli(
        "evaluate",
        "--dataset",
        "default",
        "--detector",
        "tfidf",
        "--split",
        "random",
        "--predictions",
        tmp_path / "p.csv",
    )
    assert pl.read_csv(tmp_path / "p.csv")["news_id"][0] == "'=0+1"


def test_affect_answers_each_line(cli, monkeypatch):
    lines = "I love this, thank you!\n\n这是谣言，假的\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    glad, blank, denial = map(json.loads, cli("affect").out.splitlines())
    assert (glad["emotion"], glad["valence"] > 0.5, len(glad["emotions"])) == ("joy", True, 7)
    assert (blank["valence"], denial["stance"]) == (0, "deny")


def test_the_other_commands_print_text_or_only_json(cli, analysed, tmp_path):
    for arguments in (
        ["review", "n1", "--decision", "fake", "--reviewer", "desk"],
        ["review"],
        ["enrich"],
        ["score"],
        ["models"],
        ["jobs"],
        ["alerts"],
        ["query"],
        ["query", "datasets"],
        ["query", "riskiest", "--source"],
        ["claims", "--no-encode"],
        ["claims", "n1"],
        ["fact-checks"],
        ["coordination"],
        ["export", "verdicts", tmp_path / "verdicts.csv", "--force"],
        ["doctor"],
        ["migrate"],
        ["rebuild"],
        ["scheduler", "--once"],
        ["evaluate", "--dataset", "default", "--detector", "tfidf"],
    ):
        as_text = cli(*arguments)
        assert (as_text.code, bool(as_text.out)) == (0, True), as_text.err
        assert isinstance(cli(*arguments, "--json").json, list | dict)
    assert (
        cli("backup", tmp_path / "all.zip", "--json").json["bytes"] == (tmp_path / "all.zip").stat().st_size
    )
    assert cli("forget", "--dataset", "default", "--yes", "--json").json["posts"] > 30


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("load nowhere.csv", "nowhere.csv"),
        ("show nothing", "no cascade 'nothing'"),
        ("show \udcff", "not valid Unicode"),
        ("evaluate --dataset default --detector tfidf --set seed=-1", "setting 'seed'"),
        ("show a --within soon", "such as 90m"),
        ("score --model absent", "no model 'absent'"),
        ("train --dataset absent", "The workspace has: default"),
        ("train --dataset default --detector tfidf", "no labelled cascades"),
        ("train --dataset default --detector magic", "choose one of"),
        ("evaluate --dataset default --folds f.csv", "--fold-column"),
        ("query riskiest --param limit=many", "--param limit=many"),
        ("query riskiest --param colour=red", "no parameter 'colour'"),
        ("query account-history", "needs --param platform"),
        ("query ../schema/ladybug", "no query"),
        ("query --cypher DROP", "starts with a reading clause"),
        ("query riskiest --limit 0", "limits are 1 to"),
        ("query riskiest --delete", "cannot be deleted"),
        ("query --save mine", "--cypher TEXT"),
        ("fact-checks nowhere.json", "nowhere.json"),
        ("coordination --false-discovery 2", "between 0 and 1"),
        ("coordination --group 3", "no group 3"),
        ("export verdicts nowhere.gexf", "must end in .csv or"),
        ("export report nowhere.html", "takes a cascade's --id"),
        ("export everything nowhere.csv", "choose one of"),
        ("models --rollback default", "no earlier model"),
        ("review a --note why", "--decision"),
        ("forget", "Give --account"),
        ("restore nowhere.zip", "holds data already"),
        ("worker", "RUMORSCOPE_BROKER_URL"),
    ],
)
def test_a_mistake_exits_with_2_and_names_its_cause(cli, table, arguments, cause):
    cli("load", table([post("a", text="Hello")]))
    printed = cli(*arguments.split())
    assert (printed.code, printed.out) == (2, "")
    assert cause in printed.err


@pytest.mark.parametrize("name", ["GRAPH", "DATABASE", "BROKER"])
def test_no_password_is_ever_printed(cli, servers, monkeypatch, name):
    variable = f"RUMORSCOPE_{name}_URL"
    login, _, address = servers[variable].partition("@")
    prefix, _, password = login.rpartition(":")
    healthy = cli("doctor", "--json")
    assert {check["part"]: check["status"] for check in healthy.json}.items() >= {
        "graph": "ok",
        "workers": "warning",
    }.items()
    assert password not in healthy.out
    for url in (
        *(f"{prefix}:{wrong}@{address}" for wrong in ("hunter2", "x@hunter2", "x/hunter2", "hunter2#x")),
        "hunter2",
    ):
        monkeypatch.setenv(variable, url)
        printed = cli("doctor")
        assert printed.code == 1
        assert "hunter2" not in printed.out + printed.err


def test_a_bad_setting_is_named(cli, monkeypatch):
    monkeypatch.setenv("RUMORSCOPE_SEGMENTATION", "thirds")
    printed = cli("verdicts")
    assert (printed.code, "RUMORSCOPE_SEGMENTATION" in printed.err) == (2, True)


@pytest.mark.parametrize("arguments", [["--help"], ["verdicts"], ["query", "datasets"]])
def test_quick_commands_import_nothing_heavy(arguments):
    command = [sys.executable, "-m", "rumorscope.cli", *arguments]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in imported) == (0, True)
    assert not imported & {"torch", "sklearn", "numba", "celery"}


def test_analyze_with_a_model_trains_none_and_leaves_the_graph_written(cli, table, embedded):
    file = table(simulated())
    assert (cli("analyze", file, "--model", "absent").code, embedded.datasets()) == (2, [])
    assert "trains nothing" in cli("analyze", file, "--model", "starter-en", "--detector", "tfidf").err
    found = cli("analyze", file, "--model", "starter-en", "--json").json
    assert [model["name"][:10] for model in found["models"]] == ["starter-en"]
    assert (len(found["verdicts"]), embedded.is_graph_behind()) == (40, False)
