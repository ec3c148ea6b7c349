import json

import pytest

from readers.samples import CASES, write
from readers.test_table import workbook
from rumorscope.errors import InputError
from rumorscope.readers.claimreview import read_fact_checks

COLLECTORS = CASES / "collectors"
PAGE = json.loads((COLLECTORS / "google-page.json").read_text("utf-8"))


def fields(path, *names):
    return [tuple(row[name] for name in names) for row in read_fact_checks(path)]


def test_references_numbers_and_entities():
    assert fields(COLLECTORS / "claimreview-graph-numeric.json", "publisher", "rating") == [
        ("Checker", "1 of 5")
    ]
    assert fields(COLLECTORS / "datacommons-feed.json", "claim") == [('The "river dam" has burst',)]


def test_an_empty_answer_has_no_rows():
    assert read_fact_checks(COLLECTORS / "google-no-results.json") == []


@pytest.mark.parametrize(("indent", "between"), [(None, "\n"), (1, "\n"), (None, ""), (1, "")])
def test_several_pages_in_one_file(tmp_path, indent, between):
    file = write(
        tmp_path, {"a.json": between.join(json.dumps(one, indent=indent) for one in [{}, PAGE, PAGE])}
    )
    assert fields(file, "rating") == [("False",)] * 2


@pytest.mark.parametrize(
    "content",
    [
        "URL\tAuthor\tclaimReviewed\tratingValue\talternativeName\nhttps://c.example/1\tDesk\tDam\t1\tfalso\n",
        workbook({"A": [["Checks"], ["Claim", "Verdict", "Publisher"], ["Dam", "falso", "Desk"]]}),
    ],
    ids=["text", "excel"],
)
def test_a_table(tmp_path, content):
    assert fields(write(tmp_path, {"a": content}), "claim", "rating", "publisher") == [
        ("Dam", "falso", "Desk")
    ]


def test_a_table_of_posts_is_not_one_of_fact_checks():
    with pytest.raises(InputError, match="no column is named `claim`"):
        read_fact_checks(CASES / "clean.csv")


def test_a_real_table(real_data):
    rows = read_fact_checks(real_data / "background" / "factckbr.tsv")
    assert (len(rows), sum(bool(row["claim"]) for row in rows)) == (1313, 1300)
