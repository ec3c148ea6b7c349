"""Fact-checks: a ClaimReview feed by its address, and Google's Fact Check API."""

import asyncio
from datetime import datetime
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from rumorscope.errors import InputError, Unavailable
from rumorscope.readers.claimreview import fact_checks_in, read_fact_checks
from rumorscope.readers.rows import Row
from rumorscope.sources.http import Client
from rumorscope.sources.ledger import Haul, Ledger, gap, now, parse_rows, repeat_with_backoff
from rumorscope.sources.options import Options

GOOGLE = "https://factchecktools.googleapis.com"
EVERY = 3600.0
LARGEST_FEED, FEED_SECONDS = 256 * 2**20, 300.0
PAGE, MOST_PAGES = 100, 50
SPARE_DAYS = 7  # Google may list a fact-check some days after its date
VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


async def watch(options: Options, ledger: Ledger) -> None:
    read = _read_feed if options.feed else _search_google
    async with Client(options.feed or options.server or GOOGLE, named=True) as client:
        await repeat_with_backoff(ledger, lambda: read(client, options, ledger), options.every or EVERY)


async def _read_feed(client: Client, options: Options, ledger: Ledger) -> None:
    """Take the whole feed, unless the server says that it has not changed."""
    started = now()
    headers = {ask: ledger.cursor[told] for told, ask in VALIDATORS.items() if ledger.cursor.get(told)}
    answer = await client.get(client.server, headers, LARGEST_FEED, FEED_SECONDS)
    haul = Haul(reached_at=started)
    if answer.status == 200:
        haul.fact_checks = await asyncio.to_thread(_parsed, answer.body)
        haul.cursor = {told: answer.headers.get(told) for told in VALIDATORS}
    await ledger.store(haul)


def _parsed(feed: bytes) -> list[Row]:
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "feed").write_bytes(feed)
        try:
            return read_fact_checks(path)
        except InputError as error:
            raise Unavailable(str(error).replace(str(path), "The feed")) from None


async def _search_google(client: Client, options: Options, ledger: Ledger) -> None:
    """Ask for each word, publisher and language: at first for all, and then for what is recent."""
    started, last = now(), ledger.cursor.get("searched_at")
    days = (started - datetime.fromisoformat(last)).days + SPARE_DAYS if last else None
    choices = (values or (None,) for values in (options.words, options.domains, options.languages))
    for word, site, language in product(*choices):
        search = {
            "query": word,
            "reviewPublisherSiteFilter": site,
            "languageCode": language,
            "maxAgeDays": days,
        }
        token = None
        for _ in range(MOST_PAGES):
            page = await client.json(
                dict, "/v1alpha1/claims:search", **search, pageSize=PAGE, pageToken=token, key=options.token
            )
            await ledger.store(Haul(fact_checks=parse_rows(fact_checks_in, page.get("claims") or ())))
            if not (token := page.get("nextPageToken")):
                break
        else:
            reason = (
                f"Google has over {PAGE * MOST_PAGES:,} fact-checks for “{word or site}”. The rest were left."
            )
            await ledger.store(Haul(gap=gap(None, started, reason)))
    await ledger.store(Haul(cursor={"searched_at": started.isoformat()}, reached_at=started))
