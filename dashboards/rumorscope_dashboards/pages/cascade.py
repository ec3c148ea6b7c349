"""The cascade page. Its ranking, verdict and review are read from SQL alone."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from rumorscope.phrases import post_details
from rumorscope.services.claims.same_claim import same_claim
from rumorscope.services.investigate import accounts
from rumorscope_dashboards import cascade_cache, parts
from rumorscope_dashboards.desk import desk
from rumorscope_dashboards.figures import cascade as figures
from rumorscope_dashboards.figures.style import PALETTES
from rumorscope_dashboards.pages import ranking, review, shared, spread, verdict
from rumorscope_dashboards.pages.opened import cascade_in, corpus_in, page
from rumorscope_dashboards.parts import Row
from rumorscope_dashboards.views import View

EXPORTS = {"Case report (HTML)": ("report", "html"), "Tree (GraphML)": ("cascade", "graphml")}
EXPORTS |= {"Tree (GEXF)": ("cascade", "gexf")}
MOST_CLAUSES = 40


@page.layout
def layout(view: View) -> Any:
    cascade = cascade_in(view)
    about = f"{cascade['id']} in {cascade['dataset']}" + ", which is synthetic" * cascade["synthetic"]
    export = parts.downloads("Export case", EXPORTS, dataset=cascade["dataset"], id=cascade["id"])
    opening = parts.card(None, post(meanwhile=html.Div(cascade["text"], className="post text")))
    return [
        parts.heading("Cascade", about, export),
        parts.columns(
            dmc.Stack([opening, ranking.card(cascade), verdict.card(cascade)]),
            review.card(cascade),
            kind="aside",
        ),
        spread.life(330),
        verdict.detectors(cascade),
        spread.tree_card(view),
        parts.columns(
            dmc.Stack(
                [
                    spread.replies_card(view),
                    parts.card("First spreaders", spread.first(), about="In the order in which they joined."),
                ]
            ),
            dmc.Stack(
                [
                    parts.card(
                        "Publisher and crowd", mood(300), about="The post's emotions, clause by clause."
                    ),
                    parts.card("The same claim elsewhere", elsewhere()),
                ]
            ),
        ),
    ]


@page.panel()
def post(view: View) -> Any:
    corpus = corpus_in(view)
    news, responses = corpus.news.row(0, named=True), corpus.interactions
    text = "\n".join(filter(None, (news["title"], news["text"])))
    absent = (
        "The post has not been loaded: it is known only from its replies."
        if news["placeholder"]
        else parts.NO_TEXT
    )
    names = accounts.names_of(desk.workspace, corpus.platform, [news["author"]])
    facts = parts.faint(
        news["author"] and html.Span(["by ", parts.account_link(corpus.platform, news["author"], names)]),
        parts.when(news["time"]),
        news["label"] and f"labelled {news['label']}",
        news["event"],
        parts.outside_link(news["address"], "open it on its platform"),
        news["url"] != news["address"] and parts.outside_link(news["url"], "source"),
    )
    details = [parts.faint(line) for line in post_details(news)]
    counts = {
        "response(s)": responses.height,
        "account(s)": responses["user_id"].drop_nulls().n_unique(),
        "level(s) deep": responses["depth"].max(),
    }
    return [html.Div(text or absent, className="post text"), facts, *details, parts.figures(counts)]


@page.panel()
def mood(view: View) -> Any:
    clauses, shares = cascade_cache.moods(desk.workspace, cascade_in(view))
    if not clauses:
        return parts.empty("The post has no words")
    colours = PALETTES["emotion"]
    sequence = [
        html.Span([words, html.Small(emotion)], className="clause", style={"--emotion": colours[emotion]})
        for words, emotion in clauses[:MOST_CLAUSES]
    ]
    more = len(clauses) > MOST_CLAUSES and f"The first {MOST_CLAUSES} of {len(clauses):,} clauses."
    gaps = [(crowd - own, emotion) for emotion, own, crowd in shares.rows() if crowd and emotion != "neutral"]
    gap, emotion = max(gaps, key=lambda pair: abs(pair[0]), default=(0, None))
    widest = f"The widest gap is in {emotion}: {gap * 100:+.0f} points for the crowd."
    return [
        html.Div(sequence, className="text"),
        parts.plot(figures.emotion_gap(shares)),
        parts.faint(widest if emotion else "No response has words of its own.", more),
    ]


@page.panel()
def elsewhere(view: View) -> Any:
    cascade = cascade_in(view)
    same = same_claim(desk.workspace, cascade["id"], cascade["dataset"])
    sections = {
        "Fact-checks": [
            parts.item(
                f"This post {match['stance']} the claim: {match['claim']}",
                match["rating"] and f"rated {match['rating']}",
                match["publisher"],
                parts.outside_link(match["url"], "read it"),
            )
            for match in same["fact_checks"]
        ],
        "Decided here": [
            parts.item(
                shared.excerpt(
                    match["dataset"],
                    match["news_id"],
                    f"This post {match['stance']} a claim decided {match['decision']}",
                ),
                match["reviewer"],
                match["note"],
            )
            for match in same["reviews"]
        ],
        "Posts, the earliest first": [_linked(match) for match in same["posts"]],
    }
    content = [part for title, items in sections.items() if items for part in (html.H3(title), *items)]
    return html.Div(content, className="scroll") if content else parts.empty("No other post makes this claim")


def _linked(other: Row) -> Any:
    label = other["label"] and f"labelled {other['label']}"
    link = shared.excerpt(other["dataset"], other["id"], other["text"])
    return parts.item(
        link, other["dataset"], parts.when(other["time"]), label, f"{other['similarity']:.0%} alike"
    )
