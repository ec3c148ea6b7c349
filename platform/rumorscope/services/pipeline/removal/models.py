"""What an erasure takes out of trained models."""

from collections import defaultdict
from datetime import timedelta

import sqlalchemy as sa

from rumorscope.services.models.files import fold_folders, model_folder, new_model_folder
from rumorscope.services.pipeline.removal.shares import Share
from rumorscope.services.workspace import Workspace
from rumorscope.store import sql
from rumorscope.store.sql import Row, changes, tables

UNLISTED_MODEL_AGE = timedelta(minutes=10)  # younger files may be about to be listed by their training


def purged_models(
    workspace: Workspace, platform: str, accounts: list[str], shares: list[Share]
) -> dict[str, str]:
    """Return the new folder of each model that remembered something, by the model's name."""
    roots, purged = {share.name: list(share.roots) for share in shares}, {}
    for model in workspace.sql.rows(tables.models.select().filter_by(platform=platform)):
        if not accounts and not roots.get(model["dataset"]):
            continue
        from rumorscope.services.models.allowed import load_model  # slow to import

        old, news_ids = model_folder(workspace, model["folder"]), roots.get(model["dataset"], [])
        detectors = {
            part.relative_to(old): load_model(workspace, model, part) for part in (old, *fold_folders(old))
        }
        if sum(one.forget(platform, accounts, news_ids) for one in detectors.values()):
            with new_model_folder(workspace) as new:
                for part, detector in detectors.items():
                    detector.save(new / part)
            purged[model["name"]] = new.name
    return purged


def swap_models(connection: sa.Connection, purged: dict[str, str]) -> None:
    """Give each purged model its new folder, so that no worker keeps using the one in its memory."""
    models, verdicts, files = tables.models, tables.verdicts, tables.model_files
    for name, folder in purged.items():
        old = sa.select(models.c.folder).filter_by(name=name).scalar_subquery()
        connection.execute(files.delete().filter_by(folder=old))
        connection.execute(models.update().filter_by(name=name).values(folder=folder))
        outdating = verdicts.update().filter_by(model=name).where(verdicts.c.current).values(revision=None)
        outdated: Row = defaultdict(list)
        for dataset, news_id in connection.execute(outdating.returning(*verdicts.c[sql.CASCADE])).all():
            outdated[dataset].append(news_id)
        for dataset, news_ids in outdated.items():
            changes.note(connection, ["verdicts"], dataset, news_ids)
    is_unlisted = files.c.folder.not_in(sa.select(models.c.folder))
    connection.execute(
        files.delete().where(is_unlisted, files.c.created_at < tables.now() - UNLISTED_MODEL_AGE)
    )
