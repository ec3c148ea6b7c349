"""Affect, stages, shape and edge weights, for the cascades that lack them."""

import json
from typing import Any

import polars as pl
import sqlalchemy as sa

from rumorscope.affect import load_model
from rumorscope.analysis.shape import burst_synchrony, cascade_shapes
from rumorscope.corpus import Corpus
from rumorscope.corpus.tables import conform
from rumorscope.features.edges import engagements
from rumorscope.features.lifecycle import with_stages
from rumorscope.features.stages import stage_features
from rumorscope.services import jobs
from rumorscope.services.claims import linking
from rumorscope.services.pipeline import coordination
from rumorscope.services.workspace import Workspace, cascades
from rumorscope.store import sql
from rumorscope.store.sql import changes, contents, graph_changes, tables

Recipe = dict[str, Any]
RECIPE = "features made by"  # a fact
SMALL_WORKSPACE, SMALL_CHANGE = 2000, 20  # cascades, and one in so many of them
MOST_SINGLE_CHANGES = 5000  # beyond which the graph takes all of a cascade's affect and edges


def enrich(workspace: Workspace, dataset: str | None = None, sparing: bool = False) -> dict[str, int]:
    """Features for each stale cascade, then what spans cascades: claims, networks and coordination.

    The last two read everything. With `sparing`, a small change to a large workspace leaves them to upkeep.
    """
    outcome = update_features(workspace, dataset)
    if not sparing:
        linking.link_wordings(workspace)
    platforms = {row["platform"] for row in workspace.datasets(dataset)}
    beyond = (
        sa.select(tables.cascades.c.dataset)
        .offset(max(SMALL_WORKSPACE, SMALL_CHANGE * outcome.total))
        .limit(1)
    )
    has_networks = platforms <= set(workspace.sql.values(sa.select(tables.networks.c.platform)))
    if not (sparing and has_networks and workspace.sql.values(beyond)):
        _renew_networks(workspace, platforms)
        coordination.repeat_searches(workspace, dataset)
    return {"enriched": outcome.total, "set_aside": outcome.set_aside}


def update_features(
    workspace: Workspace, dataset: str | None = None, choose: changes.Chooser | None = None
) -> jobs.Outcome:
    """Work through the cascades that the outbox lists. A change of settings lists them all."""
    recipe, features = recipe_of(workspace), tables.stage_features
    if workspace.fact(RECIPE) != _text(recipe):
        with workspace.sql.exclusive() as connection:
            for name in connection.scalars(sa.select(tables.datasets.c.name)).all():
                changes.note(connection, ["features"], name, connection.scalars(cascades.stored(name)))
            sql.set_fact(connection, RECIPE, _text(recipe))
    if dataset:
        workspace.datasets(dataset)
    is_fresh = sa.exists().where(tables.same_cascade(features, tables.cascades), _made_by(recipe))
    with changes.taking(workspace.sql, "features", dataset, choose) as listed:
        work = [
            {"dataset": name, "news_ids": id_batch, "recipe": recipe}
            for name, news_ids in listed.items()
            for wanted in sql.of_cascades(tables.cascades, name, sorted(news_ids))
            for id_batch in cascades.in_tasks(
                workspace, cascades.stored(name).where(wanted, ~is_fresh, ~jobs.is_set_aside("features"))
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
    made = {
        tables.stage_features: features.to_dicts(),
        tables.enrichments: contents.enrichment_rows(dataset, corpus, edges),
    }
    with cascades.recording(workspace, dataset, revisions) as (connection, unchanged):
        _note_for_graph(connection, dataset, set(unchanged), corpus.interactions, edges)
        for table, rows in made.items():
            sql.put(connection, table, [row for row in rows if row["news_id"] in unchanged])
        connection.execute(tables.networks.update().filter_by(platform=corpus.platform).values(whole=False))
    return len(unchanged)


def _note_for_graph(
    connection: sa.Connection,
    dataset: str,
    news_ids: set[str],
    interactions: pl.DataFrame,
    edges: pl.DataFrame,
) -> None:
    """List what differs from the stored enrichment, which a cascade keeps when it has only grown."""
    query = sa.select(tables.enrichments.c.news_id)
    kept = {
        one
        for wanted in sql.of_cascades(tables.enrichments, dataset, news_ids)
        for one in connection.scalars(query.where(wanted))
    }

    def differing(name: str, rows: pl.DataFrame, key: str) -> list[tuple[str, str]]:
        old = contents.read(connection, name, dataset, kept)
        is_same = conform(rows, old.schema).hash_rows().is_in(old.hash_rows().implode())
        return [pair for pair in rows["news_id", key].filter(~is_same).rows() if pair[0] in kept]

    if kept:
        posts, accounts = differing("affect", interactions, "id"), differing("engagements", edges, "user_id")
        if len(posts) + len(accounts) <= MOST_SINGLE_CHANGES:
            graph_changes.note(connection, "interaction", dataset, posts)
            graph_changes.note(connection, "engagement", dataset, accounts)
            graph_changes.note(connection, "verdict", dataset, kept)
            news_ids = news_ids - kept
    graph_changes.note(connection, "enrichment", dataset, news_ids)


def _renew_networks(workspace: Workspace, platforms: set[str]) -> None:
    """Their CO_ENGAGED edges are found when the graph is next written."""
    networks = tables.networks
    with workspace.sql.exclusive() as connection:
        for platform in platforms - set(
            connection.scalars(sa.select(networks.c.platform).filter_by(whole=True))
        ):
            connection.execute(networks.delete().filter_by(platform=platform))
            connection.execute(networks.insert().values(platform=platform, whole=True))
            graph_changes.note(connection, "network", platform, [platform])


def _text(recipe: Recipe) -> str:
    return json.dumps(recipe, sort_keys=True)


def _made_by(recipe: Recipe) -> sa.ColumnElement[bool]:
    features = tables.stage_features.c
    return (features.revision == tables.cascades.c.revision) & (features.recipe == _text(recipe))
