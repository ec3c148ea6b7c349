"""The report of a cascade or a story, as one self-contained HTML file with no scripts."""

from collections.abc import Callable, Mapping
from datetime import datetime
from heapq import nlargest
from typing import Any

import numpy as np

from rumorscope.exports.pseudonyms import Pseudonyms
from rumorscope.features.lifecycle import STAGES
from rumorscope.phrases import counted, decision_text, risk_text, span_text

BARS, CHART_HEIGHT, LISTED = 48, 120, 20


def as_report(cascade: dict[str, Any], case: dict[str, Any], names: Pseudonyms) -> bytes:
    """Render a cascade's report. `cascade` is what `show` returns, and `case` is its review."""
    filters = {"account": names.account, "text": names.text, "post": names.post}
    interactions = cascade["interactions"]
    worded = [row for row in interactions if row["text"] and row["stance"] != "repost"]
    return _render(
        "cascade.html",
        filters,
        cascade=cascade,
        case=case,
        evidence=_evidence(cascade, names),
        pseudonymous=names.key is not None,
        chart=_chart(interactions),
        denials=[row for row in interactions if row["stance"] == "deny"],
        farthest=nlargest(LISTED, worded, key=lambda row: row["reach"]),
        listed=LISTED,
    )


def as_story_report(
    story: dict[str, Any], names: Mapping[str, Pseudonyms], text: Callable[[str | None], str | None]
) -> bytes:
    """Render a story's report from what `show` returns.

    `names` has each data set's pseudonyms, and `text` applies them to the story's title and reasons.
    """
    is_pseudonymous = any(pseudonyms.key for pseudonyms in names.values())
    return _render("story.html", {"text": text}, story=story, names=names, pseudonymous=is_pseudonymous)


def _render(template: str, filters: dict[str, Any], **values: Any) -> bytes:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=_shown,
    )
    pages.filters |= filters | {
        "span": span_text,
        "risk": risk_text,
        "counted": counted,
        "decision": decision_text,
    }
    return pages.get_template(template).render(values).encode()


def _evidence(cascade: dict[str, Any], names: Pseudonyms) -> list[dict[str, Any]]:
    """Return the verdict's evidence, without cited words that are absent from the pseudonymised post.

    Such a word may be a name from a link or a mail address.
    """
    post = (names.text(f"{cascade['title']} {cascade['text']}") or "").lower()
    cited = cascade["verdict"]["evidence"] if cascade["verdict"] else []
    return [item for item in cited if item.get("word", "") in post]


def _chart(interactions: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Lay out bars of interactions over time, stacked by stage.

    The chart ends at the 90th percentile of age, since late responses would squeeze the rest into one bar.
    """
    if not interactions:
        return None
    ages, stages = (np.array([row[name] for row in interactions]) for name in ("age", "stage"))
    end = max(float(np.quantile(ages, 0.9, method="higher")), 60)
    kinds = (*STAGES, None)
    counts = np.array([np.histogram(ages[stages == stage], BARS, (0, end))[0] for stage in kinds])
    most = int(counts.sum(axis=0).max())
    heights = counts * CHART_HEIGHT / most
    tops = CHART_HEIGHT - heights.cumsum(axis=0)
    bars = [
        {"x": int(bar) * 10, "y": tops[kind, bar], "height": heights[kind, bar], "stage": kinds[kind]}
        for kind, bar in zip(*counts.nonzero(), strict=True)
    ]
    return {"bars": bars, "end": end, "step": end / BARS, "most": most, "later": int((ages > end).sum())}


def _shown(value: Any) -> Any:
    match value:
        case None:
            return "–"
        case float():
            return f"{value:.2f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
    return value
