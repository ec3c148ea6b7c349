import re
from pathlib import Path

from rumorscope.settings import Settings
from scripts.reference import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def test_the_command_reference_is_up_to_date():
    assert (ROOT / "docs/reference.md").read_text("utf-8") == f"{reference()}\n", "Run `make docs`"


def test_every_setting_is_documented():
    manual = (ROOT / "docs/commands.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if f"`RUMORSCOPE_{name.upper()}`" not in manual] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    links = [
        (page, (page.parent / (file or page.name)).resolve(), anchor)
        for page in PAGES
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8"))
    ]
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []
    assert set(PAGES[1:]) <= {target for page, target, _ in links if page == PAGES[0]}
