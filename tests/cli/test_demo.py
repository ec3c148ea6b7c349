import polars as pl

from rumorscope.store.sql import tables


def test_the_demos_fact_checks_match_no_real_post_and_go_with_it(cli, tmp_path, embedded):
    demo = cli("demo", "--json").json
    assert {(row["label"], row["synthetic"], row["risk"]) for row in demo["verdicts"]} == {(None, True, None)}
    assert {row["flag"] for row in demo["verdicts"]} == {
        "repeat",
        "correction",
        "disputed",
        "claim",
        "chatter",
    }
    assert cli("demo", "--json").json["load"]["stored"] == 0

    (hoax,) = (row for row in demo["verdicts"] if row["id"] == "dam-3")
    pl.DataFrame({"id": ["real"], "text": [hoax["text"]]}).write_csv(tmp_path / "real.csv")
    (real,) = cli("analyze", tmp_path / "real.csv", "--json").json["verdicts"]
    assert (hoax["flag"], real["flag"], real["story"] == hoax["story"]) == ("repeat", "claim", False)

    for name in ("demo", "demo-chat"):
        assert embedded.sql.rows(tables.fact_checks.select())
        assert cli("forget", "--dataset", name, "--yes").code == 0
    assert not embedded.sql.rows(tables.fact_checks.select())
