"""Stories in a browser and over HTTP."""

from playwright.sync_api import expect

from benchmarks.visiting import Visitor
from dashboard.browsing import press, settled
from rumorscope.services.pipeline.alerts import list_alerts, raise_alerts
from rumorscope.services.pipeline.ranking import rank
from rumorscope.services.review.ranked import summary
from support import post, store, wait_until

HOAX = "Eating mangoes with fizzy drinks has killed twelve tourists in Port Selby"
SPANISH = "Doce turistas han muerto en Port Selby por comer mangos con bebidas gaseosas"
DEBUNK = "No, mangoes with fizzy drinks have not killed any tourists in Port Selby. It is a hoax."
TITLE = "<b>dam</b> Mangoes and fizzy drinks killed tourists in Port Selby"


def test_a_story_is_decided_once_and_a_translation_inherits_it(new_page, link, team_desk):
    texts = {"m1": HOAX, "m2": f"Share this! {HOAX}", "m3": f"{HOAX}, doctors warn", "no": DEBUNK}
    rows = [post(id, at=60 * n, text=text) for n, (id, text) in enumerate(texts.items())]
    store(team_desk, [*rows, post("r", "m1", 30, text="How frightening")], dataset="mango")
    rank(team_desk, "mango")
    story, page = summary(team_desk, "m1", "mango")["story"], new_page()
    page.goto(link)
    page.goto("/?dataset=mango")
    expect(page.locator(".row").nth(1)).to_contain_text(f"story {story} · 3 posts · 1 correction")
    page.get_by_role("link", name=HOAX).click()
    expect(page.locator(".card", has_text="They contradict the claim")).to_contain_text(DEBUNK)
    page.get_by_role("checkbox", name="doctors warn").uncheck()
    page.get_by_label("The claim, in your words").fill(TITLE)
    press(page, "Record decision")
    expect(page.get_by_text("Choose a decision first.")).to_be_visible()
    page.get_by_role("radio", name="false").check()
    press(page, "Record decision")
    expect(page.get_by_text("The decision is recorded, with 2 posts.")).to_be_visible()
    expect(page.get_by_text("Decided: false")).to_be_visible()
    expect(page.locator("#story-title")).to_have_text(TITLE)

    visitor = Visitor(link)
    posts = [{"id": "es", "time": "2024-05-01T18:00:00Z", "text": SPANISH}]
    run = visitor.session.post(
        f"{visitor.origin}/api/v1/posts", json={"dataset": "mango-es", "posts": posts}
    ).json()
    wait_until(
        lambda: visitor.session.get(f"{visitor.origin}/api/v1/runs/{run['id']}").json()["state"] == "done"
    )
    for _ in range(2):
        raise_alerts(team_desk)
    assert [alert["kind"] for alert in list_alerts(team_desk) if alert["story"] == story] == ["repeat"]
    page.reload()
    expect(page.locator(".tickable", has_text=SPANISH)).to_contain_text("false (inherited)")
    settled(page, "Story")
    expect(page.locator("#story-jumps")).to_contain_text("in Spanish")

    page.get_by_label("Posts that belong elsewhere").first.click()
    page.get_by_role("option", name="doctors warn").click()
    page.keyboard.press("Escape")
    press(page, "Split off")
    expect(page.locator("#story-title")).to_have_text(texts["m3"])
    page.goto(f"/story?id={story}")
    press(page, "Confirm for ticked posts")
    expect(page.get_by_text("The decision is recorded, with 1 post.")).to_be_visible()
    assert [summary(team_desk, id)["decision"] for id in ("m1", "m3", "no", "es")] == [
        "false",
        None,
        None,
        "false",
    ]


def test_stories_over_http(client_of, desk):
    rank(desk.workspace)
    viewer, reviewer = client_of("viewer"), client_of("reviewer")
    listed = viewer.get("/api/v1/stories?sort=reach&status=open").json
    dam, road = (story["id"] for story in listed["stories"])
    story = viewer.get(f"/api/v1/stories/{dam}").json
    assert (listed["total"], story["version"], [one["id"] for one in story["asserting_posts"]]) == (
        2,
        0,
        ["a"],
    )

    decision = {"version": 0, "decision": "false", "posts": [story["first_post"]]}
    statuses = [
        client.post(f"/api/v1/stories/{dam}/decisions", json=decision).status_code
        for client in (viewer, reviewer, reviewer)
    ]
    assert statuses == [403, 200, 409]
    merged = reviewer.post(f"/api/v1/stories/{road}/merges", json={"into": dam}).json
    assert (merged["id"], merged["posts"], merged["undecided"]) == (dam, 2, 1)
    assert (
        reviewer.post(f"/api/v1/stories/{road}/title", json={"title": " The  dam "}).json["title"]
        == "The dam"
    )
    split = reviewer.post(
        f"/api/v1/stories/{dam}/moves", json={"posts": [{"dataset": "d", "id": "at://b/c"}]}
    ).json
    assert (split["title"], split["decision"]) == ("Roadworks begin", None)
    report = viewer.get(f"/api/v1/exports/report?format=html&story={dam}")
    assert f"story-{dam}-report.html" in report.headers["Content-Disposition"]
    for path, status in (("/0", 404), (f"/{10**30}", 404), ("?sort=luck", 400), ("?search=%00", 400)):
        assert viewer.get(f"/api/v1/stories{path}").status_code == status
