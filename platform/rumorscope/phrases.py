"""Counts, quotes, spans of time and risks, as the terminal, the pages and the reports write them."""

from collections.abc import Iterator, Mapping
from typing import Any

TEXT_CHANGED = "The post's text has changed since the desk decided on it."


def span_text(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s"


def risk_text(risk: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    return "<1%" if risk < 0.01 else ">99%" if risk > 0.99 else f"{risk:.0%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shortened(text: str, longest: int) -> str:
    return text[:longest] + "…" * (len(text) > longest)


def decision_text(post: Mapping[str, Any]) -> str | None:
    """The post's decision, or the one that it inherits from its story."""
    return f"{post['inherited_decision']} (inherited)" if post["inherited_decision"] else post["decision"]


def post_details(post: Mapping[str, Any]) -> Iterator[str]:
    """A line for each thing that the platform says about a root post, beside its words."""
    if post["address"]:
        yield f"Address: {post['address']}"
    yield from (f"Link: {link['url']}" for link in post["links"] or ())
    for one in post["media"] or ():
        yield f"{one['kind'].capitalize()}: {one['address'] or 'not exported'}" + (
            f" ({one['alt']})" if one["alt"] else ""
        )
    counts = {name: post[f"stated_{name}"] for name in ("reposts", "replies", "likes")}
    if stated := [f"{name} {count:,}" for name, count in counts.items() if count is not None]:
        seen = f" at {post['counted_at']:%Y-%m-%d %H:%M} UTC" if post["counted_at"] else ""
        yield f"The platform's counts{seen}: {', '.join(stated)}."
    if post["edited_at"]:
        yield f"It was edited at {post['edited_at']:%Y-%m-%d %H:%M} UTC."
    if post["deleted"]:
        yield "It has since been deleted on the platform."
