"""Emotion patterns."""

from typing import Annotated, Any

import typer

from rumorscope.cli import options
from rumorscope.cli.output import opened_workspace, print_result, print_table, say

commands = typer.Typer()


@commands.command()
def patterns(
    dataset: options.Dataset,
    support: Annotated[float, typer.Option(min=0.001, max=1, help="The least share of posts.")] = 0.02,
    confidence: Annotated[float, typer.Option(min=0, max=1, help="A rule's least confidence.")] = 0.6,
    longest: Annotated[int, typer.Option(min=2, max=5, help="The most emotions in a pattern.")] = 4,
    limit: Annotated[int, typer.Option(min=1, help="The most rows of each table. JSON has all.")] = 10,
    as_json: options.Json = False,
) -> None:
    """Find how the posts' emotions, and their order, differ between labels."""
    from rumorscope.services.investigate.patterns import emotion_patterns

    with opened_workspace() as workspace:
        found = emotion_patterns(workspace, dataset, support, confidence, longest)
    print_result(found, as_json, lambda scopes: _describe_patterns(scopes, limit))


def _describe_patterns(scopes: list[dict[str, Any]], limit: int) -> None:
    for scope in scopes:
        posts = ", ".join(f"{count:,} {label}" for label, count in scope["posts"].items())
        say(f"{scope['domain'] or 'All posts'}: {posts}. q is the p-value, corrected for the many tests.")
        for table in ("frequencies", "transitions", "patterns"):
            say()
            print_table(
                {table: " > ".join(row["emotions"])}
                | {f"in {label}": share for label, share in row["share"].items()}
                | {"q": f"{row['q']:.1g}"}
                for row in scope[table][:limit]
            )
        say()
        print_table(
            {"rules": " + ".join(row["emotions"])}
            | {name: row[name] for name in ("label", "support", "confidence", "lift")}
            | {"q": f"{row['q']:.1g}"}
            for row in scope["rules"][:limit]
        )
        say()
