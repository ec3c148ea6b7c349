"""Lets through Cypher that only reads the graph. The engines' read-only modes still reach files and URLs.

A clause can begin only at the start, or where an operand has just ended. A word in those places must be one
of `KEYWORDS`, and a word before a bracket one of `FUNCTIONS`. The engine gets the judged tokens without the
comments, since the two engines disagree on where a comment ends.
"""

import re
from difflib import get_close_matches
from typing import NamedTuple

from rumorscope.errors import InputError


def _words(text: str) -> frozenset[str]:
    return frozenset(text.upper().split())


LONGEST, DEEPEST = 20_000, 40
OPENINGS = _words("match optional with unwind return")
KEYWORDS = OPENINGS | _words("""
    where order by skip limit union all distinct as asc ascending desc descending
    and or xor not in is null starts ends contains case when then else end exists count collect shortest
""")
OPERANDS = _words("null end asc ascending desc descending")  # keywords after which no operand is due
FUNCTIONS = _words("""
    avg max min sum stdev stdevp percentilecont percentiledisc
    any none single coalesce nullif isempty size length head last tail range reverse keys properties
    id elementid label labels type nodes relationships rels startnode endnode shortestpath allshortestpaths
    abs ceil floor round sign sqrt exp ln log log2 log10 pow pi rand sin cos tan isnan
    left right lower upper tolower toupper trim ltrim rtrim replace split substring concat
    regexp_matches regexp_extract regexp_replace string_split levenshtein
    list_contains list_distinct list_sort list_slice list_sum list_filter list_transform
    cast toboolean tofloat tointeger tostring string
    date datetime localdatetime duration timestamp interval date_part date_trunc to_timestamp epoch_ms
    date.truncate datetime.truncate localdatetime.truncate datetime.fromepoch duration.between
    duration.inseconds
""")
QUANTIFIERS = _words("all any none single")
SHORT_RANGE = re.compile(r"RANGE\(\d{1,4},\d{1,4}[,)]")
# A second line: a keyword can be a variable too, and then hides where an operand ends.
NEVER_VARIABLES = _words("call load create merge insert set delete detach nodetach remove foreach copy use")

TOKEN = re.compile(
    r"""(?P<blank> \s+ | //[^\r\n]* | /\*.*?\*/ )
    | (?P<value> '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" | [0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?(?!\w) )
    | (?P<parameter> \$[^\W\d]\w* )
    | (?P<quoted> (?:`[^`]*`)+ )
    | (?P<word> [^\W\d]\w* )
    | (?P<symbol> \.\. | /(?!\*) | [-+*%^=<>!~|&:,.;()\[\]{}] )
    | (?P<unknown> . )""",
    re.VERBOSE | re.DOTALL,
)
# Neo4j decodes these before it reads the query, so one could end a string.
HIDDEN_CHARACTER = re.compile(r"\\u(?:u|00[0-7])|\\U0000|[\0\ud800-\udfff]")


class Token(NamedTuple):
    kind: str
    text: str


class Checked(NamedTuple):
    statement: str
    parameters: list[str]
    takes_limit: bool  # a LIMIT may be added at its end


def check(text: str) -> Checked:
    """Raises InputError, naming the first token that is not allowed."""
    if len(text) > LONGEST:
        raise InputError(f"A query takes at most {LONGEST:,} characters")
    if HIDDEN_CHARACTER.search(text):
        raise InputError(
            r"Write ASCII characters as themselves, not as \u escapes, and no NUL or broken Unicode"
        )
    found = [Token(str(match.lastgroup), match[0]) for match in TOKEN.finditer(text)]
    while found and (found[-1].kind == "blank" or found[-1].text == ";"):
        found.pop()
    tokens = [token for token in found if token.kind != "blank"]
    if not tokens or tokens[0].text.upper() not in OPENINGS:
        raise InputError(
            "A query starts with a reading clause: MATCH, OPTIONAL MATCH, WITH, UNWIND or RETURN"
        )
    _check_loops([token.text.upper() for token in tokens])
    keywords = _judge(tokens)
    if "RETURN" not in keywords:
        raise InputError("A query needs a RETURN")
    return Checked(
        "".join(re.sub(r"[^\n]", " ", text) if kind == "blank" else text for kind, text in found),
        sorted({token.text[1:] for token in tokens if token.kind == "parameter"}),
        "LIMIT" not in keywords[keywords.index("RETURN") :] and "UNION" not in keywords,
    )


def _check_loops(texts: list[str]) -> None:
    """Neo4j cannot stop a query in the middle of an expression, so no expression may loop for long."""
    is_loop: list[bool] = []  # for each open bracket
    for at, text in enumerate(texts[1:], 1):
        if text in ("(", "[", "{"):
            is_loop.append(texts[at + 2 : at + 3] == ["IN"] and (text == "[" or texts[at - 1] in QUANTIFIERS))
        elif text in (")", "]", "}"):
            del is_loop[-1:]
        if len(is_loop) > DEEPEST:
            raise InputError(f"A query nests at most {DEEPEST} brackets")
        if sum(is_loop) > 1:
            raise InputError("A loop over a list may not hold another. Use UNWIND for one of them.")
        if text == "~":
            raise InputError(
                "=~ is not allowed, as Neo4j cannot stop a regular expression that runs away. Use "
                "toLower(TEXT) CONTAINS 'word' or, on the embedded graph, regexp_matches(TEXT, PATTERN)."
            )
        call = "".join(texts[at : at + 6])
        if call.startswith("RANGE(") and texts[at - 1] != "UNWIND" and not SHORT_RANGE.match(call):
            raise InputError("range() must follow UNWIND, unless its ends are numbers under 10,000")


def _judge(tokens: list[Token]) -> list[str]:
    """Gives the keywords that it met."""
    keywords, texts = [], ["", *(token.text.upper() for token in tokens), ""]
    operand_ended = False
    for at, (kind, text) in enumerate(tokens, 1):
        before, word, after = texts[at - 1 : at + 2]
        if kind == "unknown":
            raise InputError(f"The query has a stray {text!r}. Is a string or a comment left open?")
        if text == ";":
            raise InputError("Give one statement at a time")
        if kind == "symbol":
            operand_ended = text in ")]}"
            continue
        is_name = before in (".", "AS") or after == ":"
        if word in KEYWORDS and (operand_ended or not is_name):
            keywords.append(word)
            operand_ended = word in OPERANDS
            continue
        if operand_ended or (word in NEVER_VARIABLES and not is_name and before != ":"):
            raise InputError(_unexpected(text[:40]))
        if after == "(" and (name := _dotted_name(texts, at)) not in FUNCTIONS:
            raise InputError(f"{name.lower()[:80]} is not among the functions that a query may use")
        operand_ended = True
    return keywords


def _unexpected(text: str) -> str:
    if text.upper() in NEVER_VARIABLES:
        return (
            f"{text} is not allowed here: a query may only read the graph. "
            "If it is a variable, put it in `backticks`."
        )
    guesses = get_close_matches(text.upper(), sorted(KEYWORDS), 1, 0.7)
    hint = (
        f"Is it a misspelling of {guesses[0]}?" if guesses else "Is a comma or a keyword missing before it?"
    )
    return f"{text} is not allowed here. {hint}"


def _dotted_name(texts: list[str], end: int) -> str:
    start = end
    while texts[start - 1] == ".":
        start -= 2
    return "".join(texts[start : end + 1])
