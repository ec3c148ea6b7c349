"""How posts join stories, and the index that finds their neighbours."""

import json

import numpy as np
import pytest

from rumorscope.analysis.sketches import meaning_matrix
from rumorscope.services.admin.erasure import forget_cascades
from rumorscope.services.admin.rebuild import rebuild
from rumorscope.services.claims import joining, matching
from rumorscope.services.claims.fact_checks import import_fact_checks
from rumorscope.services.claims.known import known_claims
from rumorscope.services.claims.linking import link_claims
from rumorscope.services.claims.stories import curating
from rumorscope.services.ingest.loading import load_records
from rumorscope.services.workspace import cascades
from rumorscope.store import meanings
from rumorscope.store.sql import story_rows, tables
from support import post, records, store

HOAX = "Tap water in Larkford has been poisoned and ten people have died in hospital"
REWORDED = "Ten people dead after Larkford tap water was poisoned, share this!"
SPANISH = "El agua del grifo de Larkford ha sido envenenada y diez personas han muerto en el hospital"
DEBUNK = "No, tap water in Larkford has not been poisoned and nobody has died."
OTHER = "The ring road is closed after a lorry overturned, police say"
MONTH = 30 * 86_400


def arrive(workspace, encode=None, dataset="default", **texts):
    """A month after each other, so that time ties nothing."""
    before = len(workspace.sql.rows(tables.cascades.select()))
    posts = [post(id, at=MONTH * at, text=text) for at, (id, text) in enumerate(texts.items(), before)]
    store(workspace, posts, dataset=dataset)
    link_claims(workspace, encode)


def places(workspace):
    return {row["news_id"]: row["story"] for row in workspace.sql.rows(tables.story_posts.select())}


def stories(workspace):
    found = places(workspace)
    return sorted(" ".join(sorted(id for id in found if found[id] == one)) for one in set(found.values()))


def denials(workspace):
    return {row["news_id"] for row in workspace.sql.rows(tables.story_posts.select()) if row["denies"]}


def test_rewordings_translations_and_corrections_join_across_data_sets_and_last(in_process):
    arrive(in_process, hoax=HOAX, other=OTHER, reworded=REWORDED)
    arrive(in_process, dataset="later", spanish=SPANISH, debunk=DEBUNK, wow="Wow")
    store(in_process, [post("orphan", "absent", text=HOAX)])
    load_records(in_process, [records([post("invented", text=HOAX)], dataset="simulated")], synthetic=True)
    link_claims(in_process)
    assert stories(in_process) == ["debunk hoax reworded spanish", "invented", "other", "wow"]
    before = places(in_process)
    rebuild(in_process)
    assert (places(in_process), denials(in_process)) == (before, {"debunk"})


@pytest.mark.parametrize("first", [DEBUNK, f"FAKE: {HOAX}"])
def test_a_correction_that_comes_first_is_not_taken_for_the_claim(embedded, first):
    arrive(embedded, first=first)
    arrive(embedded, hoax=HOAX, copy=f"{HOAX}!")
    assert (stories(embedded), denials(embedded)) == (["copy first hoax"], {"first"})


def test_posts_in_a_language_that_the_encoder_hardly_knows_stay_apart(embedded):
    swahili = [
        "Bei ya mafuta imepanda tena nchini kuanzia wiki ijayo",
        "Timu ya taifa imeshinda mechi ya kirafiki jana usiku",
        "Mvua kubwa imesababisha mafuriko katika mitaa ya jiji",
        "Walimu wametangaza mgomo kuanzia Jumatatu asubuhi",
        "Rais amezindua hospitali mpya ya watoto mkoani",
    ]
    store(embedded, [post(str(at), at=at, text=text) for at, text in enumerate(swahili)])
    link_claims(embedded)
    assert stories(embedded) == list("01234")


def test_without_the_encoder_words_and_links_join_and_a_translation_follows_later(embedded):
    link, home = "https://example.org/water?utm_source=a", "https://example.org/"
    texts = {"hoax": f"{HOAX} {link} {home}", "reworded": REWORDED, "spanish": SPANISH}
    arrive(embedded, False, **texts, look="Look https://www.example.org/water", home=f"Wow {home}")
    assert stories(embedded) == ["hoax look reworded", "home", "spanish"]
    before = places(embedded)
    link_claims(embedded)
    assert places(embedded) == before | {"spanish": before["hoax"]}


def test_an_edited_post_leaves_its_story_unless_a_reviewer_put_it_there(embedded):
    arrive(embedded, hoax=HOAX, edited=HOAX, pinned=HOAX, other=OTHER)
    split = curating.move(embedded, places(embedded)["hoax"], [("default", "pinned")])
    store(embedded, [post(id, at=MONTH * at, text=OTHER) for at, id in enumerate(["edited", "pinned"], 1)])
    link_claims(embedded)
    assert (places(embedded)["pinned"], places(embedded)["edited"] != places(embedded)["hoax"]) == (
        split,
        True,
    )
    assert [row["merged_into"] for row in embedded.sql.rows(tables.stories.select())] == [None] * 3


def test_a_post_follows_a_merge_that_a_reviewer_makes_while_it_is_joining(embedded, monkeypatch):
    arrive(embedded, other=OTHER, hoax=HOAX)
    plan, before = joining.plan, places(embedded)

    def overtaken(*arguments):
        planned = plan(*arguments)
        curating.merge(embedded, before["hoax"], before["other"])
        return planned

    monkeypatch.setattr(joining, "plan", overtaken)
    arrive(embedded, copy=HOAX)
    assert set(places(embedded).values()) == {before["other"]}


def test_a_decided_statement_outlives_its_posts_until_the_decision_is_withdrawn(in_process):
    def decide(decision):
        with in_process.sql.exclusive() as connection:
            connection.execute(
                tables.story_reviews.insert().values(story=story, decision=decision, reviewer="a")
            )
            story_rows.restate(connection, [story])
        link_claims(in_process)

    def known():
        with in_process.sql.transaction() as connection:
            matches = known_claims(connection, "default", ["spanish", "debunk"])
        return {match.news_id: (match.story, match.stance, match.finding) for match in matches}

    arrive(in_process, hoax=REWORDED)
    curating.set_title(in_process, story := places(in_process)["hoax"], HOAX)
    decide("false")
    forget_cascades(in_process, ["hoax"])
    load_records(in_process, [records([post("invented", text=HOAX)], dataset="simulated")], synthetic=True)
    arrive(in_process, spanish=SPANISH, debunk=DEBUNK)
    assert known() == {"spanish": (story, "asserts", "false"), "debunk": (story, "denies", "false")}
    assert (stories(in_process), places(in_process)["spanish"]) == (["debunk spanish", "invented"], story)
    decide("unclear")
    assert known() == {}


@pytest.fixture
def small_files(monkeypatch):
    for name, value in {"FEWEST_RECENT": 2, "MOST_RECENT": 10, "IDS_A_FILE": 40}.items():
        monkeypatch.setattr(meanings, name, value)


def test_the_index_files_find_old_posts_and_keep_nothing_of_an_erased_one(embedded, small_files, monkeypatch):
    def files():
        return b"".join(file.read_bytes() for file in embedded.cache.glob("meanings/*/*"))

    def linked():
        return {(row["news_id"], row["other_id"]) for row in embedded.sql.rows(tables.claim_links.select())}

    vectors = np.random.default_rng(0).normal(size=(100, 384))
    monkeypatch.setattr(cascades, "encode", lambda _, texts: vectors[[int(text[:3]) % 100 for text in texts]])
    for numbers in (range(30), range(30, 100), [107, 155]):
        arrive(embedded, True, **{f"n{at}": f"{at:03} a{at} b{at}" for at in numbers})
    assert linked() == {("n7", "n107"), ("n107", "n7"), ("n55", "n155"), ("n155", "n55")}

    erased = embedded.sql.values(
        tables.claims.select().with_only_columns(tables.claims.c.meaning).order_by("id")
    )
    signs = [np.packbits(vector > 0).tobytes() for vector in meaning_matrix(erased[:100])]
    assert all(one in files() for one in signs[:90])
    gone = {3, *range(41, 79)}  # a few of one file, and most of another
    forget_cascades(embedded, [f"n{at}" for at in gone])
    assert {at for at in range(90) if signs[at] not in files()} == gone
    arrive(embedded, True, late="204 c d")
    assert ("late", "n4") in linked()


def test_a_new_fact_check_finds_every_old_copy_through_the_index(
    embedded, small_files, monkeypatch, tmp_path
):
    monkeypatch.setattr(matching, "FIRST_SEARCHED", 4)
    arrive(embedded, other=OTHER, **{f"n{at}": SPANISH for at in range(50)})
    (tmp_path / "check.json").write_text(json.dumps({"claimReviewed": HOAX, "url": "https://example.org/1"}))
    import_fact_checks(embedded, [tmp_path / "check.json"])
    matched = {row["news_id"] for row in embedded.sql.rows(tables.claim_matches.select())}
    assert matched == {f"n{at}" for at in range(50)}
