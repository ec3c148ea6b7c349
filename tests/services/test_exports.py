import csv
import json
import re
from io import BytesIO, StringIO
from pathlib import Path

import networkx
import openpyxl
import polars as pl
import pytest

from rumorscope.errors import InputError
from rumorscope.exports.pseudonyms import Pseudonyms
from rumorscope.exports.sheets import as_csv, as_excel
from rumorscope.readers.claimreview import read_fact_checks
from rumorscope.services.export import CASCADE, KINDS, STORY, WHOLE, export, export_file
from rumorscope.services.ingest.loading import load, load_records
from rumorscope.services.models.training import train
from rumorscope.services.pipeline.coordination import search
from rumorscope.services.pipeline.features import enrich
from rumorscope.services.pipeline.scoring import score
from rumorscope.services.review import cases
from rumorscope.services.review.ranked import Filters, ranked_cascades, summary
from rumorscope.store.sql import tables
from support import T0, add_review, crowd, post, records, ring, separate_workspace, store

ROOT = "1790000000000000101"
MARKUP = '=SUM(1,2) <b>dam</b> [burst](x) "now" {a} $b'
READERS = {"graphml": networkx.read_graphml, "gexf": networkx.read_gexf}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with separate_workspace(tmp_path_factory.mktemp("desk")) as workspace:
        store(
            workspace,
            [post("f", text="dam", label="fake"), post("r", text="road", label="real")],
            dataset="past",
        )
        model = train(workspace, "past", "tfidf")["name"]
        load(workspace, [Path(__file__).parents[1] / "readers/cases/markup-in-text.csv"])
        text = "Ask @Hidden_one \x08whether the pier is closed"
        rows = [
            *(post(id, text=text, user_id="hidden-x") for id in ("pier", "at://did:plc:hidden/post/1")),
            post("pier-hidden-y-1", "pier", 5, user_id="hidden-y", text="No //@hidden: twitter.com/hidden/1"),
        ]
        store(workspace, rows + crowd() + ring(["hidden-x", "hidden-y"]), dataset="live")
        enrich(workspace)
        score(workspace, model=model)
        search(workspace, "live")
        add_review(workspace, "pier", "fake", "desk", "From @a_source")
        add_review(workspace, ROOT, "real", "desk")
        add_review(workspace, ROOT, "fake", "desk", "</script> old photo")
        yield workspace


def test_verdicts_have_the_right_values_in_each_format(desk):
    expected = [
        (row["id"], pytest.approx(row["risk"]), row["text"])
        for row in ranked_cascades(desk, Filters(dataset="default"))
    ]
    files = {format: export(desk, "verdicts", format, "default") for format in KINDS["verdicts"].formats}
    header, *cells = openpyxl.load_workbook(BytesIO(files["xlsx"])).active.iter_rows()
    sheet = [{name.value: cell.value for name, cell in zip(header, row, strict=True)} for row in cells]
    for rows in (sheet, json.loads(files["json"]), pl.read_parquet(files["parquet"]).to_dicts()):
        assert [(row["id"], row["risk"], row["text"]) for row in rows] == expected
    assert not [cell for row in cells for cell in row if cell.data_type == "f"]
    texts = {row["id"]: row["text"] for row in csv.DictReader(StringIO(files["csv"].decode("utf-8-sig")))}
    assert (texts[ROOT], texts["1790000000000000201"]) == (f"'{MARKUP}", "市图书馆下周一起延长开放时间")
    learnt = json.loads(export(desk, "verdicts", "json", "past"))
    assert {(row["risk"], row["verdict"]) for row in learnt} == {(None, "trained-on")}


def test_features_hold_the_shape_and_the_time(desk):
    header, first, *_ = openpyxl.load_workbook(
        BytesIO(export(desk, "features", "xlsx", "default"))
    ).active.values
    expected = {
        "id": ROOT,
        "posted_at": T0.replace(tzinfo=None),
        "size": 5,
        "depth": 3,
        "virality": 2,
        "overall_count": 4,
    }
    assert dict(zip(header, first, strict=True)).items() >= expected.items()


@pytest.mark.parametrize(
    "text", ["=1+1", "+1+1", "-1+1", "@SUM(1)", "\t=1", " =1", "{=1+1}", "https://example.org"]
)
def test_no_text_becomes_a_formula_or_a_link(text):
    table = pl.DataFrame({"text": [text], "number": [-1.5]})
    cell = openpyxl.load_workbook(BytesIO(as_excel(table))).active["A2"]
    assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)
    assert pl.read_csv(as_csv(table)).row(0) == (text if text[0] in "{h" else f"'{text}", -1.5)


@pytest.mark.parametrize("format", READERS)
def test_networks_open_in_networkx(desk, format):
    def opened(kind, **scope):
        return READERS[format](BytesIO(export(desk, kind, format, names=True, **scope)))

    tree = opened("cascade", news_id=ROOT)
    assert sorted((one[-1], other[-1]) for one, other in tree.edges) == [
        ("1", "2"),
        ("1", "3"),
        ("3", "4"),
        ("4", "5"),
    ]
    assert (
        tree.nodes[ROOT].items()
        >= {"text": MARKUP, "account": "u1", "reach": 4, "time": T0.isoformat()}.items()
    )
    assert list(opened("coordination").edges(data="weight")) == [("live:hidden-x", "live:hidden-y", 5)]
    assert opened("co-engagement", dataset="live").edges["live:hidden-x", "live:hidden-y"]["shared"] == 5
    assert opened("claims").edges["live:pier", "live:at://did:plc:hidden/post/1"]["weight"] == 1


def test_the_standing_reviews_are_claim_reviews_that_read_back(desk, tmp_path):
    export_file(desk, "reviews", file := tmp_path / "reviews.json", dataset="default")
    assert [(row["claim"], row["rating"], row["publisher"]) for row in read_fact_checks(file)] == [
        (MARKUP, "fake", "desk")
    ]
    assert "<" not in file.read_text()
    with pytest.raises(InputError, match="exists already"):
        export_file(desk, "reviews", file)


def test_the_report_shows_markup_as_text_and_needs_nothing_else(desk):
    page = export(desk, "report", "html", news_id=ROOT).decode()
    for shown in (
        "&lt;b&gt;dam&lt;/b&gt;",
        "&lt;script&gt;document.title",
        "old photo",
        "<rect",
        "<strong>fake",
    ):
        assert shown in page
    assert not re.search(r"<script|<b>|src=|href=|url\(", page)
    assert "No prediction" in export(desk, "report", "html", news_id="f").decode()


def test_the_report_claims_no_certainty_and_gives_a_starters_caution(embedded):
    store(embedded, [post("zh", text="紧急扩散！自来水里发现有毒物质，已有多人死亡，请转告家人")])
    score(embedded)
    embedded.sql.execute(tables.verdicts.update().values(risk=0.999))
    page = export(embedded, "report", "html", news_id="zh").decode()
    assert "at risk &gt;99%" in page
    assert "It learnt from Weibo" in page


def test_the_report_keeps_the_assignee_and_warns_of_stale_and_synthetic_data(embedded):
    load_records(embedded, [records([post("a", text="The dam has burst")])], synthetic=True)
    cases.assign(embedded, "default", "a", "ana", 0, "ana")
    report = export(embedded, "report", "html", news_id="a").decode()
    assert all(words in report for words in ("assigned to ana", "is synthetic", "may be out of date"))


def test_the_report_cites_no_word_that_names_an_account(embedded):
    store(embedded, [post("zh", text="自来水里发现有毒物质，请转告家人 weibo.com/hidden")])
    score(embedded)
    cited = [{"kind": "word", "word": word, "summary": f"“{word}”"} for word in ("hidden", "有毒")]
    embedded.sql.execute(tables.verdicts.update().values(evidence=cited))
    page, named = (export(embedded, "report", "html", None, "zh", names).decode() for names in (False, True))
    assert ("hidden" in page, "“有毒”" in page, "“hidden”" in named) == (False, True, True)


@pytest.mark.parametrize(
    ("kind", "format", "news_id"), [("reviews", "json", None), ("report", "html", "pier")]
)
def test_a_reviewers_note_is_exported_as_written(desk, kind, format, news_id):
    assert b"From @a_source" in export(desk, kind, format, "live", news_id)


@pytest.mark.parametrize(("kind", "subject"), [(name, one) for name in KINDS for one in KINDS[name].subjects])
def test_no_account_is_named_unless_the_user_asks(desk, kind, subject):
    scope = {
        WHOLE: {"dataset": "live"},
        CASCADE: {"dataset": "live", "news_id": "pier"},
        STORY: {"filters": Filters(story=summary(desk, "pier")["story"])},
    }[subject]
    hidden, again, named = (
        export(desk, kind, KINDS[kind].formats[0], names=names, **scope).lower()
        for names in (False, False, True)
    )
    assert (b"hidden" in hidden, b"hidden" in named, hidden == again) == (False, True, True)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Ask @Name, or @name.", "Ask @X, or @X."),
        ("好//@名字-一:对 ＠名字 是", "好//@X:对 ＠X 是"),
        ("@name@example.social and @name.bsky.social said", "@X and @X said"),
        ("mail name.b@example.org", "mail X"),
        (
            "https://x.com/name/status/1 weibo.com/u/123 /u/name",
            "https://x.com/X/status/1 weibo.com/u/X /u/X",
        ),
        ("bsky.app/profile/did:plc:abc/post/1", "bsky.app/profile/X/post/1"),
        ("meet @ noon, you/me, fox.com/news", "meet @ noon, you/me, fox.com/news"),
    ],
)
def test_each_way_to_name_someone_is_replaced(text, left):
    assert re.sub("account-[0-9a-f]{16}", "X", Pseudonyms(b"key", "x").text(text)) == left


@pytest.mark.parametrize(
    "post_id",
    [
        "https://town.example/users/{}/statuses/113",
        "https://town.example/@{}/113",
        "https://pictures.example/p/{}/113",
        "at://{}/app.bsky.feed.post/3k",
    ],
)
def test_a_posts_id_does_not_name_its_author(post_id):
    names, author = Pseudonyms(b"key", "x"), "did:plc:ana" if post_id.startswith("at:") else "ana"
    hidden = post_id.format(names.account(author))
    assert names.post(post_id.format(author)) == names.post(post_id.format(author), author) == hidden


def test_a_pseudonym_depends_on_the_key_and_the_platform():
    names = [Pseudonyms(*pair).account("name") for pair in ((b"a", "x"), (b"b", "x"), (b"a", "weibo"))]
    assert len(set(names)) == 3
    assert Pseudonyms(b"a", "x").text("@Name") == f"@{names[0]}"
