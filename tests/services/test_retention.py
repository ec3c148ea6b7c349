import re
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import patch

import polars as pl
import pytest
import sqlalchemy as sa

from remains import everything
from rumorscope.services.admin.erasure import forget_accounts
from rumorscope.services.claims.stories import curating, review
from rumorscope.services.ingest.collected import store_haul
from rumorscope.services.pipeline.removal import expiry
from rumorscope.services.pipeline.removal.expiry import expire
from rumorscope.services.pipeline.removal.notices import apply_notices
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review import cases
from rumorscope.services.review.ranked import ranked_cascades
from rumorscope.store.sql import retention, story_rows, tables
from support import add_review, assert_same, in_place, post, records, state, store

DENIAL = "That is false, the secret photo is from 2011."
THREADS = [
    post("dam", text="The Larkford dam has burst and police are evacuating the town"),
    post("denial", "dam", 5, user_id="leaver", text=DENIAL),
    post("answer", "denial", 9, text="Thank you"),
    post("bridge", user_id="leaver", text="The mayor shut the secret bridge over the Tarn on Monday"),
    post("echo", "bridge", 3, text="Thanks"),
    post("lone", user_id="leaver", text="A secret tax on bicycles begins in March"),
]
USERS = pl.DataFrame({"id": ["leaver"], "name": ["Secret name"]})


def collect(workspace, rows, days=30, **names):
    haul = SimpleNamespace(rows=rows, notices=[], records=lambda *_: records(rows, **names))
    store_haul(workspace, {"name": "default", "platform": "default", "synthetic": False}, haul, days)


def notify(workspace, *notices):
    with workspace.sql.transaction() as connection:
        for kind, *ids in notices:
            retention.note(connection, "default", kind, ids)
    return apply_notices(workspace)


def texts(workspace):
    return {row["id"]: row["text"] for row in ranked_cascades(workspace)}


def tidied(workspace):
    expiry.tidy(workspace)
    return everything(workspace)


def test_a_deleted_reply_leaves_the_reasons_at_once_and_a_replay_does_not_bring_it_back(workspace):
    collect(workspace, THREADS[:3], users=USERS)
    score(workspace)
    (before,) = ranked_cascades(workspace)
    assert DENIAL in str(before["reasons"])

    assert notify(workspace, ("deleted post", "never-held", "denial")) == 1
    (after,) = ranked_cascades(workspace)
    assert (after["flag"], after["interactions"]) == (before["flag"], 1)
    assert DENIAL not in str([after, workspace.sql.rows(tables.story_rankings.select())])
    collect(workspace, THREADS[:3])
    assert "secret" not in tidied(workspace)
    assert state(workspace)["responds"].rows() == [("default:answer", "default:dam")]
    score(workspace)
    assert [row["flag"] for row in ranked_cascades(workspace)] == ["claim"]


def test_notices_about_posts_that_are_not_held_or_came_from_files_change_nothing(embedded):
    store(embedded, THREADS, users=USERS)
    version = embedded.fact("record")
    notices = [("deleted post", "dam", "other"), ("hidden account", "by-dam"), ("deleted account", "leaver")]
    with embedded.sql.transaction() as connection:
        retention.keep_until(connection, "default", ["dam"], tables.now())
    assert (notify(embedded, *notices), embedded.fact("record")) == (0, version)
    assert (expire(embedded), len(texts(embedded))) == (0, 3)
    assert not embedded.sql.rows(tables.notices.select()) + embedded.sql.rows(tables.expiries.select())


def test_a_deleted_account_goes_and_its_case_keeps_the_desks_work(embedded):
    collect(embedded, [*THREADS, post("unseen", user_id="leaver", text="Secret plans")], users=USERS)
    add_review(embedded, "lone", "false", "ana", "The council denies it")
    score(embedded)
    assert notify(embedded, ("deleted account", "leaver")) == 4
    assert not re.findall("secret|leaver", tidied(embedded))
    score(embedded)
    assert "unseen" not in tidied(embedded)
    assert texts(embedded) == {"dam": THREADS[0]["text"], "bridge": None, "lone": None}
    case = cases.case_of(embedded, "default", "lone")
    assert (case["decision"], case["history"][0]["note"]) == ("false", "The council denies it")
    assert notify(embedded, ("deleted post", "lone")) == 0


def test_a_deactivated_account_is_hidden_and_comes_back_as_it_was(embedded):
    collect(embedded, THREADS)
    score(embedded)
    before = state(embedded)
    collect(embedded, THREADS, users=USERS)
    with in_place():
        assert notify(embedded, ("returned account", "leaver"), ("hidden account", "leaver")) == 3
        shown = str([frame.write_json() for frame in state(embedded).values()] + ranked_cascades(embedded))
        assert not [word for word in ("secret", "leaver") if word in shown.lower()]
        assert texts(embedded).keys() == {"dam", "bridge"}

        assert notify(embedded, ("hidden account", "leaver"), ("returned account", "leaver")) == 3
        score(embedded)
        assert_same(state(embedded), before)
    notify(embedded, ("hidden account", "leaver"))
    assert forget_accounts(embedded, ["leaver"]) == {"posts": 3}
    assert "secret" not in everything(embedded)


def test_posts_expire_unless_the_desk_has_worked_on_them_and_may_come_back(workspace):
    claims = {
        "assigned": "The harbour closes for a year",
        "released": "Tap water causes headaches",
        "noted": "Schools will ban homework in May",
        "decided": "The stadium roof collapsed",
        "in-story": "A wolf was seen in the market",
        "mixed": "Bread prices have doubled",
    }
    collect(workspace, rows := [post(name, text=text) for name, text in claims.items()] + THREADS, days=0)
    collect(workspace, [post("fresh", "lone", 5, text="Is it so?")])
    store(workspace, [post("from-a-file", "mixed", 5, text="Not here")])
    score(workspace)
    for version, (news_id, assignee) in zip(
        (0, 0, 1), [("assigned", "ana"), ("released", "ana"), ("released", None)], strict=True
    ):
        cases.assign(workspace, "default", news_id, "ana", version, assignee)
    cases.add_note(workspace, "default", "noted", "ana", "Rang the school")
    add_review(workspace, "decided", "true", "ana")
    with workspace.sql.transaction() as connection:
        (story,) = story_rows.stories_of(connection, [("default", "in-story")]).values()
        connection.execute(
            tables.story_reviews.insert().values(story=story, decision="false", reviewer="ana")
        )

    assert [expire(workspace), expire(workspace)] == [7, 0]
    kept = {name: claims[name] for name in ("assigned", "noted", "decided", "in-story")}
    assert texts(workspace) == kept | {"mixed": None, "lone": THREADS[-1]["text"]}
    collect(workspace, rows)
    assert None not in texts(workspace).values()
    assert len(texts(workspace)) == 9


@pytest.mark.parametrize("how", ["expiry", "deletion"])
def test_no_table_keeps_a_row_once_all_posts_have_gone(embedded, how):
    collect(embedded, [*THREADS, post("copy", at=60, text=THREADS[0]["text"])], users=USERS, days=0)
    score(embedded)
    if how == "deletion":
        notify(embedded, ("deleted post", "copy", *(row["id"] for row in THREADS)))
    expire(embedded)
    score(embedded)
    with patch.object(expiry, "now", lambda: tables.now() + timedelta(days=31)):
        expire(embedded)
    state(embedded)
    filled = {
        table.name for table in tables.metadata.sorted_tables if embedded.sql.rows(table.select().limit(1))
    }
    assert filled <= {"facts", "datasets", "jobs", "key_index", "networks", "changes"}
    assert not any(embedded.sql.values(sa.select(tables.key_index.c.entries)))


def test_a_decided_storys_own_statement_outlasts_its_posts_and_matches_later_ones(embedded):
    collect(embedded, THREADS[:3])
    score(embedded)
    (story,) = (row["story"] for row in ranked_cascades(embedded))
    curating.set_title(embedded, story, "Larkford's dam has burst and the police are evacuating the town")
    review.decide(embedded, story, "ana", 0, "false", [("default", "dam")])
    notify(embedded, ("deleted post", "dam", "denial", "answer"))
    assert not re.findall("the larkford dam|secret", tidied(embedded))

    collect(embedded, [post("again", at=600, text=THREADS[0]["text"])])
    score(embedded)
    first = ranked_cascades(embedded)[0]
    assert (first["id"], first["flag"], first["story"], first["inherited_decision"]) == (
        "again",
        "repeat",
        story,
        "false",
    )
