"""Bringing posts in through the page, with the sheets that a desk really keeps."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from dashboard.browsing import press, settled
from rumorscope.services.ingest.inbox import inbox_of
from rumorscope.services.jobs import queue, runs
from rumorscope.services.pipeline.schedule import tick
from rumorscope.services.workspace.cascades import read_cascades
from rumorscope.store.sql import tables
from support import post, store

CASES = Path(__file__).parents[1] / "readers/cases"
SHEETS = CASES / "sheets"


@pytest.fixture
def page(new_page, link, team_desk):
    """The data page, for an admin. It may never show a flag, a command or a path of the server."""
    page = new_page()
    page.goto(link)
    page.goto("/data")
    yield page
    assert not re.search(
        rf"(?<!\w)--[a-z]|rumorscope [a-z]|{team_desk.home}", page.locator("#page").inner_text()
    )


def send(page, *files):
    with page.expect_file_chooser() as chooser:
        page.locator(".dropzone").click()
    chooser.value.set_files(files)
    expect(page.locator(".column-use").first).to_be_visible()


def choose(page, column, use):
    page.get_by_role("combobox", name=column).click()
    page.get_by_role("option", name=re.compile(rf"^{use}(:|$)")).click()


def load(page, dataset):
    """The button is pressed in the same instant as the name is typed."""
    page.get_by_label("Data set").fill(dataset)
    press(page, "Load and score")


def loaded(page, workspace, dataset):
    expect(page.get_by_role("link", name="Open in triage")).to_be_visible()
    ids = workspace.sql.values(
        tables.cascades.select().with_only_columns(tables.cascades.c.news_id).filter_by(dataset=dataset)
    )
    return read_cascades(workspace, dataset, ids)[0]


def test_several_files_load_at_once_into_the_data_set_that_was_just_typed(page, team_desk):
    send(page, *(SHEETS / f"{name}.csv" for name in ("thread", "half", "kinds", "clock")))
    expect(page.locator(".column-use", has_text="Answers Ref")).to_contain_text("h1 · h3")
    expect(page.get_by_role("combobox", name="Answers Ref")).to_have_attribute(
        "placeholder", "automatic: parent_id"
    )
    load(page, "sheets")
    corpus = loaded(page, team_desk, "sheets")
    expect(page.locator("h2").first).to_contain_text(
        "load of clock.csv, half.csv, kinds.csv, thread.csv into sheets"
    )
    assert sorted(corpus.news["id"]) == ["c1", "h1", "h3", "k1", "t1", "t3"]
    assert sorted(corpus.interactions.filter(news_id="k1")["kind"]) == ["like", "quote", "repost"]
    assert f"{corpus.interactions.filter(id='c3')['time'][0]:%F %R}" == "2026-03-02 09:45"


def test_each_sheet_has_its_own_choices_and_a_column_can_be_ignored(page, team_desk):
    send(page, SHEETS / "twosheets.xlsx", SHEETS / "partly.xlsx")
    expect(page.locator(".mantine-Alert-root")).to_contain_text("the label '1' is a code")
    expect(page.get_by_role("combobox", name="Class in")).to_have_attribute("placeholder", "automatic: label")
    choose(page, "Class in partly.xlsx", "ignore")
    choose(page, "Who in twosheets.xlsx (Replies)", "ignore")
    choose(page, "Story in twosheets.xlsx (Posts)", "title")
    expect(page.get_by_role("gridcell", name="Thanks").first).to_be_visible()
    load(page, "workbooks")
    corpus = loaded(page, team_desk, "workbooks")
    assert corpus.news.sort("id")["id", "author", "title", "label"].rows() == [
        ("1", "a", None, None),
        ("3", "c", None, None),
        ("p1", "a", "Dam has burst, flee now", None),
        ("p2", "c", "Library opens late", None),
    ]
    replies = corpus.interactions.filter(news_id="p1")["id", "user_id", "text"]
    assert replies.rows() == [("r1", None, "Source?")]


def test_a_desks_notes_do_not_become_labels_unasked(page):
    send(page, SHEETS / "verdictcol.xlsx")
    expect(page.get_by_role("combobox", name="Verdict in")).to_have_attribute(
        "placeholder", "automatic: not used"
    )
    expect(page.get_by_text("Not used in verdictcol.xlsx (Sheet1): Verdict.")).to_be_visible()
    for column in ("Verdict in", "Author in"):
        choose(page, column, "label")
    expect(page.locator(".mantine-Alert-root")).to_contain_text(
        "both 'Author' and 'Verdict' are chosen as label"
    )


def test_a_failed_load_keeps_the_file_and_the_choices(page, team_desk, tmp_path):
    (file := tmp_path / "odd.csv").write_text("A,B,C,label\nx1,03/04/2026 08:00,The dam has burst,fake\n")
    send(page, file)
    for column, use in {"A in": "id", "B in": "time", "C in": "text", "label in": "ignore"}.items():
        choose(page, column, use)
    load(page, "odd")
    page.get_by_role("link", name="Change the choices and load again").click()
    expect(page.locator(".mantine-Alert-root")).to_contain_text("odd.csv")
    expect(page.get_by_label("Data set")).to_have_value("odd")
    expect(page.get_by_role("combobox", name="label in")).to_have_value("ignore")
    choose(page, "Dates", "day first")
    press(page, "Load and score")
    (news,) = loaded(page, team_desk, "odd").news.to_dicts()
    assert (news["id"], f"{news['time']:%F}", news["label"]) == ("x1", "2026-04-03", None)


def test_row_numbers_of_another_week_overwrite_nothing(page, team_desk):
    send(page, SHEETS / "week1.csv")
    load(page, "weeks")
    first = set(loaded(page, team_desk, "weeks").news["text"])
    send(page, SHEETS / "week2.csv")
    page.get_by_label("Data set").fill("weeks")
    page.keyboard.press("Enter")
    expect(page.locator(".mantine-Alert-root")).to_contain_text("another post has this id")
    choose(page, "ID in", "ignore")
    press(page, "Load and score")
    texts = set(loaded(page, team_desk, "weeks").news["text"])
    assert (len(texts), texts > first) == (5, True)


def test_rejected_rows_can_be_downloaded(page, team_desk):
    send(page, CASES / "unusable-times.csv")
    load(page, "times")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the rejected rows").click()
    rows = [json.loads(line) for line in download.value.path().read_text("utf-8").splitlines()]
    assert [(row["file"], row["dataset"]) for row in rows] == [("unusable-times.csv", "times")] * 2
    loaded(page, team_desk, "times")


def test_an_admin_removes_a_data_set_by_typing_its_name(page, team_desk):
    store(team_desk, [post("a", text="The dam has burst")], dataset="mistake")
    page.reload()
    page.get_by_role("row", name="mistake").get_by_role("link", name="Remove").click()
    press(page, "Remove for good")
    expect(page.get_by_text("Nothing was removed")).to_be_visible()
    page.get_by_label("Type its name").fill("mistake")
    press(page, "Remove for good")
    expect(page.locator(".card", has_text="removal of mistake").first).to_contain_text("done")
    assert "mistake" not in [row["name"] for row in team_desk.datasets()]


def test_what_went_wrong_unwatched_is_shown_with_what_to_do(page, team_desk, monkeypatch):
    monkeypatch.setattr(team_desk.settings, "inbox_quiet_seconds", 0)
    (inbox_of(team_desk) / "dates.csv").write_bytes((CASES / "ambiguous-dates.csv").read_bytes())
    tick(team_desk)
    with team_desk.sql.transaction() as connection:
        queue.add(connection, runs.LOAD, run=500, member="ana", state=runs.INTERRUPTED)
    page.goto("/data?run=500")
    settled(page, "Data and jobs")
    expect(page.locator(".card", has_text="Refused in the inbox")).to_contain_text("dates.csv")
    expect(page.get_by_text("Send the posts again")).to_be_visible()
