"""Named queries with known answers, and the guard and limits, on both engines."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import psutil
import pytest

from rumorscope.errors import InputError
from rumorscope.services.investigate.queries import named_queries, run_cypher, run_query
from rumorscope.services.pipeline.features import enrich
from rumorscope.store.graph.query.bounded import Limits
from rumorscope.store.sql import tables
from services.test_story_graph import KNOWN as ABOUT_STORIES
from support import T0, assert_same, post, state, store, wait_until

CLAIM = "The river dam has burst above town"
DAY = 86_400


@pytest.fixture
def graph(in_process):
    return in_process


def reply(id, parent, at, user, stance="comment", valence=0.0):
    return post(id, parent, at, user_id=user, text="Well", stance=stance, valence=valence)


def test_each_named_query_gives_the_known_answer(graph):
    rows = [
        post("a", text=CLAIM),
        reply("au", "a", 60, "u"),
        reply("av", "au", 120, "v", "deny"),
        reply("aw", "av", 180, "w"),
        post("b", at=600, text=f"{CLAIM} today"),
        reply("bu", "b", 780, "u"),
        reply("bv", "b", 9000, "v", "deny"),
        post("c", at=3 * DAY, text="Library hours are longer"),
        reply("cw", "c", 3 * DAY + 1, "w"),
        post("d", at=3 * DAY, text="Aliens land on the pier"),
        reply("dw", "d", 3 * DAY + 7200, "w", valence=1.0),
        reply("dx", "d", 3 * DAY + 7260, "x", valence=-1.0),
        reply("dy", "d", 3 * DAY + 7320, "y", valence=0.0),
    ]
    store(graph, rows)
    enrich(graph)
    risks = {"a": 0.9, "b": 0.8, "c": 0.1, "d": 0.7}
    verdicts = [
        {"news_id": id, "risk": risk, "verdict": "fake", "basis": "prediction"} for id, risk in risks.items()
    ]
    rest = {"dataset": "default", "model": "m", "probabilities": {}, "evidence": [], "current": True}
    graph.sql.execute(tables.verdicts.insert().values([verdict | rest for verdict in verdicts]))

    def at(seconds):
        return T0 + timedelta(seconds=seconds)

    known = {
        "riskiest": ({"limit": "3"}, "id risk", [("a", 0.9), ("b", 0.8), ("d", 0.7)]),
        "fastest-growing": ({}, "id last_hour", [("d", 3), ("c", 1)]),
        "steepest": ({"limit": 3}, "id peak_hour", [("a", 3), ("d", 3), ("b", 1)]),
        "most-viral": (
            {"limit": 2},
            "id virality depth breadth",
            [("a", pytest.approx(10 / 6), 3, 1), ("d", 1.5, 1, 3)],
        ),
        "burst-synchrony": (
            {"voices": 3},
            "id synchrony voices",
            [("a", 1, 3), ("d", pytest.approx(2.5 / 3), 3)],
        ),
        "early-amplifiers": ({}, "account cascades mean_minutes", [("u", 2, 2)]),
        "top-spreaders": ({}, "account reach cascades", [("u", 2, 1), ("v", 1, 1)]),
        "deniers": ({}, "account cascades mean_minutes", [("v", 2, 71)]),
        "denials": ({"dataset": "default", "id": "a"}, "account time minutes reach", [("v", at(120), 2, 1)]),
        "bridges": ({}, "account bridging pairs", [("w", 1, 1), ("u", 0.5, 1), ("v", 0.5, 1)]),
        "shared-audience": ({}, "id other_id shared", [("a", "b", 2), ("a", "d", 1)]),
        "path-to-root": (
            {"dataset": "default", "id": "aw"},
            "depth id account",
            [(3, "aw", "w"), (2, "av", "v"), (1, "au", "u"), (0, "a", "by-a")],
        ),
        "account-history": (
            {"platform": "default", "account": "v"},
            "time news_id",
            [(at(9000), "b"), (at(120), "a")],
        ),
        "claim-origin": ({"dataset": "default", "id": "b"}, "id time", [("a", T0), ("b", at(600))]),
        "co-engaged": ({}, "account other shared synchrony", [("u", "v", 2, 1)]),
        "datasets": ({}, "dataset news enriched interactions", [("default", 4, 4, 9)]),
    }
    assert {*known, *ABOUT_STORIES} == {query["name"] for query in named_queries(graph)}

    def answer(name):
        given, columns, _ = known[name]
        return [tuple(map(row.get, columns.split())) for row in run_query(graph, name, given).rows]

    with ThreadPoolExecutor(2) as threads:
        answers = dict(zip(known, threads.map(answer, known), strict=True))
    assert answers == {name: expected for name, (_, _, expected) in known.items()}
    assert run_query(graph, "riskiest", {"dataset": "') DELETE n //"}).rows == []

    (row,) = run_cypher(graph, "MATCH p = (u:User {id: 'by-a'})-[e:POSTED]->(n) RETURN u, e, p").rows
    assert row["u"] | {"_id": 0} == {
        "_id": 0,
        "_label": "User",
        "key": "default:by-a",
        "id": "by-a",
        "platform": "default",
    }
    assert row["e"] == {
        "_label": "POSTED",
        "_source": row["u"]["_id"],
        "_target": row["p"]["_nodes"][1]["_id"],
    }
    assert (row["p"]["_edges"], row["p"]["_nodes"][1]["posted_at"]) == ([row["e"]], T0)


def test_a_deep_path_is_whole_or_says_that_it_was_cut(graph):
    store(graph, [post("p0"), *(post(f"p{n}", f"p{n - 1}", n) for n in range(1, 1101))])
    whole, cut = (
        run_query(graph, "path-to-root", {"dataset": "default", "id": "p1100"}, rows) for rows in (2000, 1000)
    )
    assert ([row["depth"] for row in whole.rows], whole.truncated) == (list(range(1100, -1, -1)), False)
    assert (len(cut.rows), cut.truncated) == (1000, True)


@pytest.fixture
def listener():
    """A loopback server of this test's own, which notes each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_no_query_writes_reaches_a_file_or_a_server_or_runs_a_procedure(graph, tmp_path, listener):
    store(graph, [post("a", text="Hello")])
    (folder := tmp_path / "files").mkdir()
    (file := folder / "private.csv").write_text("word\nprivate\n")
    url, before = f"http://127.0.0.1:{listener.server_port}/x.csv", state(graph)
    clauses = [
        "CREATE (:User {key: 'x'})",
        "MERGE (:User {key: 'x'})",
        "MATCH (n:News) SET n.text = 'x'",
        "MATCH (n:News) REMOVE n.text",
        "MATCH (n:News) DETACH DELETE n",
        "FOREACH (x IN [1] | CREATE (:User {key: 'x'}))",
        "CALL { CREATE (:User {key: 'x'}) }",
        "CALL db.labels() YIELD label",
        "CALL `db`.`labels`() YIELD label",
        "CALL show_tables()",
        f"CALL read_csv_serial('{file}')",
        f"COPY (MATCH (n:News) RETURN n.id) TO '{folder}/out.csv'",
        f"EXPORT DATABASE '{folder}/dump'",
        f"IMPORT DATABASE '{folder}'",
        f"ATTACH '{folder}/other' AS other (dbtype lbug)",
        f"INSTALL httpfs FROM '{url}'",
        "SHOW SETTINGS",
        *(f"LOAD FROM '{source}'" for source in (file, url)),
        f"LOAD WITH HEADERS (word STRING) FROM '{file}'",
        *(f"LOAD CSV FROM '{source}' AS line" for source in (file.as_uri(), url)),
    ]
    disguises = [
        "{}",
        "WITH 1 AS one {} RETURN 1",
        "WITH 1 AS one WITH * /* a */ {} RETURN 1",
        "WITH 1 AS as WITH as {} RETURN 1",
        "WITH '\\\\' AS one // '\r{} RETURN 1",
        "WITH 1{} RETURN 1",
        "RETURN 1; {}",
        "RETURN 1 UNION {} RETURN 1",
        "RETURN EXISTS {{ {} RETURN 1 }}",
        "WITH 'a\\u0027 AS one {} RETURN 1 //' RETURN 1",
        "WITH 1 AS one // \\u000a {} \nRETURN 1",
    ]
    for clause in clauses:
        for text in (
            disguise.format(spelt) for disguise in disguises for spelt in (clause, clause.swapcase())
        ):
            with pytest.raises(InputError) as refusal:
                run_cypher(graph, text)
            assert "cannot answer" not in str(refusal.value), text  # by the guard, before any engine

    # Ladybug would not end this comment where Neo4j does.
    hidden = f"WITH 1 AS one /* **/ RETURN ' */ LOAD FROM \"{file}\" RETURN * //' AS text"
    assert run_cypher(graph, hidden).rows == [{"text": f' */ LOAD FROM "{file}" RETURN * //'}]
    with pytest.raises(InputError, match=r"(?i)cannot answer.*(read-only|read access)"):
        graph.graph.ask("CREATE (:User {key: 'x'})", {}, Limits(10, 30, 2048))
    assert (listener.paths, list(folder.iterdir())) == ([], [file])
    assert_same(state(graph), before)


def test_a_runaway_query_stops_at_its_limit_and_frees_the_graph(graph, stores):
    store(graph, pl.DataFrame([post(f"n{n}") for n in range(300)]))
    many = run_cypher(
        graph, "MATCH (a:News), (b:News), (c:News), (d:News) RETURN a.id, b.id, c.id, d.id", rows=7
    )
    assert (len(many.rows), many.truncated) == (7, True)

    others = set(psutil.Process().children())
    for endless in (
        "MATCH (a:News), (b:News), (c:News), (d:News), (e:News) "
        "WHERE size(a.id + b.id + c.id + d.id + e.id) = 99 RETURN count(*)",
        "UNWIND range(1, 9000) AS a UNWIND range(1, 9000) AS b UNWIND range(1, 9000) AS c "
        "RETURN max(a * b % c)",
    ):
        with pytest.raises(InputError, match=r"time limit of 1\.5 s"):
            run_cypher(graph, endless, seconds=1.5)
    graph.settings.query_megabytes = 256
    with pytest.raises(InputError, match=r"(?i)memory"):
        run_cypher(graph, "UNWIND range(1, 300000000) AS n RETURN size(collect(n + 1))", seconds=60)

    assert set(psutil.Process().children()) <= others
    if stores == "servers":
        with graph.graph.reading() as session:
            wait_until(lambda: session.run("SHOW TRANSACTIONS YIELD transactionId", {}).height == 1, 20)
    assert store(graph, [post("later")]).news == 1


def test_a_saved_query_is_listed_run_and_deleted(cli, embedded):
    store(embedded, [post("a", text="Hello"), post("b", text="Goodbye")])
    text = (
        "// Long posts.\n// $least: integer = 6\n"
        "MATCH (n:News) WHERE size(n.text) >= $least RETURN n.id AS id ORDER BY id"
    )
    assert cli("query", "--cypher", text, "--save", "long").code == 0
    assert "long [least=6] (saved)\n    Long posts." in cli("query").out
    assert cli("query", "long", "--json").json == [{"id": "b"}]
    cut = cli("query", "long", "--param", "least=1", "--limit", 1, "--json")
    assert (cut.json, "first 1 rows" in cut.err) == ([{"id": "a"}], True)
    assert cli("query", "long", "--source").out == f":param {{least: 6}};\n{text}\n"
    for name, refused, cause in (("riskiest", text, "own queries"), ("bad", "MATCH (n) DELETE n", "DELETE")):
        assert cause in cli("query", "--cypher", refused, "--save", name).err
    assert "Ladybug cannot answer" in cli("query", "--cypher", "MATCH (n:Nothing) RETURN n").err
    assert (cli("query", "long", "--delete").code, cli("query", "long").code) == (0, 2)
