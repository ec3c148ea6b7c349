"""Claims, fact-checks, coordination and exports."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from rumorscope.cli import options
from rumorscope.cli.output import (
    changed_workspace,
    opened_workspace,
    print_json,
    print_result,
    print_table,
    say,
)
from rumorscope.cli.results import SHOWN, describe_same_claim
from rumorscope.errors import InputError

Encode = Annotated[
    bool, Option("--encode/--no-encode", help="Run the text encoder on new texts, to match by meaning too.")
]

commands = typer.Typer()


@commands.command()
def claims(
    news_id: Annotated[str | None, Argument(help="A cascade whose matches to show.")] = None,
    dataset: options.AnyDataset = None,
    encode: Encode = True,
    as_json: options.Json = False,
) -> None:
    """Link the posts that make the same claim, or show one cascade's matches."""
    from rumorscope.services.claims.linking import link_claims
    from rumorscope.services.claims.same_claim import same_claim
    from rumorscope.services.pipeline.ranking import update_priorities

    with changed_workspace() as workspace:
        linked = link_claims(workspace, None if encode and news_id else encode)
        update_priorities(workspace)
        if news_id is None:
            print_result(
                linked, as_json, lambda _: say(f"Looked for the matches of {linked['linked']:,} texts.")
            )
            return
        same = same_claim(workspace, news_id, dataset)
    print_result(same, as_json, describe_same_claim if any(same.values()) else lambda _: say("No match."))


@commands.command("fact-checks")
def fact_checks(
    files: Annotated[list[Path] | None, Argument(help="ClaimReview JSON to import.")] = None,
    dataset: options.AnyDataset = None,
    encode: Encode = True,
    limit: options.Limit = None,
    as_json: options.Json = False,
) -> None:
    """Import fact-checks, and list the posts that match one."""
    from rumorscope.services.claims.fact_checks import checked_posts, import_fact_checks
    from rumorscope.services.pipeline.ranking import update_priorities

    def describe(result: dict[str, Any]) -> None:
        if files:
            say(
                "Added {added:,} fact-checks. {known:,} were known; {without_claim:,} state no claim.".format(
                    **result
                )
            )
        print_table(
            {"dataset": match["dataset"], "id": match["id"], "text": match["text"]}
            | {"the post": match["stance"], "the claim": match["claim"], "rated": match["rating"]}
            | {"by": match["publisher"]}
            for match in result["matches"]
        )

    with changed_workspace() as workspace:
        workspace.datasets(dataset)
        imported = import_fact_checks(workspace, files, encode) if files else {}
        if files:
            update_priorities(workspace)
        matches = checked_posts(workspace, dataset, limit or (None if as_json else SHOWN))
    print_result({**imported, "matches": matches}, as_json, describe)


@commands.command()
def coordination(
    dataset: options.AnyDataset = None,
    window: Annotated[float | None, Option(help="In seconds. Default: as last time, or 60.")] = None,
    false_discovery: Annotated[
        float | None,
        Option(help="The share of found pairs that may be chance. Default: as last time, or 0.01."),
    ] = None,
    group: Annotated[
        int | None, Option(help="Show this group's pairs, and the posts that link them.")
    ] = None,
    limit: options.Limit = None,
    as_json: options.Json = False,
) -> None:
    """Find groups of accounts that repost, write or link the same things at the same time."""
    from rumorscope.services.pipeline.coordination import coordinated_groups
    from rumorscope.services.pipeline.groups import search_and_rank

    with opened_workspace() as workspace:
        search_and_rank(workspace, dataset, window, false_discovery)
        groups = [
            found for found in coordinated_groups(workspace, dataset) if group in (None, found["group"])
        ]
    if group is not None and not groups:
        raise InputError(f"There is no group {group}")
    if as_json:
        print_json(groups[:limit])
    else:
        (_describe_groups if group is None else _describe_pairs)(groups, limit or SHOWN)


@commands.command()
def export(
    kind: Annotated[
        str,
        Argument(
            help="verdicts, stories, features, cascade, network, co-engagement, coordination, claims, "
            "reviews or report."
        ),
    ],
    file: Annotated[Path, Argument(help="Its suffix names the format: see docs/exports.md.")],
    dataset: options.AnyDataset = None,
    news_id: Annotated[str | None, Option("--id", help="The cascade, for `cascade` and `report`.")] = None,
    story: Annotated[
        int | None,
        Option(
            min=1,
            max=2**31 - 1,
            metavar="ID",
            help="The story, for `report`, `reviews`, `network` and `verdicts`.",
        ),
    ] = None,
    names: Annotated[bool, Option("--names", help="Keep accounts' ids and mentions as they are.")] = False,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write results to a file, with accounts pseudonymised."""
    from rumorscope.services.export import export_file
    from rumorscope.services.review.ranked import Filters

    with opened_workspace() as workspace:
        made = export_file(
            workspace,
            kind,
            file,
            force,
            dataset=dataset,
            news_id=news_id,
            names=names,
            filters=Filters(story=story),
        )
    print_result(made, as_json, lambda _: say(f"Wrote {file} ({made['bytes']:,} bytes)."))


def _describe_groups(groups: list[dict[str, Any]], limit: int) -> None:
    print_table(
        {name: group[name] for name in ("dataset", "group")}
        | {
            "accounts": len(group["accounts"]),
            "pairs": len(group["pairs"]),
            "signals": ", ".join(group["signals"]),
        }
        | {"most shared": max(pair["shared"] for pair in group["pairs"])}
        for group in groups[:limit]
    )
    if groups:
        say(f"{len(groups[:limit]):,} of {len(groups):,} groups. --group N shows the evidence for one.")
        say("Acting together is no proof of intent: followers of one account can react as quickly.")


def _describe_pairs(groups: list[dict[str, Any]], limit: int) -> None:
    for group in groups:
        say(f"Group {group['group']} of {group['dataset']}: {', '.join(group['accounts'])}")
        for pair in group["pairs"][:limit]:
            say()
            say(
                "{account} and {other}: the same {signal} {shared} times, where chance gives {expected:.2g} "
                "(q = {q:.1g})".format(**pair)
            )
            print_table(pair["evidence"])
