"""How posts' emotions, and their order, differ between labels."""

from threading import Condition
from typing import Any

import dash_mantine_components as dmc
from cachetools import LRUCache, cached

from rumorscope.phrases import counted
from rumorscope.services import Workspace
from rumorscope.services.investigate.patterns import emotion_patterns
from rumorscope.services.review.triage import content_version
from rumorscope_dashboards import parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.figures import patterns as figures
from rumorscope_dashboards.grids import grid
from rumorscope_dashboards.page import Page
from rumorscope_dashboards.pages import shared
from rumorscope_dashboards.views import View, needed

MOST_LABELS, MOST_ROWS = 24, 200
CORRECTED = "q is the p-value, corrected for the many tests. Copies of a claim count once in it."

page = Page("patterns", "/patterns", "Patterns")


@page.layout
def layout(view: View) -> Any:
    if not desk.workspace.datasets():
        return [parts.heading("Emotion patterns"), shared.no_data()]
    about = "The emotions of the posts' clauses, and their order, by label."
    return [parts.heading("Emotion patterns", about, shared.dataset_choice(page, view)), findings(500)]


@page.panel("dataset")
def findings(view: View) -> Any:
    dataset = needed(view, "dataset")
    found = _patterns(desk.workspace, dataset, content_version(desk.workspace, dataset))
    labels = sorted(found["posts"], key=found["posts"].get, reverse=True)[:MOST_LABELS]
    steps = {label: sum(finding["count"][label] for finding in found["transitions"]) for label in labels}
    transitions = [
        parts.card(
            f"Transitions in “{label}”",
            parts.plot(figures.transitions(found["transitions"], label)),
            about=f"Shares of the {counted(steps[label], 'step')} from one clause to the next, "
            f"in {counted(found['posts'][label], 'post')}.",
        )
        for label in labels
    ]
    rules = [
        {"emotions": " + ".join(rule["emotions"])}
        | {name: rule[name] for name in ("label", "support", "confidence", "lift", "q")}
        for rule in found["rules"][:MOST_ROWS]
    ]
    sequences = [
        {"emotions": " → ".join(finding["emotions"])}
        | {f"share in {label}": finding["share"][label] for label in labels}
        | {"q": finding["q"]}
        for finding in found["patterns"][:MOST_ROWS]
    ]
    left_out = f"Only the {MOST_LABELS} commonest of {len(found['posts']):,} labels are shown."
    return dmc.Stack(
        [
            parts.problem(left_out) if len(found["posts"]) > MOST_LABELS else None,
            parts.card("Emotions by label", parts.plot(figures.frequencies(found["frequencies"], labels))),
            parts.columns(*transitions),
            parts.card("Rules", _listed(rules), about=f"Sets of emotions that point to a label. {CORRECTED}"),
            parts.card(
                "Sequences", _listed(sequences), about="In posts with three or more different emotions."
            ),
        ]
    )


def _listed(rows: list[dict[str, Any]]) -> Any:
    return grid(rows) if rows else parts.empty("None is common and clear enough")


@cached(LRUCache(16), condition=Condition())
def _patterns(workspace: Workspace, dataset: str, version: object) -> dict[str, Any]:
    return emotion_patterns(workspace, dataset)[0]
