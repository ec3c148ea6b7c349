"""Columns that are found by their values."""

import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readers.samples import CASES, CLEAN, EPOCH, read, whole, write
from readers.test_table import delimited
from rumorscope.errors import InputError
from rumorscope.readers import delimited as delimited_text
from rumorscope.readers import limits

T = "2024-05-13T08:00:00Z"
WORDS = ["blip", "zork", "wug", "frell", "snib", "quux", "dax", "glorp", "fep"]
IDS = [
    lambda n: str(n + 1),
    lambda n: str(101 + 7 * n),
    lambda n: f"p{n}",
    lambda n: str(1_790_000_000_000_000_001 + 1013 * n),
]
USERS = [
    lambda n: f"u{n}",
    lambda n: ["ann", "bob", "cy", "dee"][n],
    lambda n: str(11 + n),
    lambda n: str(n + 1),
]
TIMES = [
    lambda n: str(EPOCH + 60 * n),
    lambda n: f"2024-05-13T08:{n:02}:00Z",
    lambda n: f"13/05/2024 08:{n:02}",
]
TEXTS = [
    "The dam has burst",
    "Source?",
    "No",
    "That photo is from 2011",
    "大坝决堤了",
    "The library opens late",
]


@st.composite
def tables(draw):
    """A forest, perhaps with absent posts, threads, kinds, labels and counts."""
    spell_id, spell_user, spell_time = (draw(st.sampled_from(ways)) for ways in (IDS, USERS, TIMES))
    extras = draw(st.sets(st.sampled_from(["news_id", "kind", "label", "likes"])))
    rows, roots = [], []
    for number in range(draw(st.integers(3, 12))):
        parent = draw(st.none() | st.integers(0, number - 1)) if number else None
        roots.append(number if parent is None else roots[parent])
        optional = {
            "news_id": spell_id(roots[-1]),
            "kind": "post" if parent is None else draw(st.sampled_from(["reply", "retweet", "quote"])),
            "label": draw(st.sampled_from(["fake", "real"])) if parent is None else "",
            "likes": draw(st.integers(0, 9)),
        }
        row = {
            "id": spell_id(number),
            "parent_id": "" if parent is None else spell_id(parent),
            "user_id": spell_user(draw(st.integers(0, 3))),
            "time": spell_time(number),
            "text": draw(st.sampled_from(TEXTS)),
        }
        rows.append(row | {name: optional[name] for name in sorted(extras)})
    absent = draw(st.sets(st.integers(0, len(rows) - 1), max_size=len(rows) // 3))
    return draw(st.permutations([row for number, row in enumerate(rows) if number not in absent]))


def cascades(corpus):
    return (
        corpus.news.select("id", "author", "time", "text", "label").rows(),
        corpus.interactions.select("id", "news_id", "parent_id", "user_id", "time", "kind", "text").rows(),
    )


@settings(max_examples=25)
@given(rows=tables(), names=st.permutations(WORDS), random=st.randoms())
def test_meaningless_names_give_the_same_cascades_or_a_refusal(rows, names, random):
    fields = random.sample(list(rows[0]), len(rows[0]))
    cells = [[row[field] for field in fields] for row in rows]
    with TemporaryDirectory() as scratch:
        expected = cascades(read(write(Path(scratch), {"a.csv": delimited([fields, *cells])})))
        try:
            found = read(write(Path(scratch), {"b.csv": delimited([names[: len(fields)], *cells])}))
        except InputError as error:
            assert "--column" in str(error)  # noqa: PT017 (a refusal is one of two right outcomes)
        else:
            assert cascades(found) == expected


def test_a_plain_table_needs_no_names(tmp_path):
    renamed = ",".join(WORDS[:6]) + CLEAN[CLEAN.index("\n") :]
    for title in ("", "May\nExported,2024-05-20\n\n"):
        assert whole(read(write(tmp_path, {"a.csv": title + renamed}))) == whole(read(CASES / "clean.csv"))


REFUSED = {
    "two texts": (
        f"id,time,aa,bb\n1,{T},The dam has burst,I rang the council",
        "text may be in 'aa' or in 'bb'",
    ),
    "two times": (f"id,text,aa,bb\n1,Dam,{T},2020-01-02 10:00", "time may be in 'aa' or in 'bb'"),
    "two links": (
        f"id,time,text,aa,bb\np1,{T},Dam,,\np2,{T},No,p1,\np3,{T},Hm,,p1",
        "both 'aa' and 'bb' hold the ids of other posts",
    ),
    "parents or codes": (f"id,time,text,aa\n1,{T},Dam,\n2,{T},No,1", "--column parent_id=aa"),
    "ids in a list": (
        "id,text,aa\nfirst_one,Dam,\nsecond_one,No,['first_one']",
        "'aa' hold other posts' ids",
    ),
    "no header": (CLEAN.partition("\n")[2], "Add a header"),
    "comment above": ('// saved on Monday\n[{"id": 1, "text": "a"}]', "line 1: .* a comment"),
    "comment inside": ('[\n {"id": 1, "text": "a"}, /* more */\n {"id": 2}\n]', "line 2: .* a comment"),
    "comment first inside": ('[\n // posts\n {"id": 1, "text": "a"}\n]', "line 2: .* a comment"),
    "code fence": ('Here they are:\n\n```json\n[\n {"id": 1, "text": "a"}\n]\n```', "line 3: .* code fence"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_both_readings_or_the_cause(tmp_path, name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, {"a": content}))


def test_a_usual_name_must_fit_by_value(tmp_path):
    rows = (
        "id,reply_to,user,time,seen,content,Wording,Rating\n"
        f"p1,,ann,2 days ago,{T},photo,The dam has burst,3\n"
        f"p2,ann,bob,1 day ago,{T},link,That photo is old,1\n"
    )
    news = read(write(tmp_path, {"a.csv": rows})).news
    assert news.select("id", "text").rows() == [("p1", "The dam has burst"), ("p2", "That photo is old")]
    assert news["time"].dt.epoch("s").to_list() == [EPOCH, EPOCH]


def test_blank_lines_past_the_limit_are_refused_before_they_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 4_000_000)
    monkeypatch.setattr(delimited_text, "from_text", lambda *_: pytest.fail("it was parsed"))
    with pytest.raises(InputError, match="expands to more than 200 times"):
        read(write(tmp_path, {"a.csv.gz": gzip.compress(b"id,text\n" + b"\n" * 30_000_000)}))
