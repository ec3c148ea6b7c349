"""Through Python, with no workspace."""

import warnings
from functools import cache, partial
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

import rumorscope
from benchmarks.measuring import timed
from benchmarks.plain_segmentation import plain_features, plain_stages
from benchmarks.speed.inputs import Sample, report
from rumorscope.corpus import Corpus
from rumorscope.defaults import AFFECT_MODEL, TEXT_ENCODER
from rumorscope.features.extractors import Extractors
from rumorscope.features.lifecycle import Segmentation, with_stages
from rumorscope.features.stages import stage_features
from rumorscope.features.text import body_text, encode
from rumorscope.services.models.starters import FOLDER

SEGMENTED, ENCODED = 1000, 600  # cascades and posts; the plain ways would take minutes for all


@cache
def _read(source: Path) -> Corpus:
    with warnings.catch_warnings(action="ignore"):
        return rumorscope.read(source)


def in_memory(sample: Sample) -> None:
    _read.cache_clear()
    corpus, seconds, _ = timed(partial(_read, sample.source))
    report(sample.name, "Python", "read", f"{seconds:.2f} s")
    detector = rumorscope.load_detector(FOLDER / sample.starter.removeprefix("starter-"))
    detector.predict_proba(corpus.select(corpus.news["id"].head(1)))
    report(
        sample.name, "Python", "predict_proba", f"{timed(partial(detector.predict_proba, corpus))[1]:.2f} s"
    )


def segmentation(sample: Sample) -> None:
    """The plain version has the paper's segmentation, and the two must agree."""
    corpus = _read(sample.source)
    corpus = Extractors().with_affect(
        corpus.select(corpus.news["id"].sample(SEGMENTED, seed=0)), AFFECT_MODEL
    )
    rows = corpus.interactions.select("news_id", "user_id", "age", "valence")
    lists = rows.group_by("news_id", maintain_order=True).all().rows()

    def plain() -> pl.DataFrame:
        found = [
            {"news_id": news_id} | plain_features(plain_stages(ages), ages, valences, users)
            for news_id, users, ages, valences in lists
        ]
        return pl.DataFrame(found, infer_schema_length=None)

    def ours(kind: Segmentation) -> pl.DataFrame:
        return stage_features(corpus.news, with_stages(rows, kind))

    expected, slow, _ = timed(plain)
    assert_frame_equal(
        ours("paper").join(expected, on="news_id", how="semi")[expected.columns].sort("news_id"),
        expected.sort("news_id"),
        check_dtypes=False,
        abs_tol=1e-6,
    )
    kinds: tuple[Segmentation, ...] = ("pace", "paper")
    for kind in kinds:
        quick = median(timed(partial(ours, kind))[1] for _ in range(5))
        report(
            sample.name,
            "Python",
            f"stages and features, {kind}",
            f"{quick:.3f} s against {slow:.1f} s: {slow / quick:.1f}x",
        )


def encoder(sample: Sample) -> None:
    """Against sentence-transformers as it comes, and at our precision, which depends on the processor."""
    from sentence_transformers import SentenceTransformer

    from rumorscope.features.packed_bert import has_bfloat16

    texts = _read(sample.source).news.select(body_text()).to_series().sample(ENCODED, seed=0).to_list()
    encode(TEXT_ENCODER, texts[:32])
    ours, quick, _ = timed(partial(encode, TEXT_ENCODER, texts))
    for precision in ("float32", *["bfloat16"] * has_bfloat16()):
        library = SentenceTransformer(TEXT_ENCODER, model_kwargs={"dtype": precision})
        library.encode(texts[:32])
        theirs, slow, _ = timed(partial(library.encode, texts))
        cosine = ((theirs * ours).sum(axis=1) / np.linalg.norm(theirs, axis=1)).min()
        figure = f"{quick:.1f} s against {slow:.1f} s: {slow / quick:.1f}x, least cosine {cosine:.5f}"
        report(sample.name, "Python", f"encoder, against {precision}", figure)
