import sqlalchemy as sa
from playwright.sync_api import expect

from benchmarks.measuring import environment
from benchmarks.visiting import serving
from benchmarks.watches.stand_ins import Bluesky, reply
from chat import ChatStandIn
from dashboard.browsing import press, settled
from rumorscope.services.jobs import runs
from rumorscope.store.sql import changes, tables
from support import wait_until

HOAX = "The council is going to bulldoze the Aldham cemetery to build a shopping centre"
CHECK = {"claimReviewed": HOAX, "url": "https://checker.test/1", "reviewRating": {"alternateName": "False"}}
WATCHES = "/api/v1/watches"


def add(page, name, **fields):
    for label, value in {"Name": name, **fields}.items():
        page.get_by_label(label, exact=True).fill(value)
    press(page, "Add the watch")
    return page.locator(".watch", has=page.locator(f"b:text-is('{name}')"))


def test_a_known_hoax_arrives_rises_to_the_top_and_alerts_once(embedded, browser):
    with Bluesky() as bluesky, ChatStandIn() as chat:
        bluesky.pages["/feed"] = reply([CHECK])
        with serving(environment(embedded.home) | {"RUMORSCOPE_ALERT_URLS": chat.url}) as link:
            page, origin = (
                browser.new_page(viewport={"width": 1366, "height": 900}),
                link.partition("/sign-in")[0],
            )
            page.goto(link)
            page.goto(f"{origin}/watches?source=fact-checks")
            expect(add(page, "checks", Feed=f"{bluesky.url}/feed")).to_contain_text("1stored")
            watch = add(page, "aldham", Words="Aldham, <b>dam</b>", Server=bluesky.url)
            news = bluesky.post("ana", "Aldham's new library opens on Monday at nine, the council says")
            for number in range(30):
                bluesky.repost(f"reader{number}", news)
            expect(watch).to_contain_text("31stored")
            settled(page, "Watches")

            watch.get_by_role("link", name="Open in triage").click()
            rows = page.locator("#page a[href^='/cascade']")
            expect(rows.first).to_contain_text("library")
            page.mouse.move(0, 0)
            hoax = bluesky.post("ben", f"{HOAX}!! @everyone")
            expect(rows.first).to_contain_text("bulldoze")
            wait_until(lambda: chat.received)
            bluesky.repost("cy", hoax)
            seen = sa.select(tables.rankings.c.reach).filter_by(news_id=hoax, watched=True)
            wait_until(
                lambda: embedded.sql.values(seen) == [1] and not changes.is_pending(embedded.sql, "priority")
            )

            page.goto(f"{origin}/watches")
            watch.get_by_role("button", name="Pause").click()
            expect(watch).to_contain_text("paused")
            watch.get_by_role("link", name="Remove").click()
            press(page, "Remove the watch")
            expect(page.locator(".watch")).to_have_count(1)
            page.close()
    assert len(chat.received) == 1
    assert "bulldoze" in chat.received[0]["text"]


def test_only_an_admin_names_a_server_and_no_answer_holds_a_token(client_of, desk):
    """No process runs the watches here, so none is asked."""
    viewer, reviewer, admin = map(client_of, ("viewer", "reviewer", "admin"))
    plain = {"name": "plain", "source": "bluesky", "words": ["dam"]}
    named = {"name": "named", "source": "mastodon", "tags": ["dam"], "server": "a.test", "token": "sesame"}
    feed = {"name": "feed", "source": "fact-checks", "feed": "https://a.test/feed"}
    tries = [
        (viewer, plain),
        (reviewer, named),
        (reviewer, feed),
        (reviewer, plain),
        (admin, named),
        (admin, named),
    ]
    assert [client.post(WATCHES, json=body).status_code for client, body in tries] == [403] * 3 + [
        201,
        201,
        400,
    ]
    assert reviewer.patch(f"{WATCHES}/plain", json={"paused": True}).json["state"] == "paused"
    assert reviewer.patch(f"{WATCHES}/named", json={"paused": True}).status_code == 403

    desk.workspace.sql.execute(tables.watches.update().values(error='It said "no"', error_at=tables.now()))
    listed, metrics = viewer.get(WATCHES), viewer.get("/metrics").text
    assert [one["server"] for one in listed.json["watches"]] == ["https://a.test", None]
    assert 'rumorscope_watch_up{watch="named"} 0.0' in metrics
    assert r'rumorscope_watch_last_error_timestamp_seconds{error="It said \"no\"",watch="named"}' in metrics
    assert "sesame" not in listed.text + metrics
    assert [reviewer.delete(f"{WATCHES}/{name}").status_code for name in ("named", "plain", "plain")] == [
        403,
        200,
        404,
    ]


def test_a_pasted_address_is_fetched_by_a_run_that_keeps_off_loopback(client_of, desk):
    reviewer = client_of("reviewer")
    assert reviewer.post("/api/v1/fetch", json={"url": "dam"}).status_code == 400
    with Bluesky() as server:
        number = reviewer.post("/api/v1/fetch", json={"url": f"{server.url}/@ana/1"}).json["id"]
        assert "private or loopback" in wait_until(lambda: runs.find_run(desk.workspace, number)["error"])
    assert server.requests == []
