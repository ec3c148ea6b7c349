import re

from playwright.sync_api import expect

from chat import ChatStandIn
from dashboard.browsing import press, settled
from rumorscope.services.jobs import queue, runs
from rumorscope.services.review import cases


def test_a_list_refreshes_by_itself_but_not_under_the_pointer(new_page, link, team_desk):
    page = new_page()
    page.clock.install()
    page.goto(link)
    page.goto("/posts?dataset=known")
    settled(page, "Triage")
    rows = page.locator("#triage-ranked .row:not(.head)")
    rows.first.hover()
    before = rows.all_inner_texts()
    news_id = rows.first.locator("a.excerpt").get_attribute("href").rpartition("=")[2]
    version = cases.case_of(team_desk, "known", news_id)["version"]
    cases.assign(team_desk, "known", news_id, "ben", version, "ben")
    try:
        page.clock.fast_forward(6000)
        expect(page.locator("#triage-ranked-live")).to_have_attribute("data-behind", "")
        assert rows.all_inner_texts() == before
        page.locator("h1").hover()
        expect(rows.first).to_contain_text("assigned to ben")
        expect(page.locator("#triage-ranked-live[data-behind]")).to_have_count(0)
    finally:
        cases.assign(team_desk, "known", news_id, "ben", version + 1, None)


def test_a_pasted_address_is_fetched_only_when_asked_and_a_refusal_is_shown(new_page, link):
    page = new_page()
    page.goto(link)
    with ChatStandIn() as server:
        page.get_by_label("Search").fill(f"http://127.0.0.1:{server.server_port}/@someone/123456")
        expect(page.get_by_role("button", name="Fetch this thread")).to_be_visible()
        assert "fetch=" not in page.url
        page.get_by_label("Search").press("Enter")
        expect(page.locator("#stories-pasted")).to_contain_text(re.compile("failed.*private"))


def test_a_thread_opens_once_it_has_been_fetched(new_page, link, team_desk):
    address, fetched = "https://social.example/@someone/123456", {"dataset": "known", "id": "n1"}
    with team_desk.sql.transaction() as connection:
        stated = {"arguments": {"address": address}, "result": fetched, "state": runs.DONE}
        queue.add(connection, runs.FETCH, run=700, member="ben", **stated)
    page = new_page()
    page.goto(link)
    page.goto(f"/posts?search={address}&fetch=700")
    expect(page).to_have_url(re.compile(r"/cascade\?dataset=known&id=n1$"))


def test_the_alerts_page_says_that_a_test_has_nowhere_to_go(new_page, link):
    page = new_page()
    page.goto(link)
    page.get_by_role("link", name="Alerts", exact=True).click()
    settled(page, "Alerts")
    press(page, "Send a test")
    expect(page.get_by_text("Alerts have nowhere to go yet")).to_be_visible()
