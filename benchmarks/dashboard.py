"""The dashboard's callbacks over HTTP: one user, then twenty, then twenty beside a load.

Usage: python -m benchmarks.dashboard DATASET

It serves the workspace that the `RUMORSCOPE_*` variables name, whose team must have no admin. The last part
adds synthetic cascades to it, so use a copy.
"""

import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import numpy as np

from benchmarks.measuring import RUMORSCOPE
from benchmarks.visiting import Call, Visitor, serving
from rumorscope.services import open_workspace
from rumorscope.services.review.ranked import Filters, ranked_cascades

VISITS, USERS, VISITS_EACH = 40, 20, 2
PAGES = {"/": "stories", "/story": "story", "/posts": "triage", "/cascade": "cascade"}
SORTS = ("priority", "risk", "reach", "growth", "newest")


def visits(dataset: str, stories: dict[str, int]) -> Iterator[tuple[str, ...]]:
    """A page of stories and of triage, a story and one of its cascades. No cascade comes twice.

    A story comes as often as it has posts, so the large ones weigh most.
    """
    dice = random.Random(0)
    for news_id in dice.sample(sorted(stories), len(stories)):
        filters = dice.choice(
            [{}, {"dataset": dataset}, {"status": "open"}, {"search": dice.choice("的是了ae")}]
        )
        triage = filters | {"sort": dice.choice(SORTS), "page": str(dice.randint(1, 5))}
        yield (
            f"/?{urlencode(filters | {'page': triage['page']})}",
            f"/story?id={stories[news_id]}",
            f"/posts?{urlencode(triage)}",
            f"/cascade?{urlencode({'dataset': dataset, 'id': news_id})}",
        )


def browse(link: str, plan: list[tuple[str, ...]], goes_on: Callable[[], bool] = lambda: True) -> list[Call]:
    visitor, calls = Visitor(link), []
    for address in (address for visit in plan for address in visit if goes_on()):
        page, *panels = visitor.open(address)
        page.name = f"{PAGES[address.partition('?')[0]]}-page"
        calls += [page, *panels]
    return calls


def report(title: str, calls: list[Call], by_callback: bool = False) -> None:
    failed, waiting = sum(call.has_failed for call in calls), sum(call.is_waiting for call in calls)
    print(f"{title}: {len(calls):,} calls, {failed} errors, {waiting} retries, load {os.getloadavg()[0]:.1f}")
    groups = defaultdict(list)
    for call in calls:
        for name in {call.name.partition("-")[0], *[call.name] * by_callback}:
            groups[name].append(1000 * call.seconds)
    for name, times in sorted(groups.items()):
        print(
            "  {:<20} median {:6.0f} ms   p95 {:6.0f} ms".format(name, *np.percentile(times, [50, 95])),
            flush=True,
        )


def main(dataset: str) -> None:
    with open_workspace() as workspace:
        planned = visits(
            dataset,
            {row["id"]: row["story"] or 0 for row in ranked_cascades(workspace, Filters(dataset=dataset))},
        )

    def plan(count: int) -> list[tuple[str, ...]]:
        return [next(planned) for _ in range(count)]

    with serving(os.environ) as link, ThreadPoolExecutor(USERS) as users:

        def crowd(count: int, goes_on: Callable[[], bool] = lambda: True) -> list[Call]:
            browsing = [users.submit(browse, link, plan(count), goes_on) for _ in range(USERS)]
            return [call for user in browsing for call in user.result()]

        while any(call.is_waiting for call in browse(link, plan(3))):  # until the models have loaded
            time.sleep(1)
        report("One user", browse(link, plan(VISITS)), by_callback=True)
        report(f"{USERS} users", crowd(VISITS_EACH))
        demo = ["demo", "--detector", "tfidf", "--json", "--seed", str(int(time.time()))]
        with subprocess.Popen(
            [*RUMORSCOPE, *demo], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as writer:
            report(f"{USERS} users beside a load and its scoring", crowd(50, lambda: writer.poll() is None))
        print(f"The writer exited with {writer.returncode}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
