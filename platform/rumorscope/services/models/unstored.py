"""Verdicts on posts that are not kept: no table, cache or file holds them afterwards."""

from dataclasses import replace
from typing import BinaryIO

from rumorscope.errors import InputError
from rumorscope.features.extractors import Extractors
from rumorscope.readers import ReadOptions, read_whole
from rumorscope.services.ingest import uploads
from rumorscope.services.models import prediction, registry
from rumorscope.services.models.starters import cautions, starters
from rumorscope.services.review.verdicts import fit_to_show
from rumorscope.services.workspace import Workspace
from rumorscope.store.sql import Row


def verdicts_on(workspace: Workspace, lines: BinaryIO, dataset: str | None = None) -> Row:
    """The JSON Lines hold whole cascades. The data set's models judge them, or with none the starters."""
    upload = uploads.keep(workspace, "posts.jsonl", lines)
    try:
        corpus, tally = read_whole(uploads.path_of(workspace, upload), ReadOptions())
    except InputError as error:
        raise InputError(uploads.without_paths(workspace, str(error))) from None
    finally:
        uploads.discard(workspace, upload)
    panel = [card["name"] for card in starters()]
    if dataset is not None:
        (row,) = workspace.datasets(dataset)
        corpus, panel = replace(corpus, platform=row["platform"]), registry.models_for(workspace, row)
    judged = prediction.judge(workspace, panel, corpus, Extractors())
    return {
        "verdicts": [fit_to_show(row) | {"id": row["news_id"]} for row in judged],
        "rejected": dict(tally.rejected),
        "cautions": cautions({row["model"] for row in judged}),
    }
