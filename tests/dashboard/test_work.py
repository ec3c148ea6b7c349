"""No work is lost, and no page misleads, in a browser."""

import csv
import io
import re
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

from dashboard.browsing import PASSWORD, press, settled, sign_in
from rumorscope.corpus import Records
from rumorscope.services.admin import access
from rumorscope.services.ingest.loading import load, load_records
from rumorscope.services.investigate.patterns import emotion_patterns
from rumorscope.services.pipeline import coordination
from rumorscope.services.pipeline.ranking import rank
from rumorscope.services.review import cases
from rumorscope.store.sql import tables
from support import post, store

CASES = Path(__file__).with_name("cases")
DAY = 86_400
NOTE = "See twitter.com/larkford_gov and write to press@larkford.example"


@pytest.fixture(scope="module")
def work(team_desk):
    """Thirty posts by one account, a day apart. The later, the more reposts."""
    rows = [
        post(f"w{n}", at=n * DAY, text=f"Bus {n} is {'late' if n % 2 else 'full'}", user_id="77")
        for n in range(30)
    ]
    rows += [
        post(f"w{n}-{m}", f"w{n}", n * DAY + m + 1, user_id=f"f{m}") for n in range(30) for m in range(n)
    ]
    names = pl.DataFrame({"id": ["77", "f0"], "name": ["Larkford Buses", "Первый"]})
    load_records(team_desk, [Records(pl.DataFrame(rows), names, dataset="work").checked()])
    rank(team_desk, "work")
    access.set_member(team_desk, "cleo", "reviewer", PASSWORD)
    return team_desk


@pytest.fixture
def page(new_page, link, work):
    page = new_page(tolerating="401|ERR_FAILED")
    page.goto(link)
    return page


def choose(page, field, option):
    page.get_by_role("combobox", name=field, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def listed(page):
    return [
        link.split("id=")[1]
        for link in page.locator("#triage-ranked a.excerpt").evaluate_all("all => all.map(one => one.href)")
    ]


def test_a_colleagues_decision_is_never_overridden_unseen(page, work):
    page.goto("/cascade?dataset=work&id=w0")
    settled(page, "Cascade")
    cases.assign(work, "work", "w0", "cleo", 0, "cleo")
    cases.decide(work, "work", "w0", "cleo", 1, "true")
    press(page, "Record decision")
    expect(page.get_by_text("Choose a decision first.")).to_be_visible()
    page.get_by_label("Note").fill("Asked the council")
    press(page, "Add note")
    expect(page.locator("#cascade-history")).to_contain_text("Asked the council")
    expect(page.locator("#assignee")).to_have_value("cleo")
    expect(page.get_by_text("Choose a decision first.")).to_have_count(0)

    page.get_by_role("radio", name="false").check()
    press(page, "Record decision")
    expect(page.get_by_text("cleo changed this case after you read it")).to_be_visible()
    assert cases.case_of(work, "work", "w0")["decision"] == "true"
    press(page, "Record decision")
    expect(page.locator(".headline")).to_have_text("Decided: false")
    page.reload()
    expect(page.get_by_role("radio", name="false")).to_be_checked()
    expect(page.get_by_label("Note")).to_have_value("")


def test_a_note_outlasts_a_link_a_lost_connection_and_an_ended_session(new_page, work):
    page = new_page(tolerating="401|ERR_FAILED")
    page.goto("/cascade?dataset=work&id=w1")
    sign_in(page, "cleo")
    settled(page, "Cascade")
    page.get_by_label("Note").fill(NOTE)
    page.get_by_role("link", name="Larkford Buses").click()
    settled(page, "Account")
    page.go_back()
    expect(page.get_by_label("Note")).to_have_value(NOTE)
    settled(page, "Cascade")

    page.route(re.compile("_dash-update-component"), lambda route: route.abort())
    page.get_by_role("radio", name="mixed").check()
    press(page, "Record decision")
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    expect(page.get_by_role("button", name="Record decision")).to_be_enabled()
    page.unroute(re.compile("_dash-update-component"))

    work.sql.execute(tables.credentials.delete().filter_by(member="cleo", kind=access.SESSION))
    press(page, "Add note")
    sign_in(page, "cleo")
    expect(page.get_by_label("Note")).to_have_value(NOTE)
    press(page, "Add note")
    expect(page.locator("#cascade-history")).to_contain_text(NOTE)
    page.reload()
    settled(page, "Cascade")
    expect(page.get_by_label("Note")).to_have_value("")

    press(page, "Export case")
    expect(page.get_by_text("notes are kept as they were written")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_text("Case report").first.click()
    report = download.value.path().read_text("utf-8")
    assert (download.value.suggested_filename, NOTE in report) == ("case-work-w1.html", True)
    assert report.index("The desk's decision") < report.index("Why check it") < report.index("Spread")


def test_an_export_is_what_the_screen_shows(page, work):
    cases.assign(work, "work", "w7", "ben", 0, "ben")
    page.goto("/posts?dataset=work&status=all&from=2024-05-16&to=2024-05-24")
    page.get_by_label("Search").fill("LATE")
    choose(page, "Order", "Newest first")
    expect(page.get_by_text("1–5 of 5 cascades")).to_be_visible()
    expect(page.locator("#triage-ranked a.excerpt").first).to_have_text("Bus 11 is late")
    expect(page.locator(".slot[data-dash-is-loading=true]")).to_have_count(0)
    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_text("This list, as CSV").first.click()
    rows = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [row["id"] for row in rows] == listed(page) == ["w11", "w9", "w7", "w5", "w3"]
    assert (rows[2]["assignee"], rows[2]["posted_at"][:10], rows[2]["last_hour"]) == (
        "ben",
        "2024-05-20",
        "0",
    )

    choose(page, "Any assignee", "ben")
    expect(page.get_by_text("1–1 of 1 cascade")).to_be_visible()


def test_a_bad_address_gives_the_nearest_list_and_rows_that_grew_are_marked(page, work):
    page.goto("/posts?dataset=work&status=all&page=99&sort=luck&from=someday")
    expect(page.get_by_text("26–30 of 30 cascades")).to_be_visible()
    expect(page.get_by_text("unknown sort, “luck”")).to_be_visible()
    settled(page, "Triage")

    work.sql.execute(
        tables.visits.update().values(since=tables.now(), seen_at=tables.now() + timedelta(minutes=5))
    )
    store(work, [post("more", "w4", 5 * DAY)], dataset="work")
    rank(work, "work")
    page.goto("/posts?dataset=work&status=changed")
    expect(page.locator(".row", has_text="grew")).to_have_text([re.compile("Bus 4 is full")])


def test_triage_is_worked_by_keyboard_alone(page, work):
    page.goto("/posts?dataset=work&sort=newest")
    settled(page, "Triage")
    for key in ("j", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".post")).to_have_text("Bus 28 is full")
    settled(page, "Cascade")
    page.keyboard.press("2")
    page.keyboard.press("n")
    page.keyboard.type("just so")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#cascade-history")).to_contain_text("decided truejust so")
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    expect(page.locator(".post")).to_have_text("Bus 27 is late")
    page.keyboard.press("u")
    settled(page, "Triage")
    assert listed(page)[:2] == ["w29", "w27"]


def test_an_account_is_found_and_shown_by_name_with_its_newest_posts_first(page):
    page.goto("/networks?dataset=work")
    page.get_by_label("Account id or name").fill("larkford buses")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/account?platform=work&id=77")
    expect(page.locator("#account-posts a.excerpt").first).to_have_text("Bus 29 is late")
    page.get_by_role("button", name="2", exact=True).click()
    expect(page.get_by_text("26–30 of 30")).to_be_visible()
    page.get_by_role("link", name="Bus 1 is late").click()
    expect(page.locator("#cascade-first tbody td")).to_have_text(["1 s", "Первый", "repost", "0"])
    expect(page.locator("#cascade-post .figures")).to_have_text("1response1account1level deep")


def test_the_console_takes_parameters_and_shows_nodes_in_words(page):
    page.goto("/queries")
    page.get_by_label("Cypher").fill("MATCH (n:News) RETRUN n")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".mantine-Alert-root")).to_contain_text("misspelling of RETURN")
    page.get_by_label("Cypher").fill(
        "MATCH (u:User)-[:POSTED]->(n:News {id: $id}) RETURN u, n, n.dataset AS dataset, u.id AS id"
    )
    press(page, "Run")
    page.get_by_role("textbox", name="id").fill("w3")
    page.keyboard.press("Enter")
    cells = page.get_by_role("gridcell")
    expect(cells).to_have_text(["User 77: Larkford Buses", "News w3: Bus 3 is late", "work", "77"])
    links = cells.locator("a").evaluate_all("all => all.map(one => one.getAttribute('href'))")
    assert links == ["/account?platform=work&id=77", "/cascade?dataset=work&id=w3"]
    page.get_by_role("textbox", name="id").fill("w5")
    expect(cells.first).to_be_hidden()


def test_a_groups_evidence_has_its_words_and_its_link_stays_with_its_accounts(page, work):
    load(work, [CASES / "copied-words.csv"], dataset="copied")
    coordination.search(work, "copied", 90)
    (group, *_) = coordination.coordinated_groups(work, "copied")
    meeting, *_ = coordination.meetings(work, "copied", group["pairs"])
    texts = pl.read_csv(CASES / "copied-words.csv").rows_by_key("id", named=True, unique=True)
    assert meeting["shared"] in texts[meeting["id"]]["text"]

    page.goto(f"/networks?dataset=copied&account={group['accounts'][-1]}")
    expect(page.get_by_label("Window")).to_have_value("90 s")
    expect(page.get_by_role("gridcell", name=meeting["shared"]).first).to_be_visible()
    for end in ("news_id", "other_news_id"):
        expect(page.get_by_role("link", name=meeting[end], exact=True).first).to_be_visible()
    page.goto("/networks?dataset=copied&account=newsdesk")
    expect(page.get_by_text("has newsdesk in no group")).to_be_visible()


def test_patterns_shows_every_label_and_the_shares_of_the_command_line(page, work):
    load(work, [CASES / "eight-labels.csv"], dataset="eight")
    found = emotion_patterns(work, "eight")[0]
    page.goto("/patterns?dataset=eight")
    expect(page.get_by_text("Transitions in “")).to_have_count(8)
    step = max(found["transitions"], key=lambda one: one["count"]["true"])
    card = page.locator(".card", has_text="Transitions in “true”")
    expect(card).to_contain_text(f"{step['share']['true']:.1%}({step['count']['true']})")


def test_a_model_is_trained_from_the_page_and_gets_its_full_card(page):
    page.goto("/models?dataset=known")
    choose(page, "Detector", "tfidf")
    press(page, "Train")
    page.get_by_role("link", name=re.compile("tfidf-known")).click()
    for title in ("Calibration", "Leak audit: what a shortcut alone would score"):
        expect(page.locator("#models-card").get_by_text(title, exact=True)).to_be_visible()
    expect(page.locator("#models-card .shapelayer path").last).to_have_css("stroke", "rgb(138, 143, 152)")


@pytest.mark.long
def test_no_page_shows_a_command_or_a_path(page, work):
    unknown = ("/story?id=0", "/cascade?id=absent", "/cascade?dataset=x&id=y", "/models?model=x")
    for address in ("/", "/networks", "/queries", "/patterns?dataset=ring", "/data", *unknown):
        page.goto(address)
        expect(page.locator("#page .mantine-Stack-root").first).to_be_attached()
        expect(page.locator(".mantine-Skeleton-root, [role=status]")).to_have_count(0)
        shown = page.locator("#page").inner_text()
        assert re.findall(rf"\s--[a-z]+|rumorscope [a-z]+|{work.home}", shown) == [], address
