"""Posts' links to each other, and their matches to fact-checks and decisions, as all of those change."""

import json

import numpy as np
import pytest
import sqlalchemy as sa

from rumorscope.features.extractors import Extractors
from rumorscope.services.admin.erasure import forget_cascades
from rumorscope.services.claims.catalogues import known_claims_for
from rumorscope.services.claims.fact_checks import import_fact_checks
from rumorscope.services.claims.known import known_claims
from rumorscope.services.claims.linking import link_claims
from rumorscope.services.ingest.loading import load_records
from rumorscope.services.workspace import cascades
from rumorscope.store.sql import changes, tables
from support import add_review, corpus_of, post, records, store

HOAX = "The council is going to bulldoze the Aldham cemetery to build a shopping centre"
POSTS = {
    "copy": f"{HOAX}!!",
    "spanish": "El ayuntamiento va a arrasar el cementerio de Aldham para construir un centro comercial",
    "debunk": "No, the council is not going to bulldoze Aldham cemetery for a shopping centre.",
    "other": "The library will stay open until nine on Thursdays",
}
STANCES = {"copy": "asserts", "spanish": "asserts", "debunk": "denies"}


@pytest.fixture
def check(tmp_path):
    def write(rating="False"):
        review = {"claimReviewed": HOAX, "name": "Aldham cemetery is staying", "url": "https://example.org/1"}
        (tmp_path / "check.json").write_text(json.dumps(review | {"reviewRating": {"alternateName": rating}}))
        return tmp_path / "check.json"

    return write


def store_texts(workspace, texts, **names):
    store(workspace, [post(id, at=at, text=text) for at, (id, text) in enumerate(texts.items())], **names)


def matched(workspace, dataset="default"):
    with workspace.sql.transaction() as connection:
        known = known_claims(connection, dataset, ["first", *POSTS])
    return {match.news_id: (match.stance, match.finding) for match in known}


def found(finding):
    return {id: (stance, finding) for id, stance in STANCES.items()}


def to_rank(workspace):
    with changes.taking(workspace.sql, "priority") as listed:
        return set().union(*listed.values())


def links(workspace):
    return {(row["news_id"], row["other_id"]) for row in workspace.sql.rows(tables.claim_links.select())}


def test_old_posts_follow_a_new_fact_check_and_its_rating(in_process, check):
    store_texts(in_process, POSTS)
    link_claims(in_process)
    for rating, finding in (("No es cierto", "false"), ("Engañoso", "mixed"), ("Unproven", None)):
        to_rank(in_process)
        import_fact_checks(in_process, [check(rating)])
        assert (matched(in_process), to_rank(in_process)) == (found(finding), STANCES.keys())
    import_fact_checks(in_process, [check("Unproven")])
    assert to_rank(in_process) == set()


def test_old_posts_follow_a_decision_until_it_is_withdrawn_or_erased(in_process):
    store_texts(in_process, {"first": HOAX} | POSTS)
    link_claims(in_process)
    for decision, expected in (
        ("fake", found("false")),
        ("true", found("true")),
        ("unclear", {}),
        ("false", found("false")),
    ):
        add_review(in_process, "first", decision, "desk")
        to_rank(in_process)
        link_claims(in_process)
        assert (matched(in_process), to_rank(in_process)) == (expected, STANCES.keys())
    forget_cascades(in_process, ["first"])
    assert in_process.sql.rows(tables.claim_matches.select()) == []
    assert "first" not in str(links(in_process))


def test_labels_and_decisions_on_synthetic_posts_are_no_known_claims(embedded):
    store(embedded, [post("labelled", text=HOAX, label="false")], dataset="research")
    simulated = records([post("first", text=HOAX), post("again", text=HOAX)], dataset="simulated")
    load_records(embedded, [simulated], synthetic=True)
    store_texts(embedded, POSTS)
    add_review(embedded, "first", "false", "desk")
    link_claims(embedded)
    assert [row["news_id"] for row in embedded.sql.rows(tables.claim_matches.select())] == ["again"]


def test_without_the_encoder_only_a_copy_has_a_stance_until_the_next_run(embedded, check):
    store_texts(embedded, POSTS)
    import_fact_checks(embedded, [check()], encode=False)
    assert matched(embedded) == {"copy": ("asserts", "false"), "debunk": ("mentions", "false")}
    assert embedded.sql.rows(tables.embeddings.select()) == []
    link_claims(embedded)
    assert matched(embedded) == found("false")
    import_fact_checks(embedded, [check("True")], encode=False)
    assert matched(embedded) == found("true")


def test_posts_that_are_not_stored_match_and_leave_nothing(embedded, check):
    import_fact_checks(embedded, [check()])
    news = corpus_of([post(id, text=text) for id, text in POSTS.items()]).news
    known = known_claims_for(embedded, news, Extractors())
    assert {match.news_id: (match.stance, match.finding) for match in known} == found("false")
    assert len(embedded.sql.rows(tables.embeddings.select())) == 2  # the claim's and the headline's


def test_the_commands_say_what_each_post_does_with_the_claim(embedded, cli, check):
    store_texts(embedded, POSTS)
    matches = cli("fact-checks", check(), "--json").json["matches"]
    assert {row["id"]: (row["stance"], row["finding"]) for row in matches} == found("false")
    (shown,) = cli("claims", "debunk", "--json").json["fact_checks"]
    assert (shown["stance"], shown["headline"]) == ("denies", "Aldham cemetery is staying")
    assert "denies" in cli("fact-checks").out


def test_near_duplicates_are_linked_and_texts_that_claim_nothing_are_not(embedded):
    texts = [
        "The river dam has burst, leave town now!",
        "BREAKING: river dam burst. Leave town @mayor",
        "市图书馆下周一起延长开放时间",
        "【消息】市图书馆下周延长开放时间！",
        "The library has a new roof",
        *["", "Wow", "@one @two @three @four"] * 2,
    ]
    store_texts(embedded, {str(number): text for number, text in enumerate(texts)})
    link_claims(embedded)
    assert links(embedded) == {("0", "1"), ("1", "0"), ("2", "3"), ("3", "2")}


def test_each_of_many_copies_has_five_links_and_one_is_to_the_first(embedded):
    for start in (0, 150):
        store(
            embedded,
            [post(f"n{at}", at=at, text="The river dam has burst") for at in range(start, start + 150)],
        )
        link_claims(embedded)
    assert (len(links(embedded)), sum(other == "n0" for _, other in links(embedded))) == (1500, 299)


def test_nearly_every_close_vector_is_found_and_no_far_one(embedded, monkeypatch):
    dice = np.random.default_rng(0)
    vectors = np.tile(dice.normal(size=(500, 384)), (2, 1)) + dice.normal(size=(1000, 384)) / 3
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    monkeypatch.setattr(
        cascades, "encode", lambda _, texts: vectors[[int(text.split()[0]) for text in texts]]
    )
    store_texts(embedded, {str(number): f"{number} a{number} b{number}" for number in range(1000)})
    link_claims(embedded, encode=True)
    assert {abs(int(one) - int(other)) for one, other in links(embedded)} == {500}
    assert len(links(embedded)) > 970


def test_an_idle_run_is_one_query_and_an_erased_post_leaves_no_key(embedded):
    store_texts(embedded, {"first": HOAX})
    link_claims(embedded, encode=True)
    queries = []
    sa.event.listen(embedded.sql.engine, "before_execute", lambda _, query, *rest: queries.append(query))
    assert (link_claims(embedded), len(queries)) == ({"linked": 0}, 1)
    forget_cascades(embedded, ["first"])
    assert embedded.sql.rows(tables.claim_keys.select()) == []
