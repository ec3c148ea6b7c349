"""Every name here resolves, through a stub, to a stand-in of the test's own."""

import socket

import pytest

from benchmarks.watches.stand_ins import StandIn, reply
from rumorscope.errors import InputError
from rumorscope.services.ingest.fetching import fetch_thread, is_thread_address
from rumorscope.sources import guard
from watches.steps import add, collect_until, error_of, posts, texts


@pytest.fixture
def inner():
    with StandIn("127.0.0.2") as server:
        yield server


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Each name's addresses, for one look-up after another. The last stay."""
    names = {"open.test": [["127.0.0.1"]], "inner.test": [["127.0.0.2"]]}

    def resolve(host, port, *_, **__):
        host = host.decode() if isinstance(host, bytes) else host
        answers = names.get(host) or [[host if host in ("127.0.0.1", "127.0.0.2") else "127.0.0.1"]]
        addresses = answers.pop(0) if len(answers) > 1 else answers[0]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (one, port or 0)) for one in addresses]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setenv("no_proxy", "*")
    return names


@pytest.fixture
def open_server(mastodon, monkeypatch):
    """The address of the Mastodon stand-in, which counts as public. The `inner` one does not."""
    monkeypatch.setattr(guard, "is_public", "127.0.0.1".__eq__)
    return mastodon.url.replace("127.0.0.1", "open.test")


def test_which_addresses_are_public():
    private = (
        "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1 fe80::1"
    )
    private += " fd00::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::"
    assert list(filter(guard.is_public, private.split())) == []
    assert all(map(guard.is_public, ["93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34"]))


def test_which_texts_are_addresses_of_threads():
    threads = [
        " https://bsky.app/profile/ana.bsky.social/post/3kabc?ref=x ",
        "bsky.app/profile/did:plc:abc/post/3kabc/quotes",
        "at://did:plc:abc/app.bsky.feed.post/3kabc",
        "https://mastodon.social/@ana@other.example/1234/",
        "https://mastodon.social/users/ana/statuses/1234",
    ]
    others = ["dam", "https://bsky.app/profile/ana.bsky.social", "https://x.com/a/status/1", "ftp://a.b/@c/1"]
    assert list(filter(is_thread_address, [*threads, *others, "https://me@a.b/@c/1"])) == threads


def test_a_bluesky_thread_is_fetched_whole_from_any_of_its_posts(embedded, bluesky):
    chain = [root := bluesky.post("ana", "0")]
    for number in range(1, 25):
        chain.append(bluesky.post("ben", str(number), chain[-1], root))
    bluesky.post("cy", "Aside", root)
    address = f"https://bsky.app/profile/ben.test/post/{chain[2].rpartition('/')[2]}"
    fetched = fetch_thread(embedded, address, server=bluesky.url)
    assert (fetched.dataset, fetched.id, fetched.stored, len(posts(embedded))) == ("bluesky", root, 26, 26)
    assert fetch_thread(embedded, address, server=bluesky.url).stored == 0
    with pytest.raises(InputError, match="no such post"):
        fetch_thread(embedded, f"{address}x", server=bluesky.url)


def test_a_mastodon_thread_is_asked_of_the_address_that_was_checked(embedded, mastodon, open_server, names):
    root = mastodon.post("ana", "Root")
    answer, _ = mastodon.post("ben", "One", root), mastodon.post("cy", "Two", root)
    assert fetch_thread(embedded, f"{open_server}/@ben/{answer}").id == mastodon.statuses[root]["uri"]
    assert texts(embedded, "mastodon") == ["One", "Root", "Two"]
    assert {request.headers["Host"] for _, request in mastodon.requests} == {
        open_server.removeprefix("http://")
    }

    with pytest.raises(InputError, match="no such public post"):
        fetch_thread(embedded, f"{open_server}/@di/{mastodon.post('di', 'Secret', visibility='private')}")

    names["open.test"] = [["127.0.0.1"], ["127.0.0.2"]]
    with pytest.raises(InputError, match="private or loopback"):
        fetch_thread(embedded, f"{open_server}/@ben/{answer}")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "any.test"])
def test_a_pasted_address_never_leads_to_loopback(embedded, mastodon, host):
    with pytest.raises(InputError, match="private or loopback"):
        fetch_thread(embedded, f"{mastodon.url.replace('127.0.0.1', host)}/@ana/{mastodon.post('ana', 'Hi')}")
    assert mastodon.requests == []


def test_nor_does_a_redirect_or_a_name_with_two_addresses(embedded, mastodon, open_server, inner, names):
    for target in (inner.url, inner.url.replace("127.0.0.2", "inner.test")):
        mastodon.faults["/api/v1/statuses/1"] = [reply({}, 302, {"Location": target})]
        with pytest.raises(InputError, match="private or loopback"):
            fetch_thread(embedded, f"{open_server}/@ana/1")
    names["open.test"] = [["127.0.0.1", "127.0.0.2"]]
    with pytest.raises(InputError, match="private or loopback"):
        fetch_thread(embedded, f"{open_server}/@ana/1")
    assert (inner.requests, len(mastodon.requests)) == ([], 2)


def test_a_named_server_redirects_only_to_public_ones_and_without_its_token(
    embedded, mastodon, open_server, inner, site
):
    redirects = [reply({}, 307, {"Location": server.url}) for server in (site, *[inner] * 100)]
    mastodon.faults["/api/v1/timelines/tag/dam"] = redirects
    add(embedded, "mastodon", mastodon, tags=["dam"], token="sesame", every=0.1)
    collect_until(embedded, lambda: "private or loopback" in error_of(embedded))
    assert inner.requests == []
    assert ["Authorization" in request.headers for _, request in site.requests] == [False]
