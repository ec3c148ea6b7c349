import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readers.samples import EPOCH, FORMATS, read, whole, write
from readers.test_archives import PACKED
from readers.test_table import SAME_AS_CLEAN
from rumorscope.errors import InputError
from rumorscope.services.ingest.loading import load
from rumorscope.services.workspace.cascades import read_cascades

MUTATIONS = int(os.environ.get("MUTATIONS", "15"))  # for each sample
SAMPLES = {
    **FORMATS,
    **{
        name: SAME_AS_CLEAN[name]
        for name in ("json lines", "json in lists", "parquet", "excel", "unicode text")
    },
    **{kind: {"a": PACKED[kind]} for kind in ("zip", "tar.gz", "zst")},
}
JUNK = [b"", b'"', b",", b"\n", b"\t", b"\0", b"\xff", b"{", b"[", b"-", b"9" * 30, b"\\ud800"]
VALUES = [None, True, -1, 1e300, 2**70, "", "x", "9999-99-99", [], [1], [{}], {}, {"id": {}}]


@st.composite
def tables(draw):
    """Trees, absent parents, cycles and equal times."""
    ids = st.sampled_from("abcdefgh")
    return [
        {
            "id": id,
            "parent_id": draw(st.none() | ids),
            "news_id": draw(st.sampled_from([None, None, None, "a", "thread"])),
            "user_id": draw(st.sampled_from([None, "ann", "bob"])),
            "time": EPOCH + draw(st.integers(0, 3)),
            "text": draw(st.sampled_from([None, "yes", "no"])),
            "label": draw(st.sampled_from([None, None, "fake", "real"])),
        }
        for id in sorted(draw(st.sets(ids, min_size=3)))
    ]


@settings(max_examples=30)
@given(rows=tables(), random=st.randoms())
def test_any_order_and_any_overlapping_files_read_alike(rows, random):
    with TemporaryDirectory() as scratch:
        expected = whole(read(write(Path(scratch), {"all.jsonl": rows})))
        assert whole(read(write(Path(scratch) / "parts", split(rows, random)))) == expected


def split(rows, random):
    rows = random.sample(rows, len(rows))
    cut = random.randrange(1, len(rows))
    return {"1.jsonl": rows[: cut + random.randrange(2)], "2.jsonl": rows[cut:], "3.jsonl": rows[::3]}


def test_any_overlapping_loads_store_the_same_cascades(embedded, tmp_path):
    @settings(max_examples=6)
    @given(rows=tables(), random=st.randoms())
    def check(rows, random):
        dataset = f"d{len(embedded.datasets())}"
        for name, part in split(rows, random).items():
            report = load(embedded, [write(tmp_path, {name: part})], dataset=dataset)
            assert (report.stored + report.unchanged, report.rejected) == (len(part), {})
        stored, _ = read_cascades(embedded, dataset, [*"abcdefgh", "thread"])
        expected = read(write(tmp_path, {"all.jsonl": rows}))
        assert stored.news.select(expected.news.columns).sort("id").rows() == expected.news.rows()
        assert (
            stored.interactions.select(expected.interactions.columns).rows() == expected.interactions.rows()
        )

    check()


def with_other_value(value, random):
    """One value somewhere inside is replaced, or one key is dropped."""
    if not value or not isinstance(value, dict | list | tuple) or random.random() < 0.12:
        return random.choice(VALUES)
    copy = dict(value) if isinstance(value, dict) else list(value)
    at = random.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    copy[at] = with_other_value(copy[at], random)
    if random.random() < 0.1:
        del copy[at]
    return copy


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=MUTATIONS)
@given(random=st.randoms(use_true_random=True))
def test_damaged_input_is_read_or_refused_and_never_crashes(name, random):
    files = dict(SAMPLES[name])
    victim, damage = random.choice(sorted(files)), random.choice(["cut", "bytes", "value", "value"])
    if damages_value := damage == "value" and not isinstance(files[victim], str | bytes):
        files[victim] = with_other_value(files[victim], random)
    with TemporaryDirectory() as scratch:
        path, file = write(Path(scratch), files), Path(scratch) / victim
        if not damages_value:
            data = file.read_bytes()
            at = random.randrange(len(data))
            rest = random.choice(JUNK) + data[at + random.randrange(4) :]
            file.write_bytes(data[:at] + (b"" if damage == "cut" else rest))
        try:
            outcome = read(path).news["id"].null_count() == 0
        except InputError as error:
            outcome = scratch in str(error)
    assert outcome
