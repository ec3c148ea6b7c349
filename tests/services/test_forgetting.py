import random
import re
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from remains import everything
from rumorscope.affect import load_model
from rumorscope.corpus.keys import keys_of
from rumorscope.detectors import load_detector
from rumorscope.detectors.snapshot import Snapshot
from rumorscope.errors import InputError
from rumorscope.services import open_workspace
from rumorscope.services.admin import erasure
from rumorscope.services.admin.erasure import forget_accounts, forget_cascades, forget_dataset, lift
from rumorscope.services.models.training import train
from rumorscope.services.pipeline.features import enrich
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review.cases import review_history
from rumorscope.services.review.ranked import ranked_cascades
from rumorscope.store import sql
from rumorscope.store.sql import scrubbing, tables
from rumorscope.store.sql.caches import CachedAffect
from support import add_review, assert_same, clear_cut, post, state, store

ROWS = [
    post("first-story", text="Dam bursts", label="fake"),
    post("secret-reply", "first-story", 5, user_id="leaver", text="Secret words"),
    post("answer", "secret-reply", 9, text="Source?"),
    post("second-story", text="Secret story", label="real", user_id="leaver"),
    post("echo", "second-story", 3, text="Thanks"),
    post("third-story", text="Library opens", label="real"),
    post("refused", "first-story", user_id="leaver", text="Secret too") | {"time": None},
    {"problem": "a faulty line", "raw": '7,first-story,leaver,"Secret, cut short'},
]
USERS = pl.DataFrame({"id": ["leaver", "by-answer"], "name": ["Secret name", "Kept name"]})


def cached(workspace, text):
    digests = [digest(text.encode()) for digest in (xxh3_64_hexdigest, xxh3_128_hexdigest)]
    return bool(
        workspace.sql.rows(tables.embeddings.select().where(tables.embeddings.c.text_hash.in_(digests)))
    )


def test_an_account_is_erased_everywhere_and_the_answers_to_it_stay(workspace, encoder):
    store(workspace, ROWS, users=USERS)
    train(workspace, "default", "csteer", {"text_encoder": encoder, "epochs": 1}, hurdle="nothing")
    score(workspace)
    assert "secret words" in everything(workspace)
    assert cached(workspace, "Secret story")

    assert forget_accounts(workspace, ["leaver"]) == {"posts": 2}
    assert not [word for word in ("secret", "leaver") if word in everything(workspace)]
    assert [cached(workspace, text) for text in ("Secret story", "Dam bursts")] == [False, True]
    assert state(workspace)["responds"].rows() == [
        ("default:answer", "default:first-story"),
        ("default:echo", "default:second-story"),
    ]
    (folder,) = (workspace.cache / "models").iterdir()
    snapshot = Snapshot.from_arrays(load_detector(folder).arrays)
    assert (snapshot.account_rows("default", ["leaver", "by-answer"]) >= 0).tolist() == [False, True]
    assert score(workspace)["scored"] == 3


def test_a_cascade_and_then_a_data_set_are_erased(workspace):
    store(workspace, ROWS, users=USERS)
    store(workspace, [post("other-story", text="Unrelated")], dataset="other")
    train(workspace, "default", "tfidf", hurdle="nothing")
    score(workspace)
    for news_id in ("first-story", "third-story"):
        add_review(workspace, news_id, "fake", "desk")

    assert forget_cascades(workspace, ["first-story"]) == {"posts": 3}
    left = everything(workspace)
    assert not [
        word
        for word in ("first-story", "dam bursts", "secret words", "kept name", "by-answer")
        if word in left
    ]
    assert "secret name" in left  # that account has a post in another cascade
    assert [row["news_id"] for row in review_history(workspace)] == ["third-story"]

    assert forget_dataset(workspace, "default") == {"posts": 3}
    assert not [word for word in ("secret", "second-story", "third-story") if word in everything(workspace)]
    assert state(workspace)["news"].select("id", pl.col("flag").is_not_null()).rows() == [
        ("other-story", True)
    ]
    assert store(workspace, ROWS).news == 2  # all but the cascade that was erased by name


def test_an_erased_text_leaves_the_cache_of_affect_scores(embedded):
    store(embedded, ROWS)
    cache = CachedAffect(load_model("builtin"), embedded.sql)
    texts = pl.Series(["Secret words", "Source?"])
    assert cache.score(texts).equals(cache.score(texts))
    forget_accounts(embedded, ["leaver"])
    assert [cached(embedded, text) for text in texts] == [False, True]


def test_a_mistyped_name_erases_nothing(embedded):
    store(embedded, ROWS)
    with pytest.raises(InputError, match="no account with the id 'leever'"):
        forget_accounts(embedded, ["leaver", "leever"])
    with pytest.raises(InputError, match="no cascade"):
        forget_cascades(embedded, ["first-story", "nowhere"])
    assert "secret words" in everything(embedded)


def test_an_erasure_that_is_killed_is_absent_or_finished_by_the_next_command(embedded, workers):
    store(embedded, ROWS, users=USERS)
    before = state(embedded)
    for step in range(9, 30, 2):
        assert workers.start("forget", "--account", "leaver", die_at=step).wait() == -9
        with open_workspace() as recovered:
            if recovered.fact("erased at"):
                assert step > 9
                assert "secret" not in everything(recovered)
                return
            assert_same(state(recovered), before)
    pytest.fail("No kill came after the erasure")


def test_a_cascade_that_goes_by_its_threads_name_is_erased(embedded):
    store(
        embedded, [post("1", text="Secret", news_id="story"), post("2", "1", 5, news_id="story"), post("3")]
    )
    assert forget_cascades(embedded, ["story"]) == {"posts": 2}
    assert "secret" not in everything(embedded)


def test_rejected_rows_go_with_their_cascade_or_account_whatever_was_done_to_the_file(embedded):
    untimed = [
        post("deep", "answer", text="Secret, two down"),
        post("deeper", "deep", text="Secret, three down"),
        post("lone", "third-story", user_id="only-rejected", text="Concealed"),
        post("stays", "third-story", text="Kept words"),
    ]
    filler = [post(f"p{n}") for n in range(9)]
    file = Path(
        store(
            embedded, [*ROWS[:3], ROWS[5], *filler, *(row | {"time": None} for row in untimed)]
        ).rejected_file
    )
    with file.open("a") as edited:
        edited.write('\n\n[1]\n{"id": "half", "parent_id": "secret-reply", "text": "Secret, cut sh')
    forget_cascades(embedded, ["first-story"])
    assert forget_accounts(embedded, ["only-rejected"]) == {"posts": 0}
    assert not [word for word in ("secret", "concealed", "only-rejected") if word in everything(embedded)]
    assert "Kept words" in file.read_text()


def test_what_was_erased_stays_out_of_later_loads_until_that_is_lifted(embedded):
    store(embedded, ROWS, users=USERS)
    forget_accounts(embedded, ["leaver"])
    forget_cascades(embedded, ["third-story"])
    before, late = state(embedded), [post("new", "third-story", 5), post("newer", "new", 6)]
    report = store(embedded, [*ROWS, *late], users=USERS)
    assert (report.read, report.stored, report.rejected) == (10, 0, {"erased by `forget`": 7})
    assert store(embedded, late).rejected == {"erased by `forget`": 2}
    assert_same(state(embedded), before)
    store(embedded, [post("second-answer", "secret-reply", 20)])
    assert ("default:second-answer", "default:first-story") in state(embedded)["responds"].rows()
    assert not [word for word in ("secret", "leaver", "third-story") if word in everything(embedded)]

    with pytest.raises(InputError, match="'leever' was not erased"):
        lift(embedded, ["leever"], [])
    lift(embedded, [], ["third-story"])
    assert store(embedded, ROWS).stored == 1
    lift(embedded, ["leaver"], [])
    store(embedded, ROWS, users=USERS)
    assert all(word in everything(embedded) for word in ("secret words", "secret name"))


def test_an_accounts_post_leaves_a_fusion_model(embedded, encoder):
    store(embedded, rows := clear_cut(30))
    root = rows.filter(pl.col("parent_id").is_null()).row(0, named=True)
    train(embedded, "default", "fusion", {"text_encoder": encoder}, hurdle="nothing")

    def is_remembered():
        (folder,) = (embedded.cache / "models").iterdir()
        arrays = load_detector(folder).arrays
        (place,) = np.flatnonzero(arrays["trained_on"] == keys_of("default", [root["id"]]))
        (view,) = (
            name.removesuffix("posts")
            for name in arrays
            if name.endswith(".posts") and name[:-5] + "only_in" in arrays
        )
        return place in arrays[f"{view}only_in"]

    assert is_remembered()
    forget_accounts(embedded, [root["user_id"]])
    assert not is_remembered()


def test_readers_get_whole_answers_during_an_erasure_which_leaves_other_cascades_alone(embedded):
    store(embedded, ROWS, users=USERS)
    enrich(embedded)
    others = tables.posts.select().where(tables.posts.c.news_id != "first-story")
    seen, kept, swap = [], embedded.sql.rows(others), erasure.models.swap_models

    def reading(*arguments):
        with open_workspace() as reader:
            seen.append(len(ranked_cascades(reader)))
        swap(*arguments)

    with patch.object(erasure.models, "swap_models", reading):
        forget_cascades(embedded, ["first-story"])
    assert (seen, len(ranked_cascades(embedded))) == ([3], 2)
    assert embedded.sql.rows(others) == kept
    assert enrich(embedded)["enriched"] == 0


def test_copies_that_sqlite_left_when_it_moved_a_row_are_erased_too(embedded, monkeypatch):
    monkeypatch.setattr(scrubbing, "ALWAYS_REWRITTEN_BYTES", 0)
    dice, file = random.Random(0), embedded.home / "rumorscope.sqlite"
    names = [f"story-{dice.getrandbits(64):016x}" for _ in range(20_000)]
    with embedded.sql.transaction() as connection:
        sql.insert(connection, tables.facts, [{"name": name, "value": ""} for name in names])
    scrubbing.scrub(embedded.sql, [])
    found = Counter(re.findall(r"story-\w{16}", file.read_text("latin-1")))
    moved = [name for name in names if found[name] > 2]  # its row, its key, and a copy
    embedded.sql.execute(tables.facts.delete().where(tables.facts.c.name.in_(moved[::2])))

    def left_after(traces):
        scrubbing.scrub(embedded.sql, traces)
        return set(re.findall(r"story-\w{16}", file.read_text("latin-1"))) & set(moved[::2])

    assert (left := left_after(["elsewhere"]))
    assert not left_after([min(left)])


def test_a_decided_cascade_is_no_longer_among_the_reasons_of_its_repeats(embedded):
    text = "The Larkford dam has burst and police are evacuating the town"
    store(embedded, [post("decided-story", text=text), post("again", at=60, text=text)])
    add_review(embedded, "decided-story", "fake", "desk")
    score(embedded)
    assert {row["id"]: row["flag"] for row in ranked_cascades(embedded)}["again"] == "repeat"
    forget_cascades(embedded, ["decided-story"])
    assert [row["flag"] for row in ranked_cascades(embedded)] == ["claim"]
    assert "decided-story" not in everything(embedded)
