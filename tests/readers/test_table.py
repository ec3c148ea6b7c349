import csv
import io
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter

import rumorscope
from readers.samples import CASES, CLEAN, EPOCH, problems, read, whole, write
from rumorscope.errors import InputError
from rumorscope.readers import ReadOptions, ReadWarning, limits, streams
from rumorscope.readers.times import Times

HEADER, *ROWS = csv.reader(io.StringIO(CLEAN))
OBJECTS = [{name: cell for name, cell in zip(HEADER, row, strict=True) if cell} for row in ROWS]
BODY = CLEAN.partition("\n")[2]
T = "2024-05-13T08:00:00Z"


def delimited(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def workbook(sheets):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def parquet():
    pl.read_csv(CASES / "clean.csv", try_parse_dates=True).write_parquet(file := io.BytesIO())
    return file.getvalue()


DATED = [[*row[:3], datetime.fromisoformat(row[3][:-1]), *row[4:]] for row in ROWS]
SAME_AS_CLEAN = {
    "semicolons": {"a.csv": "sep=;\r\n" + delimited([HEADER, *ROWS], delimiter=";")},
    "unicode text": {"a.txt": delimited([HEADER, *ROWS], delimiter="\t").encode("utf-16")},
    "mark and old mac": {"a.CSV": CLEAN.replace("\n", "\r").encode("utf-8-sig")},
    "title and empty rows": {"a.csv": f"Export, May\n\n{CLEAN}\n  \n,,,,,\n"},
    "spaces": {"a.csv": CLEAN.replace(",u", ", u").replace('",', '" ,').replace("fake", " Fake. ")},
    "two files joined": {"a.csv": CLEAN + CLEAN},
    "usual names": {"a.csv": f"Tweet ID,inReplyTo,Author,Created At,Full_Text,LABEL\n{BODY}"},
    "row numbers": {
        "a.csv": delimited([["id", "tweet_id", *HEADER[1:]], *([n, *r] for n, r in enumerate(ROWS))])
    },
    "words for no parent": {"a.csv": CLEAN.replace(",,u1", ",NULL,u1").replace(",,u5", ",0,u5")},
    "no last empty cell": {"a.csv": CLEAN.replace(",\n", "\n")},
    "json lines": {"a.jsonl": OBJECTS},
    "json with numbers": {"a": [one | {"id": int(one["id"]), "valence": float("nan")} for one in OBJECTS]},
    "json in lists": {"a.json": {"count": 9, "news": OBJECTS[:1], "others": OBJECTS[1:]}},
    "parquet": {"a.bin": parquet()},
    "excel": {"a.xlsx": workbook({"About": [["Columns"], ["text"]], "Posts": [["May"], [], HEADER, *DATED]})},
    "news and replies apart": {
        "news.csv": delimited([["news_id", *HEADER[2:]], *([r[0], *r[2:]] for r in ROWS if not r[1])]),
        "replies.jsonl": [one for one in OBJECTS if "parent_id" in one],
    },
    "labels apart": {
        "labels.csv": delimited([["id", "label"], *([r[0], r[5]] for r in ROWS if r[5])]),
        "posts.csv": delimited(row[:5] for row in [HEADER, *ROWS]),
    },
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_a_table_as_people_save_it(tmp_path, name):
    assert whole(read(write(tmp_path, SAME_AS_CLEAN[name]))) == whole(read(CASES / "clean.csv"))


@pytest.mark.parametrize("name", ["semicolons", "json lines", "json with numbers", "parquet", "excel"])
def test_small_batches_change_nothing(tmp_path, monkeypatch, name):
    expected = whole(read(CASES / "clean.csv"))
    monkeypatch.setattr(limits, "BATCH_ROWS", 4)
    monkeypatch.setattr("rumorscope.readers.formats.HEAD_CHARACTERS", 20)
    monkeypatch.setattr("rumorscope.readers.documents.CHUNK", 7)
    assert whole(read(write(tmp_path, SAME_AS_CLEAN[name]))) == expected


@pytest.mark.parametrize(
    "stated",
    [
        "2024-05-13T13:30:00+05:30",
        "2024-05-13 03:00:00.000 -0500",
        "2024-05-13 08:00:00 UTC",
        "2024/5/13 8:00",
        "20240513T080000Z",
        "Mon, 13 May 2024 04:00:00 EDT",
        "Mon May 13 08:00:00 +0000 2024",
        "Mon May 13 2024 10:00:00 GMT+0200 (Central European Summer Time)",
        "May 13th, 2024 at 8:00 AM",
        "8:00 AM · May 13, 2024",
        "13.05.2024 08:00",
        "5/13/24 8:00",
        "2024年5月13日08:00",
        f"{EPOCH}",
        f"{EPOCH}.0",
        f"{EPOCH}000",
        f"{EPOCH}000000000",
        "45425.3333333333",
        "45425 08:00",
    ],
)
def test_spellings_of_one_time(stated):
    times = Times("a.csv", ReadOptions()).parse(pl.Series([stated, T]))
    assert times.to_list() == [datetime(2024, 5, 13, 8, tzinfo=UTC)] * 2


def test_what_is_no_time():
    stated = [
        "yesterday",
        "08:00",
        "2024-02-30",
        "2024-05-13 25:00",
        "2024-05-13 08:00 CST",
        "1.71559E+12",
        "60",
    ]
    assert Times("a.csv", ReadOptions()).parse(pl.Series(stated)).null_count() == len(stated)


@pytest.mark.parametrize(("zone", "hour"), [(None, 12), ("Asia/Shanghai", 4), ("-03:00", 15)])
def test_a_zone_applies_only_to_times_that_state_none(zone, hour):
    times = Times("a.csv", ReadOptions(timezone=zone))
    assert times.parse(pl.Series(["2024-05-13 12:00 PM", T, str(EPOCH)])).dt.hour().to_list() == [hour, 8, 8]
    assert f"read as {zone or 'UTC'}" in times.notes[0]


def test_utf8_is_never_taken_for_another_encoding(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "HEAD_BYTES", 4096)
    file = write(tmp_path, {"a.csv": f"id,text\n1,<meta charset=windows-1252>{'a ' * 5000}\n2,Ã© 坝\n"})
    assert read(file).news["text"][1] == "Ã© 坝"


def test_faulty_lines_are_rejected_with_their_numbers_and_cost_no_other(tmp_path):
    lines = [
        f'1,,{T},"two\nlines"',
        f"2,1,{T},a comma, unquoted",
        f'3,1,{T},"never closed',
        f'4,1,{T},"a" said',
    ]
    file = write(tmp_path, {"a.csv": "\n".join(["id,parent,time,text", *lines, "5,1", "Total,,,"])})
    assert problems(file) == [
        (4, "more cells than the header"),
        (5, "a quotation mark is not closed"),
        (7, "fewer cells than the header"),
        (8, "nothing but an id"),
    ]


REFUSED = {
    "ids as numbers": (
        workbook({"A": [HEADER, [int(ROWS[0][0]), *ROWS[0][1:]]]}),
        {},
        "line 2: a spreadsheet",
    ),
    "ids padded": ("id,text\n1790000000000010000,a\n1790000000000020000,b", {}, "rounded"),
    "parents as floats": (
        [{"id": "1", "parent_id": 1.79e18, "time": T}],
        {},
        "rounded the ids in 'parent_id'",
    ),
    "no id": ("which,parent_id,text\n1,,a", {}, "--column id=NAME"),
    "two text columns": ("id,text,Text\n1,a,b", {}, "line 2: two columns"),
    "both date orders": ("id,time\n1,13/05/2024\n2,05/13/2024", {}, "--dayfirst or --monthfirst"),
    "is_fake": ("id,is_fake\n1,TRUE", {"columns": {"label": "is_fake"}}, "--label true=fake"),
    "mistyped column": (CLEAN, {"columns": {"text": "txet"}}, "--column text=txet"),
    "unknown field": (CLEAN, {"columns": {"txet": "text"}}, "the fields are id"),
    "unknown zone": (CLEAN, {"timezone": "Mars/Olympus"}, "--timezone"),
    "unknown encoding": (CLEAN, {"encoding": "rot13"}, "--encoding"),
    "wrong encoding": (CLEAN.encode("gb18030"), {"encoding": "utf-8"}, "line 7: not utf-8"),
    "stray byte": ("id,text\n1,it’s a café\n".encode() + b"2,caf\xe9 shut\n", {}, "line 3: not utf-8"),
    "wrong format": (CLEAN, {"format": "isot"}, "not in the format isot"),
    "mostly unusable": (CLEAN.replace("2024-05-13T", "soon "), {}, "line 2: unusable time .* 5 of 9"),
    "array cut short": ('[{"id": 1, "text": "a"},\n', {}, "line 2: not valid JSON"),
    "pickle": (b"\x80\x04\x95", {}, "read_pickle"),
    "nesting": ('{"id":' + "[" * 5000 + "]" * 5000 + "}", {}, "line 1: JSON nested deeper"),
    "nesting in an array": ('[{"id":' + "[" * 5000 + "]" * 5000 + "}]", {}, "line 1: JSON nested deeper"),
    "long field": (f"id,text\n1,{'a' * 1_000_001}", {}, "line 2: a field is over the limit"),
    "long line": ("id,text\n1," + "a" * 17_000_000, {}, "line 2: longer than the limit"),
    "wide": ("id,text" + "," * 2000, {}, "2,000 columns"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_cause(tmp_path, name):
    content, options, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, {"a": content}), **options)


def test_read_warns_of_what_it_leaves_out():
    with pytest.warns(ReadWarning, match="2 unusable time.*line 8"):
        rumorscope.read(CASES / "unusable-times.csv")


def test_a_table_with_no_times_or_no_ids_loads_as_posts_alone(tmp_path):
    file = write(tmp_path, {"a.csv": delimited(row[:3] + row[4:] for row in [HEADER, *ROWS])})
    assert (len(read(file)), len(problems(file))) == (3, 6)
    posts = read(write(tmp_path, {"b.csv": "Headline,label\nDam,fake\nFord,real\n"})).news
    assert sorted(posts.select("title", "label").rows()) == [("Dam", "fake"), ("Ford", "real")]


def test_a_thread_with_a_name_keeps_its_root_and_label(tmp_path):
    corpus = read(write(tmp_path, {"a.jsonl": [one | {"thread_id": "dam"} for one in OBJECTS[:5]]}))
    assert corpus.news.select("id", "author", "label", "placeholder").rows() == [("dam", "u1", "fake", False)]
    assert corpus.interactions["depth"].to_list() == [1, 1, 2, 3]


def test_kinds_and_profiles(tmp_path):
    posts = (
        "id,conversation_id,retweeted_status_id,quoted_status_id,author,time,text\n"
        f"1,1,,,ann,{T},Dam\n2,2,1,,[deleted],{T},\n3,3,,1,bob,{T},Hm\n"
    )
    users = 'id,username,followers_count,verified,created_at\nann,Ann,"12,345",yes,2020-01-02\n'
    corpus = read(write(tmp_path, {"posts.csv": posts, "users.csv": users}))
    responses = corpus.interactions.select("id", "news_id", "kind", "user_id").rows()
    assert responses == [("2", "1", "repost", None), ("3", "1", "quote", "bob")]
    assert corpus.users.rows() == [
        ("ann", "Ann", 12_345, None, None, True, None, datetime(2020, 1, 2, tzinfo=UTC))
    ]


@pytest.mark.parametrize("prefix", ["", "t1_"])
def test_reddits_prefixes_do_not_break_links(tmp_path, prefix):
    rows = f"id,parent_id,time\nthread,,{T}\n{prefix}first,t3_thread,{T}\n{prefix}second,t1_first,{T}\n"
    responses = read(write(tmp_path, {"a.csv": rows})).interactions
    assert responses.select("id", "depth").rows() == [(f"{prefix}first", 1), (f"{prefix}second", 2)]
