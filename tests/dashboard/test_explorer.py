"""The explorer and a domain's page, in a browser."""

import pytest
from playwright.sync_api import expect

from dashboard.browsing import press, settled
from rumorscope.services.pipeline.features import update_features
from rumorscope.services.pipeline.graph_sync import mirror
from rumorscope.services.pipeline.ranking import rank
from support import post, store

CLAIM = "The <b>dam</b> ferry sank with all hands https://news.ferry.example/sank?utm_source=x"


@pytest.fixture(scope="module")
def ferry(team_desk):
    reposts = [post(f"ferry{n}", "ferry", n + 1, user_id=f"rider{n}") for n in range(9)]
    store(team_desk, [post("ferry", text=CLAIM, user_id="skipper"), *reposts], dataset="ferry")
    update_features(team_desk, "ferry")
    rank(team_desk, "ferry")
    mirror(team_desk)


def test_a_phone_goes_from_a_domain_to_a_story_by_keyboard(ferry, new_page, link):
    page = new_page()
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(link)
    page.goto("/domain?name=NEWS.ferry.example")
    settled(page, "Domain")
    expect(page.locator(".figures")).to_contain_text("1story carried")
    page.get_by_role("link", name="https://news.ferry.example/sank", exact=True).click()
    nodes, thread = page.locator(".node:not(.more)"), page.locator(".node.post button")
    expect(nodes).to_have_count(3)

    thread.press("Enter")
    expect(page.locator(".node.account")).to_have_count(1 + 6)
    expect(thread).to_be_focused()
    page.get_by_role("button", name="Show more").press("Space")
    expect(page.locator(".node.account")).to_have_count(1 + 9)
    expect(page.locator(".node.account button", has_text="rider6")).to_be_focused()
    settled(page, "Explore")
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.wait_for_function("() => new URL(location).searchParams.get('open')?.includes('-')")
    page.locator(".node.story a").click()
    page.wait_for_url("**/story?id=*")
    story = page.url.partition("id=")[2]
    page.go_back()
    expect(nodes).to_have_count(3 + 1 + 10)
    thread.click()
    expect(nodes).to_have_count(3)

    page.get_by_label("Start from").fill(story)
    press(page, "Start")
    expect(nodes.first).to_contain_text("story · 1 post")
    page.goto("/explore?account=ferry:nobody")
    expect(page.locator("#page .mantine-Alert-root")).to_have_text("The graph has no account ferry:nobody")
