"""Stories: their list, one in full, and a reviewer's corrections of the grouping."""

import getpass
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from rumorscope.cli import options
from rumorscope.cli.lists import print_list
from rumorscope.cli.output import (
    changed_workspace,
    opened_workspace,
    print_json,
    print_result,
    print_table,
    say,
)
from rumorscope.errors import InputError
from rumorscope.phrases import counted, decision_text

if TYPE_CHECKING:
    from rumorscope.services import Workspace
    from rumorscope.services.claims.stories.listing import Story

SHOWN = 20

commands = typer.Typer()


@commands.command()
def stories(
    story: Annotated[int | None, Argument(metavar="[ID]", help="One story to show in full.")] = None,
    dataset: options.AnyDataset = None,
    flag: options.Flag = None,
    since: options.Since = None,
    search: Annotated[str | None, Option(metavar="WORDS", help="Only those with these words.")] = None,
    only_open: Annotated[bool, Option("--open", help="Only those with undecided posts.")] = False,
    limit: options.Limit = None,
    as_json: options.Json = False,
) -> None:
    """List the stories, each a claim with all its posts, in the order in which to check them."""
    from rumorscope.services.claims.stories.listing import StoryFilters, count, ranked_stories

    filters = StoryFilters.model_validate(options.filters(dataset, flag, since, search, only_open))
    with opened_workspace() as workspace:
        if story is not None:
            _show(workspace, story, as_json)
        elif as_json:
            print_json(ranked_stories(workspace, filters, limit))
        elif shown := ranked_stories(workspace, filters, limit or SHOWN):
            describe_stories(shown, count(workspace, filters))
        elif count(workspace, StoryFilters()):
            say("No story matches.")
        else:
            say("There are no stories yet. `rumorscope analyze PATH` loads posts and groups them.")


@commands.command()
def regroup(
    story: Annotated[int, Argument(metavar="ID", help="The story.")],
    into: Annotated[
        int | None,
        Option(metavar="ID", help="Merge it into this story or, with --post, move those posts there."),
    ] = None,
    post: Annotated[
        list[str] | None,
        Option(metavar="ID", help="A post to move. With no --into, they become a new story."),
    ] = None,
    title: Annotated[
        str | None, Option(help="The claim in your own words, for the story that results.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Merge or split a story, move its posts, or set its title. The program never undoes these."""
    from rumorscope.services.claims.stories import curating, listing
    from rumorscope.services.claims.stories.contents import posts_named

    if into is None and not post and title is None:
        raise InputError("Say what to change, with --into, --post or --title")
    with changed_workspace() as workspace:
        if post:
            story = curating.move(workspace, story, posts_named(workspace, story, post), into)
        elif into is not None:
            story = curating.merge(workspace, story, into)
        if title is not None:
            curating.set_title(workspace, story, title)
        print_result(listing.summary(workspace, story), as_json, describe_story)


def describe_stories(shown: Sequence[Story], total: int) -> None:
    """Print each story over its reasons."""
    rows = [
        {
            "priority": f"{story['priority']:.2f}",
            "flag": story["flag"] or "-",
            "story": str(story["id"]),
            "posts": story["posts"],
            "corrections": story["corrections"] or None,
            "reach": story["reach"],
            "decision": _decision(story),
            "title": story["title"] or "(no text)",
        }
        for story in shown
    ]
    print_list(rows, [[reason["summary"] for reason in story["reasons"]] for story in shown])
    say(
        f"{len(shown):,} of {counted(total, 'story', 'stories')}. `rumorscope stories ID` opens one"
        + ("; --limit lists more." if total > len(shown) else ".")
    )
    say("A priority says what to check first, not what is false.")
    if synthetic := sum(story["synthetic"] for story in shown):
        which = "All" if synthetic == len(shown) else f"{synthetic:,}"
        say(f"{which} of these: synthetic, not real posts.")


def describe_story(story: Any) -> None:
    say(f"Story {story['id']}{', which is synthetic' * story['synthetic']}: {story['title'] or '(no text)'}")
    first = f" First seen {story['first_seen']:%Y-%m-%d %H:%M} UTC." if story["first_seen"] else ""
    say(f"{counted(story['posts'], 'post')} and {counted(story['corrections'], 'correction')}.{first}")
    decided = f" The desk decided: {_decision(story)}." if story["decision"] else ""
    say(f"Priority {story['priority']:.2f}, {story['flag'] or 'no flag'}.{decided}")
    for reason in story["reasons"]:
        say(f"  {reason['summary']}")


def _decision(story: Story) -> str | None:
    to_confirm = f" ({story['undecided']:,} to confirm)" if story["undecided"] else ""
    return story["decision"] and story["decision"] + to_confirm


def _show(workspace: Workspace, story_id: int, as_json: bool) -> None:
    from rumorscope.services.claims.stories.review import note_view
    from rumorscope.services.investigate.story import show

    story = show(workspace, story_id)
    posts = [(post["dataset"], post["id"]) for post in story["asserting_posts"]]
    note_view(workspace, story["id"], getpass.getuser(), posts)
    print_result(story, as_json, _describe_in_full)


def _describe_in_full(story: dict[str, Any]) -> None:
    def listed(posts: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [post | {"decision": decision_text(post)} for post in posts]

    describe_story(story)
    of_a_post = ["posted_at", "dataset", "id", "reach", "decision", "text"]
    sections = {
        "Decisions:": (story["history"], None),
        "Fact-checks:": (story["fact_checks"], ["rating", "publisher", "url", "claim"]),
        "Platforms:": (story["platforms"], None),
        "Stages:": (story["stages"], None),
        "Posts that assert it:": (listed(story["asserting_posts"]), of_a_post),
        "Corrections and denials:": (listed(story["correcting_posts"]), of_a_post),
    }
    for heading, (rows, columns) in sections.items():
        if rows:
            say()
            say(heading)
            print_table(rows, columns)
    if story["undecided"] and story["posts"]:
        say()
        say(
            f"`rumorscope review --story {story['id']} --decision {story['decision'] or 'D'}` "
            "decides the posts that assert it. --leave-out ID spares one."
        )
