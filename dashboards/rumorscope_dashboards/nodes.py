"""How the graph's nodes are named, and the pages that they lead to."""

from typing import NamedTuple

from rumorscope.phrases import counted
from rumorscope_dashboards import parts
from rumorscope_dashboards.parts import Row


class Shown(NamedTuple):
    kind: str
    title: str
    fact: str | None = None
    address: str | None = None  # of its page
    is_suspect: bool = False


def shown(node: Row) -> Shown:
    """A node has its `_label` and those of its properties that are not null."""
    key = node["key"]
    match node["_label"]:
        case "Story":
            fact = "found false" if node["found_false"] else counted(node.get("posts", 0), "post")
            title = node.get("title") or f"Story {key}"
            return Shown("story", title, fact, parts.story_address(node["number"]), node["found_false"])
        case "News":
            title, flag = node.get("title") or node.get("text") or parts.NO_TEXT, node.get("flag")
            address = parts.cascade_address(node["dataset"], node["id"])
            return Shown("post", title, flag, address, parts.FLAG_TONES.get(flag or "") == "warm")
        case "User":
            address = parts.account_address(node["platform"], node["id"])
            return Shown("account", node.get("name") or node["id"], node["platform"], address)
        case "Link":
            return Shown("link", key.partition("://")[2])
        case "Domain":
            return Shown("domain", key, "a shortener" * node["shortener"], parts.address("/domain", name=key))
        case "FactCheck":
            fact = ": ".join(filter(None, (node.get("publisher"), node.get("rating"))))
            return Shown("fact-check", node["claim"], fact, node.get("url"))
    address = parts.address("/networks", dataset=node["dataset"], account=node["first_account"])
    return Shown(
        "group", f"{counted(node['accounts'], 'account')} that act together", node["dataset"], address
    )
