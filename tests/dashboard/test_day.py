"""One server and one Chromium, for a desk's day."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from benchmarks.visiting import Visitor
from dashboard.browsing import PASSWORD, press, settled, tooltip
from rumorscope.services.investigate.detail import show
from rumorscope.services.review import ranked
from rumorscope_dashboards import cascade_cache
from support import wait_until

MARKUP = Path(__file__).parents[1] / "readers/cases/markup-in-text.csv"
POST = '=SUM(1,2) <b>dam</b> [burst](x) "now" {a} $b'
REPLY = "<script>document.title='x'</script> it's 100%"


def test_a_day_at_the_desk(new_page, link):
    page = new_page()
    page.goto(link)
    page.get_by_role("link", name="Data and jobs").click()
    with page.expect_file_chooser() as chooser:
        page.locator(".dropzone").click()
    chooser.value.set_files(MARKUP)
    expect(page.get_by_role("gridcell", name=POST)).to_be_visible()
    page.get_by_label("Data set").fill("today")
    page.keyboard.press("Enter")
    expect(page.get_by_text("for the data set today")).to_be_visible()
    press(page, "Load and score")
    expect(page.locator("#data-progress")).to_contain_text("3posts added6responses")

    page.get_by_role("link", name="Open in triage").click()
    expect(page.get_by_text("1–3 of 3 cascades")).to_be_visible()
    expect(page.get_by_text("市图书馆下周一起延长开放时间")).to_be_visible()
    page.get_by_label("Search").fill("<b>dam")
    expect(page.get_by_text("1–1 of 1 cascade")).to_be_visible()
    expect(page).to_have_url("/posts?dataset=today&search=%3Cb%3Edam")
    page.get_by_role("link", name=POST).click()
    settled(page, "Cascade")
    expect(page.locator(".post")).to_have_text(POST)
    expect(page.locator("#cascade-responses .item").first).to_contain_text("Not true, that photo")
    expect(page.locator("#cascade-responses")).to_contain_text(REPLY)

    points = page.locator("#tree .scatterlayer .point")
    expect(points).to_have_count(5)
    expect(tooltip(page, points.last)).to_have_text(POST)
    page.get_by_role("slider").press("Home")
    expect(points).to_have_count(1)
    page.locator(".mantine-Slider-track").click()
    expect(page.locator("#moment")).to_contain_text("2 of 4")
    press(page, "Replay")
    expect(points).to_have_count(5)

    # A colleague opens the same URL, and is the slower to decide.
    other = new_page()
    other.goto(page.url)
    other.get_by_label("Name").fill("ben")
    other.get_by_label("Password").fill(PASSWORD)
    press(other, "Sign in")
    expect(other.get_by_text("Nobody has worked on it yet.")).to_be_visible()
    page.locator("#assignee").click()
    page.get_by_role("option", name="ben").click()
    press(page, "Assign")
    expect(page.locator("#cascade-history")).to_contain_text("assigned it to ben")
    page.get_by_role("radio", name="fake").check()  # the file's own word for false
    page.get_by_label("Note").fill(REPLY)
    press(page, "Record decision")
    expect(page.locator("#cascade-history")).to_contain_text(f"decided fake{REPLY}")
    other.get_by_role("radio", name="unclear").check()
    press(other, "Record decision")
    expect(other.get_by_text("changed this case after you read it")).to_be_visible()
    expect(other.locator("#cascade-history")).to_contain_text("decided fake")
    expect(other.locator("#cascade-history")).not_to_contain_text("unclear")

    press(page, "Export case")
    with page.expect_download() as download:
        page.get_by_text("Case report").first.click()
    report = download.value.path().read_text("utf-8")
    assert ("&lt;b&gt;dam" in report, "<script" in report) == (True, False)

    page.locator("#cascade-responses").get_by_role("link", name="u2").first.click()
    settled(page, "Account")
    expect(page.get_by_role("gridcell", name=REPLY)).to_be_visible()

    page.get_by_role("link", name="Queries").click()
    page.get_by_label("Cypher").fill(
        "MATCH (i:Interaction) WHERE i.text CONTAINS 'script' RETURN i.text AS `<b>dam</b>`, i"
    )
    press(page, "Run")
    expect(page.get_by_role("gridcell", name=REPLY, exact=True)).to_be_visible()
    settled(page, "Queries")
    page.get_by_role("tab", name="Graph").click()
    expect(tooltip(page, page.locator(".scatterlayer .point"))).to_contain_text(REPLY)
    page.get_by_label("Cypher").fill("MATCH (n) DETACH DELETE n")
    press(page, "Run")
    expect(page.locator(".mantine-Alert-root")).to_contain_text("DE")
    page.get_by_role("link", name="most-viral").click()
    page.get_by_label("limit").fill("2")
    press(page, "Run")
    expect(page.get_by_text("2 rows")).to_be_visible()
    page.locator(".ag-cell a").first.click()
    expect(page.locator("h1")).to_have_text("Cascade")


def test_a_decision_leaves_the_list_and_brings_the_same_claim_to_the_top(new_page, link):
    hoax = "Tap water in Larkford has been poisoned and ten people have died"
    texts = {
        "first": hoax,
        "again": f"Share this: {hoax}",
        "news": "The ring road closes on Monday for repairs",
    }
    posts = [{"id": id, "time": "2026-03-02T09:00:00Z", "text": text} for id, text in texts.items()]
    visitor, page = Visitor(link), new_page()
    api = f"{visitor.origin}/api/v1"
    run = visitor.session.post(f"{api}/posts", json={"dataset": "water", "posts": posts}).json()
    wait_until(lambda: visitor.session.get(f"{api}/runs/{run['id']}").json()["state"] == "done")

    page.goto(link)
    page.goto("/cascade?dataset=water&id=first")
    expect(page.locator(".headline")).to_contain_text("Makes a checkable claim")
    words = ["false", "true", "mixed", "unverified", "not-checkable", "unclear"]
    expect(page.locator(".mantine-Radio-label")).to_have_text(words)
    page.get_by_role("radio", name="false").check()
    press(page, "Record decision")
    wait_until(lambda: visitor.session.get(f"{api}/verdicts?dataset=water&flag=repeat").json()["total"])

    page.goto("/posts?dataset=water")
    expect(page.get_by_text("1–2 of 2 cascades")).to_be_visible()
    expect(page.locator(".row").nth(1)).to_contain_text(
        "It repeats the claim of post first, which this desk found false."
    )
    page.goto("/posts?dataset=water&status=all")
    expect(page.get_by_text("1–3 of 3 cascades")).to_be_visible()


@pytest.mark.long
def test_the_other_pages_on_a_narrow_dark_screen(new_page, link):
    page = new_page()
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(link)
    page.get_by_label("Light or dark").click()
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
    for name, title, words in (
        ("Networks", "Accounts and networks", "Their closest meetings"),
        ("Models", "Models", "Calibration"),
    ):
        page.get_by_label("Menu").click()
        page.get_by_role("link", name=name).click()
        settled(page, title)
        expect(page.get_by_text(words, exact=True)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.get_by_role("combobox", name="Data set").click()
    page.get_by_role("option", name="known", exact=True).click()
    page.locator(".mantine-Pill-root", has_text="fusion").locator("button").click()
    press(page, "Compare")
    expect(page.get_by_text("Early detection", exact=True)).to_be_visible()
    page.goto("/posts?dataset=known&page=2")
    expect(page.get_by_text("26–40 of 40 cascades")).to_be_visible()
    page.get_by_label("Search").fill("n7")
    expect(page.get_by_text("1–1 of 1 cascade")).to_be_visible()
    page.goto("/patterns?dataset=known")
    expect(page.get_by_text("Transitions in “rumour”")).to_be_visible()
    page.goto("/api/swagger")
    expect(page.get_by_text("Record a decision")).to_be_visible()


def test_posts_sent_to_the_api_are_ranked(link):
    visitor = Visitor(link)
    api, posts = (
        f"{visitor.origin}/api/v1",
        [{"id": "1", "time": "2026-03-02T09:00:00Z", "text": "They are hiding it!"}],
    )
    sent = visitor.session.post(f"{api}/posts", json={"dataset": "sent", "posts": posts})
    bad = visitor.session.post(f"{api}/posts", json={"posts": [{"colour": "red"}]})
    assert (sent.status_code, sent.json()["state"]) == (202, "waiting")
    wait_until(lambda: visitor.session.get(f"{api}/runs/{bad.json()['id']}").json()["error"])
    run = visitor.session.get(f"{api}/runs/{sent.json()['id']}").json()
    assert (run["state"], run["result"]["news"]) == ("done", 1)
    (verdict,) = visitor.session.get(f"{api}/verdicts?dataset=sent").json()["cascades"]
    assert (verdict["risk"], verdict["stale"], verdict["priority"] > 0) == (None, False, True)


def test_the_pages_risks_are_those_of_the_command_line(team_desk):
    cascade = ranked.summary(team_desk, "n3", "known")
    assert cascade_cache.risk_history(team_desk, cascade) == show(team_desk, "n3", "known")["risk_over_time"]
    assert cascade_cache.risk_history(team_desk, cascade)[-1]["risk"] == pytest.approx(
        cascade["risk"], abs=1e-4
    )


def test_twenty_users_get_no_error_while_the_graph_is_being_written(team_desk, link):
    def browse(number):
        visitor = Visitor(link)
        return visitor.open("/") + visitor.open(
            f"/cascade?{urlencode({'dataset': 'known', 'id': f'n{number}'})}"
        )

    with ThreadPoolExecutor(20) as users:
        with team_desk.graph._locked(writing=True):
            browsing = [users.submit(browse, number) for number in range(20)]
            assert not any(call.is_waiting for call in Visitor(link).open("/"))
            assert (
                not Visitor(link)
                .call("cascade-post", {"address": {"search": "dataset=known&id=n30"}})
                .is_waiting
            )
            blocked = Visitor(link).open("/account?platform=known&id=u1")
        calls = [call for user in browsing for call in user.result()]
    assert any(call.is_waiting for call in blocked)
    assert len(calls) > 200
    assert [call.text for call in calls if call.has_failed] == []
