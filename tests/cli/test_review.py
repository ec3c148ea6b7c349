from rumorscope.services.review import cases
from support import post, store


def test_a_colleagues_case_is_changed_only_by_someone_who_has_read_it(cli, embedded):
    store(embedded, [post("a"), post("b")])

    def review(news_id, reviewer, *more):
        return cli("review", news_id, "--reviewer", reviewer, "--json", *more)

    review("a", "ana", "--decision", "real")
    assert review("a", "ana", "--decision", "Fake").json["decision"] == "fake"
    refused = review("a", "ben", "--decision", "real")
    assert (refused.code, "ana has decided" in refused.err, "--seen 2" in refused.err) == (2, True, True)
    assert "ana changed this case" in review("a", "ben", "--decision", "real", "--seen", 1).err
    assert review("a", "ben", "--decision", "real", "--seen", 2).json["version"] == 3

    cases.assign(embedded, "default", "b", "ben", 0, "ben")
    assert review("b", "ana", "--decision", "fake").code == 2
    history = review("b", "ben", "--decision", "fake").json["history"]
    assert [(one["kind"], one["text"]) for one in history] == [("assignment", "ben"), ("decision", "fake")]
    assert "Version 2: fake, assigned to ben." in cli("review", "b").out
