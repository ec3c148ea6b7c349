"""Emotion patterns in a stored data set's posts."""

from typing import Any

import polars as pl

from rumorscope.analysis.patterns import find_patterns
from rumorscope.errors import InputError
from rumorscope.features.duplicates import claim_groups, near_duplicates
from rumorscope.services.workspace import Workspace, cascades


def emotion_patterns(
    workspace: Workspace, dataset: str, support: float = 0.02, confidence: float = 0.6, longest: int = 4
) -> list[dict[str, Any]]:
    extractors, model = cascades.cached_extractors(workspace), workspace.settings.affect_model
    parts = [
        extractors.with_emotion_sequences(posts, model).news
        for posts in cascades.read_posts(workspace, dataset)
    ]
    if not any(news["emotion_sequence"].list.len().sum() for news in parts):
        raise InputError(f"No post of the data set {dataset} has any words")
    news = pl.concat(parts)
    return find_patterns(
        news.with_columns(claim=claim_groups(near_duplicates(news))), support, confidence, longest
    )
