"""Claims, fact-checks and coordination as stored things: kept up to date, backed up and erased."""

import json

import pytest

from rumorscope.errors import InputError
from rumorscope.readers.claimreview import read_fact_checks
from rumorscope.services.admin.backups import backup, restore
from rumorscope.services.admin.erasure import forget_accounts, forget_cascades, forget_dataset
from rumorscope.services.admin.rebuild import rebuild
from rumorscope.services.claims.fact_checks import checked_posts, import_fact_checks
from rumorscope.services.claims.linking import link_claims
from rumorscope.services.claims.same_claim import same_claim
from rumorscope.services.export import export
from rumorscope.services.investigate.queries import find_query, save_query
from rumorscope.services.pipeline import coordination
from rumorscope.services.pipeline.features import enrich
from rumorscope.services.pipeline.ranking import rank
from rumorscope.services.pipeline.schedule import run_once
from rumorscope.store.sql import tables
from support import add_review, assert_same, crowd, post, ring, separate_workspace, state, store

DAM = "The river dam has burst above the town"
CHECK = {
    "@type": "ClaimReview",
    "claimReviewed": "A dam on the river burst above town",
    "reviewRating": {"alternateName": "False"},
    "author": [{"@type": "Organization", "name": {"@value": "Desk", "@language": "en"}}],
    "url": "https://example.org/dam",
    "datePublished": "2024-05-14",
}


@pytest.fixture
def checks(tmp_path):
    def write(document=CHECK):
        (tmp_path / "checks.json").write_text(json.dumps(document))
        return tmp_path / "checks.json"

    return write


def links(workspace):
    """The graph's, which must be those in SQL."""
    rows = workspace.sql.rows(
        tables.claim_links.select().where(tables.claim_links.c.other_dataset != tables.FACT_CHECKS)
    )
    found = state(workspace).get("same_claim")
    edges = [] if found is None else found.rows()
    assert edges == sorted(
        ("{dataset}:{news_id}".format(**row), "{other_dataset}:{other_id}".format(**row)) for row in rows
    )
    return {tuple(sorted(key.split(":")[1] for key in edge)) for edge in edges}


def test_links_follow_what_is_loaded_grown_and_restated(in_process, cli):
    workspace = in_process
    store(
        workspace, [post("first", text=DAM), post("other", text="Library hours are longer")], dataset="past"
    )
    add_review(workspace, "first", "real", "desk")
    add_review(workspace, "first", "fake", "desk", "The photo is old")
    assert [link_claims(workspace)["linked"] for _ in range(2)] == [2, 0]

    store(workspace, [post("copy", at=60, text=f"Wow! {DAM}")], dataset="live")
    assert (link_claims(workspace), links(workspace)) == ({"linked": 1}, {("copy", "first")})
    same = cli("show", "copy", "--json").json["same_claim"]
    assert [(row["news_id"], row["decision"], row["direct"]) for row in same["reviews"]] == [
        ("first", "fake", True)
    ]
    assert "The photo is old" in cli("show", "copy").out

    store(workspace, [post("answer", "copy", 90)], dataset="live")
    assert (link_claims(workspace), links(workspace)) == ({"linked": 0}, {("copy", "first")})
    store(workspace, [post("copy", at=60, text="Library hours are longer now")], dataset="live")
    run_once(workspace)
    assert links(workspace) == {("copy", "other")}
    store(workspace, [post("copy", "root", 60), post("root")], dataset="live")
    link_claims(workspace)
    assert links(workspace) == set()


@pytest.mark.long
def test_all_of_it_survives_a_backup_and_a_rebuild_and_is_forgotten(in_process, checks, tmp_path):
    def found(workspace):
        return (
            coordination.coordinated_groups(workspace),
            checked_posts(workspace),
            same_claim(workspace, "copy"),
            find_query(workspace, "mine"),
            export(workspace, "coordination", "graphml"),
        )

    def stored():
        return str([in_process.sql.rows(table.select()) for table in tables.metadata.sorted_tables])

    with separate_workspace(tmp_path / "laptop") as original:
        store(
            original,
            [*crowd(), *ring(["ring-x", "ring-y", "ring-z"]), post("rumour", text=DAM, user_id="ring-x")],
        )
        import_fact_checks(original, [checks()])
        store(original, [post("copy", at=5, text=DAM), post("again", at=9, text=DAM)], dataset="live")
        enrich(original)
        coordination.search(original, "default", window=30)
        rank(original)
        save_query(original, "mine", "MATCH (u:User {key: 'default:ring-x'}) RETURN u")
        expected = found(original)
        backup(original, tmp_path / "all.zip")
        restore(in_process, tmp_path / "all.zip")
        rebuild(in_process)
        assert_same(state(in_process), state(original))
    assert found(in_process) == expected
    assert [group["accounts"] for group in expected[0]] == [["ring-x", "ring-y", "ring-z"]]
    assert {(row["id"], row["rating"]) for row in expected[1]} == {
        (id, "False") for id in ("rumour", "copy", "again")
    }

    forget_accounts(in_process, ["ring-x"], "default")
    assert ("ring-x" in stored(), "rumour" in str(in_process.sql.rows(tables.claims.select()))) == (
        False,
        False,
    )
    (group,) = coordination.coordinated_groups(in_process)
    assert (group["accounts"], group["window_seconds"], links(in_process)) == (
        ["ring-y", "ring-z"],
        30,
        {("again", "copy")},
    )
    forget_cascades(in_process, ["again", "copy"])
    assert ("'again'" in stored(), checked_posts(in_process)) == (False, [])
    forget_dataset(in_process, "default")
    assert not [word for word in ("ring-", "window_seconds", "'s0'") if word in stored()]


def test_a_paraphrase_is_linked_across_languages(embedded, checks):
    texts = {
        "english": "An Indian woman gave birth to 11 babies at once, a world record",
        "chinese": "一名印度妇女一次生下11个孩子，创下世界纪录",
        "dam": "镇子上游的河坝决堤了",
    }
    for id, text in texts.items():
        store(embedded, [post(id, text=text)], dataset=id)
    enrich(embedded)
    assert links(embedded) == set()
    import_fact_checks(embedded, [checks()], encode=True)
    assert links(embedded) == {("chinese", "english")}
    assert [(row["id"], row["matched_by"]) for row in checked_posts(embedded)] == [("dam", "meaning")]


@pytest.mark.parametrize(
    "document",
    [
        CHECK,
        {"@graph": [{"@type": "WebPage"}, CHECK]},
        {"dataFeedElement": [{"item": None}, {"item": [CHECK]}]},
        {
            "claims": [
                {
                    "text": CHECK["claimReviewed"],
                    "claimReview": [
                        {
                            "publisher": {"name": "Desk"},
                            "url": CHECK["url"],
                            "reviewDate": "2024-05-14",
                            "textualRating": "False",
                        }
                    ],
                }
            ]
        },
    ],
)
def test_each_wrapping_of_a_fact_check_reads_the_same(checks, document):
    (row,) = read_fact_checks(checks(document))
    assert list(row.values())[:5] == [CHECK["claimReviewed"], "False", "Desk", CHECK["url"], "2024-05-14"]


def test_a_fact_check_is_imported_once_and_a_wrong_file_not_at_all(embedded, checks):
    for document in ([], {"claimReviewed": 7}, {"text": "a", "claimReview": [1]}):
        with pytest.raises(InputError, match="ClaimReview"):
            import_fact_checks(embedded, [checks(document)])
    file = checks([CHECK, CHECK, {"@type": "ClaimReview"}])
    assert [tuple(import_fact_checks(embedded, [file]).values()) for _ in range(2)] == [(1, 0, 1), (0, 1, 1)]


def test_the_command_lists_groups_and_their_evidence(cli, embedded):
    store(embedded, crowd() + ring(["x", "y"]))
    assert "1 of 1 groups" in cli("coordination").out
    assert "x and y: the same repost 5 times" in cli("coordination", "--group", 1).out
    assert cli("coordination", "--window", 5, "--json").json == []
