import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorscope.errors import InputError
from rumorscope.store.graph.query.guard import check


@pytest.mark.parametrize(
    "text",
    [
        "match (n:News) where n.text contains 'CREATE (x); LOAD CSV' return n.id; // DELETE n",
        "/* CALL db.labels() */ MATCH (n) RETURN \"it's // no comment\", 'caf\\u00e9 \\' SET'",
        "MATCH (n:Set {call: 1}) RETURN n.delete, n.`load csv` AS set, {create: n.end} AS `CALL`",
        "MATCH p = (a)<-[r:WROTE|POSTED*1..3]-(b) WITH * WHERE b.x IS NOT NULL RETURN DISTINCT length(p)",
        "MATCH (n) RETURN count(*) AS count, max(n.x) AS end ORDER BY count DESC, end SKIP 1 LIMIT $n",
        "UNWIND [1.5e3, -2, .5] AS x RETURN CASE x WHEN 1 THEN true ELSE null END UNION ALL RETURN 1",
        "MATCH (u) WHERE NOT EXISTS { MATCH (u)-->() } AND (u.id STARTS WITH 'a' OR u.id = '=~') RETURN u",
        "RETURN [x IN range(1, 3) WHERE (x IN [1]) | x] AS 名, any(y IN [] WHERE y)",
        "RETURN date.truncate('day', date())",
        "OPTIONAL MATCH (n) RETURN CAST(n.risk AS INT64), n {.id}",
    ],
)
def test_reading_passes_whatever_its_strings_comments_and_names_hold(text):
    assert check(check(text).statement) == check(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("// nothing", "starts with a reading clause"),
        ("MATCH (n)", "needs a RETURN"),
        ("MATCH (n) FUTURECLAUSE n RETURN n", "FUTURECLAUSE is not allowed"),
        ("RETURN nextval('counter')", "nextval is not among the functions"),
        ("RETURN apoc . text . split('a', 'b')", "apoc.text.split is not among"),
        ("RETURN `range`(1, 2)", "not among the functions"),
        ("RETURN [x IN range(1, 200000000) | x]", "must follow UNWIND"),
        ("WITH [1] AS xs RETURN [x IN xs WHERE any(y IN xs WHERE x = y)]", "may not hold another"),
        ("MATCH (n) WHERE n.text =~ '(.*a)+b' RETURN n", "=~ is not allowed"),
        ("RETURN 'open", "left open"),
        ("RETURN 1 /* open", "left open"),
        ("RETURN " + "(" * 41 + "1" + ")" * 41, "nests at most"),
        ("RETURN '" + "x" * 20_000 + "'", "at most 20,000"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        check(text)


@given(st.text().filter(lambda text: "\0" not in text))
def test_any_text_may_stand_in_a_string_or_a_comment(text):
    text = text.replace("\\", "")
    string, comment = text.replace("'", "\\'"), text.replace("*", "")
    checked = check(f"/* {comment} */ RETURN '{string}'")
    assert checked.statement.lstrip() == f"RETURN '{string}'"


def test_a_limit_is_added_only_where_it_changes_no_row():
    texts = ["WITH 1 AS x LIMIT 5 RETURN x", "RETURN 1 limit 5", "RETURN 1 UNION RETURN 2"]
    assert [check(text).takes_limit for text in texts] == [True, False, False]
