"""Running a workspace: backups, erasure and repair."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rumorscope.cli import options
from rumorscope.cli.output import opened_workspace, print_result, print_table, say
from rumorscope.errors import InputError

commands = typer.Typer()


@commands.command()
def backup(
    file: Annotated[Path, Argument(help="The archive to write.")], as_json: options.Json = False
) -> None:
    """Write the whole workspace to one archive, which restores on any engine."""
    from rumorscope.services.admin.backups import backup

    with opened_workspace() as workspace:
        print_result(
            backup(workspace, file), as_json, lambda made: say(f"Wrote {file} ({made['bytes']:,} bytes).")
        )


@commands.command()
def restore(
    file: Annotated[Path, Argument(help="An archive from `backup`.")], as_json: options.Json = False
) -> None:
    """Fill an empty workspace from a backup."""
    from rumorscope.services.admin.backups import restore

    with opened_workspace() as workspace:
        print_result(restore(workspace, file), as_json, _describe_graph)


@commands.command()
def rebuild(as_json: options.Json = False) -> None:
    """Make the cascades, their features and the graph anew from the stored posts."""
    from rumorscope.services.admin.rebuild import rebuild

    with opened_workspace() as workspace:
        print_result(rebuild(workspace), as_json, _describe_graph)


@commands.command()
def forget(
    account: Annotated[list[str] | None, Option(metavar="ID", help="An account to erase.")] = None,
    platform: Annotated[str | None, Option(help="Its platform, where there are several.")] = None,
    cascade: Annotated[list[str] | None, Option(metavar="ID", help="A cascade to erase.")] = None,
    dataset: Annotated[
        str | None, Option(help="The cascade's data set or, alone, a data set to erase.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask before erasing a whole data set.")] = False,
    lift: Annotated[bool, Option("--lift", help="Erase nothing: let later loads bring these back.")] = False,
    as_json: options.Json = False,
) -> None:
    """Erase accounts, cascades or a data set from every store, for good."""
    from rumorscope.services.admin import erasure

    def describe(result: dict[str, int]) -> None:
        say(f"Erased {result['posts']:,} posts. Source files, the inbox and backups are left as they were.")

    if bool(account) == bool(cascade or dataset) or (platform and not account):
        raise InputError("Give --account [--platform], or --cascade [--dataset], or --dataset alone")
    with opened_workspace() as workspace:
        if lift:
            lifted = erasure.lift(workspace, account or [], cascade or [], platform or dataset)
            print_result(lifted, as_json, lambda _: say("A later load may now bring these back."))
            return
        if account:
            result = erasure.forget_accounts(workspace, account, platform)
        elif cascade:
            result = erasure.forget_cascades(workspace, cascade, dataset)
        elif dataset:
            workspace.datasets(dataset)
            if not yes:
                typer.confirm(
                    f"Erase all of {dataset}, with its reviews? (--yes skips this)", abort=True, err=True
                )
            result = erasure.forget_dataset(workspace, dataset)
    print_result(result, as_json, describe)


@commands.command()
def doctor(as_json: options.Json = False) -> None:
    """Check each part of the workspace, and say how to mend what is wrong."""
    from rumorscope.services.admin.doctor import examine
    from rumorscope.settings import current_settings

    checks = examine(current_settings())
    print_result(checks, as_json, lambda checks: print_table(map(vars, checks)))
    raise typer.Exit(any(check.status == "failed" for check in checks))


@commands.command()
def migrate(as_json: options.Json = False) -> None:
    """Create or upgrade the stores now. Otherwise the first command to use them does."""
    from rumorscope.services import current_graph

    with opened_workspace() as workspace:
        stores = {"database": workspace.sql.name, "graph": current_graph(workspace).name}
    print_result(
        stores, as_json, lambda stores: say(f"{stores['database']} and {stores['graph']} are up to date.")
    )


def _describe_graph(counts: dict[str, int]) -> None:
    say("The graph holds {news:,} news, {interactions:,} interactions and {users:,} users.".format(**counts))
