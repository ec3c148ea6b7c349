import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.features import duplicates
from rumorscope.features.duplicates import SAME_CLAIM, near_duplicates
from rumorscope.features.ngrams import fit_idf, ngram_counts, tfidf

WORDS = st.sampled_from(["the", "then", "dam", "damage", "has", "burst", "town", "大坝", "决堤了", "!"])


@given(st.lists(st.lists(WORDS, max_size=8).map(" ".join), min_size=1, max_size=30))
def test_the_search_finds_what_comparing_all_pairs_does(texts):
    news = pl.DataFrame({"title": "", "text": texts})
    counts = ngram_counts(news)
    vectors = tfidf(counts, *fit_idf(counts))
    cosines = (vectors @ vectors.T).toarray()
    np.fill_diagonal(cosines, 0)
    np.testing.assert_allclose(near_duplicates(news).toarray(), cosines * (cosines >= SAME_CLAIM), 1e-5)


def test_among_many_posts_the_graph_finds_the_same_pairs(monkeypatch):
    words = np.random.default_rng(0).integers(ord("a"), ord("z"), (300, 12, 6), np.uint8).view("S6")[..., 0]
    texts = [b" ".join(some).decode() for post in words for some in (post, post[:7])]
    news = pl.DataFrame({"title": "", "text": texts})
    scanned = near_duplicates(news)
    monkeypatch.setattr(duplicates, "MOST_SCANNED", 10)
    assert (scanned.nnz, (near_duplicates(news) != scanned).nnz) == (600, 0)
