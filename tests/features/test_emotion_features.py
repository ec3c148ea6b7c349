from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from rumorscope.affect.lexicon import lexicon_scores, read_lexicon
from rumorscope.affect.tokens import split_clauses
from rumorscope.corpus.tables import USERS, conform
from rumorscope.errors import InputError
from rumorscope.features.dual_emotion import emotion_features, polarity_and_group
from rumorscope.features.extractors import Extractors
from rumorscope.features.profiles import profile_bins, usual_profile
from rumorscope.features.word_vectors import file_vectors
from support import corpus_of, post


@pytest.fixture
def nrc(tmp_path):
    lines = ["word\temotion\tscore", "Happy\tjoy\t0.5", "scared\tfear\t1", "table\tfear\t0", "开心\tjoy\t0.8"]
    (tmp_path / "nrc.txt").write_text(
        "\r\n".join([*lines, "", "hope\tanticipation\t1", "crying\tsadness\t1"])
    )
    return str(tmp_path / "nrc.txt")


def prepared(rows, lexicon):
    steps = Extractors()
    return steps.with_lexicon(
        steps.with_post_affect(steps.with_affect(corpus_of(rows), "builtin"), "builtin"), lexicon
    )


@pytest.mark.parametrize(
    ("text", "joy", "intensity"),
    [
        ("I am happy today", 1 / 4, 0.5 / 4),
        ("not very happy today", -1.5 / 4, -0.75 / 4),
        ("not that I'm happy", 1 / 4, 0.5 / 4),
        ("我非常开心", 1.5 / 3, 1.2 / 3),
        ("unhappy", 0, 0),
        ("", 0, 0),
    ],
)
def test_negation_and_degree_reach_two_words(nrc, text, joy, intensity):
    scores = lexicon_scores(pl.Series(["never", text]), nrc).row(1, named=True)
    assert (scores["joy_words"], scores["joy_intensity"]) == pytest.approx((joy, intensity))


def test_emoji_become_words(nrc):
    scores = lexicon_scores(pl.Series(["😢!"]), nrc).row(0, named=True)
    assert (scores["sadness_words"], scores["emoticons_rate"], scores["exclamations_rate"]) == (0.5, 0.5, 0.5)


def test_the_built_in_lexicon_knows_both_languages():
    assert lexicon_scores(pl.Series(["terrified", "吓死人了"]), "builtin")["fear_words"].min() > 0


def test_a_dutir_file_is_read_and_another_file_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "dutir.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["词语", "情感分类", "强度"], ["恼火", "NA", 9], ["可靠", "PG ", 4.5]]):
            sheet.write_row(number, 0, row)
    assert read_lexicon(str(tmp_path / "dutir.xlsx")).rows() == [("可靠", "trust", 0.5), ("恼火", "anger", 1)]
    for name in ("notes.txt", "notes.xlsx"):
        (tmp_path / name).write_text("some notes")
    for name in ("notes.txt", "notes.xlsx", "absent.txt"):
        with pytest.raises(InputError, match="The lexicon"):
            read_lexicon(str(tmp_path / name))


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("It cost 3,000.50, but why?! Sad", ["It cost 3,000.50,", "but why?!", "Sad"]),
        ("I left because it burned", ["I left", "because it burned"]),
        ("太可怕了！大家快转但是别慌", ["太可怕了！", "大家快转", "但是别慌"]),
        ("... !!", []),
    ],
)
def test_clauses(text, clauses):
    assert pl.select(split_clauses(pl.lit(text))).item().to_list() == clauses


def test_dual_emotion_pools_the_first_comments_that_have_words(nrc):
    texts = [None, "happy", "so scared", "happy happy"]
    replies = [post(f"r{n}", "a", at=n, text=text) for n, text in enumerate(texts)]
    corpus = prepared([post("a", text="scared"), post("lone", text="happy"), *replies], nrc)
    alone = prepared([post("x", text="happy"), post("y", text="so scared")], nrc)
    comments = emotion_features(alone, "publisher")
    publisher, mean, most, *gaps = np.split(emotion_features(corpus, comments=2), 5, axis=1)
    assert mean[0] == pytest.approx(comments.mean(axis=0))
    assert most[0] == pytest.approx(comments.max(axis=0))
    assert np.hstack(gaps)[0] == pytest.approx(np.hstack([publisher - mean, publisher - most])[0], abs=1e-6)
    assert not np.hstack([mean, most, *gaps])[1].any()
    assert emotion_features(corpus, "emoratio")[:, 0] == pytest.approx([21, 1 / 21])


@pytest.mark.parametrize(
    ("texts", "group"),
    [(["scared", "scared", "happy"], 1), (["hope", "table"], 0), (["scared", "crying"], 0.5), ([], 0.5)],
)
def test_the_comments_majority_group(nrc, texts, group):
    rows = [post("a", text="x"), *(post(f"r{n}", "a", text=text) for n, text in enumerate(texts))]
    assert polarity_and_group(prepared(rows, nrc))[0, 1] == group


def test_a_missing_profile_looks_like_the_usual_one():
    users = {
        "id": ["by-a", "by-b", "by-c"],
        "followers": [9, 500, 10**12],
        "verified_type": ["-1", "-1", "3"],
    }
    corpus = replace(corpus_of([post(id) for id in "abcd"]), users=conform(pl.DataFrame(users), USERS))
    bins = profile_bins(corpus, usual_profile(corpus))
    assert [np.flatnonzero(row).tolist() for row in bins] == [
        [2, 16, 32],
        [5, 16, 32],
        [15, 16, 33],
        [5, 16, 32],
    ]


def test_word_vectors_from_a_file(tmp_path):
    (tmp_path / "vectors.txt").write_text("3 2\n/c/en/dam 1 0\n/c/fr/pain 9 9\n/c/zh/大坝 -1 0\n")
    vectors = file_vectors(str(tmp_path / "vectors.txt"))
    rows, lengths = vectors.rows(pl.Series(["The DAM, 这个大坝", "pain"]), 3)
    assert lengths.tolist() == [2, 0]
    assert np.sign(vectors.table[rows][:, :, 0]).tolist() == [[1, -1, 0], [0, 0, 0]]
    (tmp_path / "prose.txt").write_text("no numbers here\n")
    for name in ("prose.txt", "absent.txt"):
        with pytest.raises(InputError, match="The word vectors"):
            file_vectors(str(tmp_path / name))
