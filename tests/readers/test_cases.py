"""The files in `cases/`, each after a fault that people have reported, loaded as a user would."""

import json
from pathlib import Path

import pytest

from readers.samples import CASES, read, whole
from support import simulated

FIRST = "1790000000000000101"
LABELS = ["--label", "0=fake", "--label", "1=real"]


def counts(report):
    return report["news"], report["interactions"], report["users"]


def test_clean_keeps_every_digit_and_the_cascade_with_no_replies(cli):
    assert counts(cli("load", CASES / "clean.csv", "--json").json) == (3, 6, 7)
    assert cli("show", "1790000000000000301", "--json").json["interactions"] == []
    assert cli("show", FIRST, "--json").json["interactions"][2]["parent_id"] == "1790000000000000103"


@pytest.mark.parametrize("name", ["children-first", "gb18030", "date-and-time-columns"])
def test_the_same_as_clean(name):
    assert whole(read(CASES / f"{name}.csv")) == whole(read(CASES / "clean.csv"))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ids-rounded-by-excel", ["spreadsheet", "rounded"]),
        ("numeric-labels", ["--label"]),
        ("ambiguous-dates", ["--dayfirst", "--monthfirst"]),
    ],
)
def test_refused_with_nothing_stored(cli, home, name, words):
    printed = cli("load", CASES / "clean.csv", CASES / f"{name}.csv")
    assert printed.code == 2
    assert all(word in printed.err for word in [f"{name}.csv, line 2", *words])
    assert not list(home.glob("journal/*"))


def test_the_flags_that_a_refusal_names_mend_it(cli):
    cli("load", CASES / "numeric-labels.csv", *LABELS)
    assert cli("load", CASES / "clean.csv", "--json").json["unchanged"] == 9
    months = [
        read(CASES / "ambiguous-dates.csv", dayfirst=one).news["time"][0].month for one in (True, False)
    ]
    assert months == [6, 3]


def test_a_branch_under_a_deleted_parent_is_reattached(cli):
    report = cli("load", CASES / "deleted-parent.csv", "--json").json
    assert (counts(report)[:2], report["repaired"]) == ((3, 5), {"missing parent": 1})
    moved = read(CASES / "deleted-parent.csv").interactions.filter("reattached")
    assert moved.select("id", "parent_id").rows() == [("1790000000000000104", FIRST)]


def test_a_later_load_fills_in_a_missing_root(cli):
    assert counts(cli("load", CASES / "missing-root.csv", "--json").json)[:2] == (3, 6)
    shown = cli("show", FIRST, "--json").json
    assert (shown["text"], shown["time"]) == (None, "2024-05-13T08:02:00Z")
    assert counts(cli("load", CASES / "clean.csv", "--json").json) == (0, 0, 1)
    shown = cli("show", FIRST, "--json").json
    assert (shown["label"], shown["time"]) == ("fake", "2024-05-13T08:00:00Z")


def test_a_reply_before_its_root_is_repaired(cli):
    report = cli("load", CASES / "reply-before-root.csv", "--json").json
    assert (report["interactions"], report["repaired"]) == (6, {"time before root": 1})
    assert cli("show", FIRST, "--json").json["interactions"][0]["time"] == "2024-05-13T08:00:00Z"


def test_rows_with_unusable_times_load_once_mended(cli):
    report = cli("load", CASES / "unusable-times.csv", "--dataset", "river", "--json").json
    assert (report["interactions"], report["rejected"]) == (4, {"unusable time": 2})
    file = Path(report["rejected_file"])
    text = file.read_text("utf-8")
    rows = [json.loads(line) for line in text.splitlines()]
    assert [(row["line"], row["reason"]) for row in rows] == [(8, "unusable time"), (9, "unusable time")]

    file.write_text(text.replace("40秒前", "2024-05-14 10:20").replace('"-1"', '"2024-05-14 11:00"'), "utf-8")
    assert cli("load", file, "--json").json["datasets"] == ["river"]
    assert cli("load", CASES / "clean.csv", "--dataset", "river", "--json").json["unchanged"] == 9


def test_same_second_and_a_cascade_with_no_replies_are_scored_without_nan(cli, tmp_path):
    simulated(30).write_parquet(training := tmp_path / "training.parquet")
    cli("load", training)
    cli("train", "--dataset", "default", "--detector", "tfidf")
    cli("load", CASES / "same-second.csv", "--label", "fake=", "--label", "real=")
    cli("score", "--model", cli("models", "--json").json[0]["name"])
    risks = {row["id"]: row["risk"] for row in cli("verdicts", "--json").json}
    assert all(0 <= risks[f"1790000000000000{number}01"] <= 1 for number in (1, 2, 3))
    stages = cli("show", FIRST, "--json").json["stages"].values()
    assert sum(stage["count"] for stage in stages) == 4
    assert all(value is not None for stage in stages if stage["count"] for value in stage.values())


def test_markup_is_stored_and_shown_as_typed(cli):
    typed = '=SUM(1,2) <b>dam</b> [burst](x) "now" {a} $b'
    assert typed in cli("load", CASES / "markup-in-text.csv", "--dry-run").out
    cli("load", CASES / "markup-in-text.csv")
    assert cli("show", FIRST, "--json").json["text"] == typed
    assert typed in cli("show", FIRST).out
