"""Small steps in a browser."""

from playwright.sync_api import expect

PASSWORD = "a long enough password"

expect.set_options(timeout=90_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def settled(page, title):
    expect(page.locator("h1")).to_have_text(title)
    expect(page.locator(".mantine-Skeleton-root, [role=status]")).to_have_count(0)
    assert page.locator("#page .mantine-Alert-root").all_inner_texts() == []
    assert page.locator("#page script, #page b:text-is('dam'), #page a[href='x']").count() == 0


def tooltip(page, point):
    point.scroll_into_view_if_needed()
    point.hover(force=True)
    return page.locator(".hoverlayer .hovertext")


def sign_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
