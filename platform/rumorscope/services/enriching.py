"""Affect, stages, shape and edge weights, for the cascades that lack them."""

import json
from typing import Any

import polars as pl
import sqlalchemy as sa

from rumorscope.affect import load_model
from rumorscope.analysis.shape import burst_synchrony, cascade_shapes
from rumorscope.corpus import Corpus
from rumorscope.features.edges import engagements
from rumorscope.features.lifecycle import with_stages
from rumorscope.features.stages import stage_features
from rumorscope.services import cascades, claims, coordination, jobs
from rumorscope.services.workspace import Workspace
from rumorscope.store import graph_rows, sql, tables

Recipe = dict[str, Any]


def enrich(workspace: Workspace, dataset: str | None = None) -> dict[str, int]:
    """Features for each stale cascade, then what spans cascades: networks, claims and coordination."""
    outcome = update_features(workspace, dataset)
    fresh = workspace.sql.values(sa.select(tables.networks.c.platform).filter_by(whole=True))
    stale = sorted({row["platform"] for row in workspace.datasets(dataset)} - set(fresh))
    jobs.run(workspace, "network", [{"platform": platform} for platform in stale])
    claims.link_claims(workspace)
    coordination.repeat_searches(workspace, dataset)
    return {"enriched": outcome.total, "set_aside": outcome.set_aside}


def update_features(workspace: Workspace, dataset: str | None = None) -> jobs.Outcome:
    recipe = recipe_of(workspace)
    features = tables.stage_features
    is_fresh = sa.exists().where(tables.same_cascade(features, tables.cascades), _made_by(recipe))
    work = [
        {"dataset": row["name"], "news_ids": news_ids, "recipe": recipe}
        for row in workspace.datasets(dataset)
        for news_ids in cascades.batches(
            workspace, cascades.stored(row["name"]).where(~is_fresh, ~jobs.is_set_aside("features"))
        )
    ]
    return jobs.run(workspace, "features", work)


def recipe_of(workspace: Workspace) -> Recipe:
    """What features depend on besides the cascade. Tasks carry it, so a worker's settings do not matter."""
    recipe = workspace.settings.model_dump(
        mode="json", include={"affect_model", "segmentation", "edge_weights"}
    )
    return recipe | {"affect_version": load_model(recipe["affect_model"]).version}


def staged(workspace: Workspace, corpus: Corpus, recipe: Recipe) -> Corpus:
    corpus = cascades.cached_extractors(workspace).with_affect(corpus, recipe["affect_model"])
    return Corpus(
        corpus.news, with_stages(corpus.interactions, recipe["segmentation"]), corpus.users, corpus.platform
    )


def store_features(workspace: Workspace, job: int, dataset: str, news_ids: list[str], recipe: Recipe) -> int:
    """The step that a `cpu` worker runs."""
    corpus, revisions = cascades.read_cascades(workspace, dataset, news_ids)
    corpus = staged(workspace, corpus, recipe)
    edges = engagements(corpus.interactions, recipe["edge_weights"])
    shapes = cascade_shapes(corpus.news, corpus.interactions)
    features = stage_features(corpus.news, corpus.interactions).join(shapes, on="news_id")
    features = burst_synchrony(features, edges).with_columns(
        dataset=pl.lit(dataset),
        revision=pl.col("news_id").replace_strict(revisions, return_dtype=pl.String),
        recipe=pl.lit(_text(recipe)),
    )

    workspace.graph.make_room(corpus)
    with workspace.graph.writing() as session:
        unchanged = list(cascades.still_current(workspace, dataset, revisions))
        with workspace.sql.transaction() as connection:
            sql.delete_cascades(connection, tables.stage_features, dataset, unchanged)
            connection.execute(tables.networks.delete().filter_by(platform=corpus.platform))
        is_kept = pl.col("news_id").is_in(pl.Series(unchanged, dtype=pl.String).implode())
        graph_rows.set_affect(session, dataset, corpus.select(unchanged), edges.filter(is_kept))
        graph_rows.set_shapes(session, dataset, features.filter(is_kept))
        session.commit()
        with workspace.sql.transaction() as connection:
            sql.insert(connection, tables.stage_features, features.filter(is_kept).to_dicts())
    return len(unchanged)


def store_network(workspace: Workspace, job: int, platform: str) -> int:
    """Renews a platform's CO_ENGAGED edges. Scores do not depend on them: a model has its own snapshot."""
    from rumorscope.features.coengagement import co_engagement  # Numba is slow to import

    networks = tables.networks
    workspace.sql.execute(
        networks.delete().filter_by(platform=platform),
        networks.insert().values(platform=platform, whole=False),
    )
    parts = [graph_rows.ENGAGEMENTS.to_frame()]
    for dataset in (row["name"] for row in workspace.datasets() if row["platform"] == platform):
        for news_ids in cascades.batches(workspace, cascades.stored(dataset)):
            with workspace.graph.reading() as session:
                parts.append(graph_rows.read_engagements(session, dataset, news_ids))
    # A post in two data sets is one cascade.
    pairs = co_engagement(pl.concat(parts).unique(["user_id", "news_id"], keep="first"))
    with workspace.graph.writing() as session:
        graph_rows.set_co_engagement(session, platform, pairs)
    workspace.sql.execute(networks.update().filter_by(platform=platform).values(whole=True))
    return pairs.height


def _text(recipe: Recipe) -> str:
    return json.dumps(recipe, sort_keys=True)


def _made_by(recipe: Recipe) -> sa.ColumnElement[bool]:
    features = tables.stage_features.c
    return (features.revision == tables.cascades.c.revision) & (features.recipe == _text(recipe))
