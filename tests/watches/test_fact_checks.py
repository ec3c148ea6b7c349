import logging
from zipfile import ZipFile

import sqlalchemy as sa

from benchmarks.watches.stand_ins import reply
from rumorscope.services.admin.backups import backup, restore
from rumorscope.services.ingest.watches import add_watch, find_watch, list_watches
from rumorscope.sources.options import Options
from rumorscope.store.sql import tables
from support import separate_workspace
from watches.steps import add, collect_until, error_of

SEARCH = "/v1alpha1/claims:search"


def claims(workspace):
    return sorted(workspace.sql.values(sa.select(tables.fact_checks.c.claim)))


def found(claim, **more):
    review = {
        "publisher": {"name": "Checker"},
        "url": f"https://checker.test/{claim}",
        "textualRating": "False",
    }
    return reply({"claims": [{"text": claim, "claimReview": [review]}]} | more)


def test_a_feed_is_read_again_only_if_it_has_changed(embedded, site):
    review = {"@type": "ClaimReview", "claimReviewed": "The dam burst", "url": "https://checker.test/1"}
    feed = {"@type": "DataFeed", "dataFeedElement": [{"item": [review]}]}
    site.faults["/"] = [reply(b"<html>Sorry</html>"), reply({}, 301, {"Location": "/feed"})]
    site.pages = {"/feed": reply(feed, 200, {"ETag": '"1"'}), "/": reply(b"", 304)}
    add(embedded, "fact-checks", site, every=0.1)
    collect_until(embedded, lambda: len(site.requests) > 4)
    assert claims(embedded) == ["The dam burst"]
    assert site.requests[3][1].headers["If-None-Match"] == '"1"'
    assert error_of(embedded).startswith("The feed")


def test_google_is_searched_by_pages_and_then_for_what_is_recent(embedded, site):
    site.faults[SEARCH] = [found("one", nextPageToken="next"), found("two")]
    site.pages[SEARCH] = reply({})
    add(embedded, "fact-checks", site, words=["dam"], languages=["en"], token="sesame", every=0.1)
    collect_until(embedded, lambda: len(site.requests) > 2)
    assert (claims(embedded), find_watch(embedded, "w").stored) == (["one", "two"], 2)
    assert [path.partition("?query=dam&languageCode=en&")[2] for path in site.asked()[:3]] == [
        "pageSize=100&key=sesame",
        "pageSize=100&pageToken=next&key=sesame",
        "maxAgeDays=7&pageSize=100&key=sesame",
    ]


def test_tokens_are_in_no_log_listing_or_backup(embedded, site, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    site.pages[SEARCH] = reply({"error": "The key sesame is wrong"}, 400)
    add(embedded, "fact-checks", site, words=["dam"], token="sesame")
    feed = site.url.replace("//", "//me:sesame@") + "/feed?format=json&api_key=sesame"
    add_watch(embedded, "feed", "fact-checks", Options(feed=feed))
    collect_until(embedded, lambda: error_of(embedded) and error_of(embedded, "feed"))
    assert site.asked("/feed")[0] == "/feed?format=json&api_key=sesame"
    assert find_watch(embedded, "feed").feed == f"{site.url}/feed?format=json"

    backup(embedded, tmp_path / "backup.zip")
    with ZipFile(tmp_path / "backup.zip") as archive:
        saved = b"".join(map(archive.read, archive.namelist())).decode()
    assert "sesame" not in f"{saved} {caplog.text} {list_watches(embedded)}"
    with separate_workspace(tmp_path / "restored") as restored:
        restore(restored, tmp_path / "backup.zip")
        collect_until(restored, lambda: "No backup holds its token" in error_of(restored))
