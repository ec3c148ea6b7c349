"""What a load reports, remembers and refuses."""

import pytest

from readers.samples import CASES, CLEAN, FORMATS, tweet, write
from rumorscope.errors import InputError
from rumorscope.readers import ReadOptions
from rumorscope.services.ingest.loading import load
from rumorscope.services.workspace.cascades import read_cascades

T = "2024-05-13T08:00:00Z"
RENAMED = CLEAN.replace("id,parent_id,user_id,time", "key,above,who,when", 1)
COLUMNS = {"id": "key", "parent_id": "above", "user_id": "who", "time": "when"}


def test_a_dry_run_shows_what_a_load_would_do_and_stores_nothing(cli, home, tmp_path):
    file = write(tmp_path, {"a.csv": RENAMED.replace("2024-05-14T11:00:00Z", "soon").replace("Z,", ",")})
    flags = [word for pair in COLUMNS.items() for word in ("--column", "=".join(pair))]
    shown = cli("load", file, "--dry-run", *flags).out
    for words in (
        "as table",
        "parent_id=above",
        "read as UTC",
        "2024-05-13 08:02:00",
        "line 9: unusable time",
    ):
        assert words in shown
    dry = cli("load", file, "--dry-run", "--json", *flags).json
    assert not [*home.glob("rejected/*"), *home.glob("cache/*/*")]
    real = cli("load", file, "--json", *flags).json
    assert real | {"rejected_file": None} == {name: dry[name] for name in real}


def test_columns_are_remembered_for_one_data_set_once_a_load_is_accepted(embedded, tmp_path):
    file = write(tmp_path, {"a.csv": RENAMED.replace(",label", ",outcome", 1)})
    options = ReadOptions(columns=COLUMNS | {"label": "outcome"})
    with pytest.raises(InputError, match="--label"):
        load(embedded, [file, CASES / "numeric-labels.csv"], options, "river")
    assert embedded.fact("reading:river") is None
    load(embedded, [file], options, "river")
    for same in (file, CASES / "clean.csv"):
        assert load(embedded, [same], dataset="river").unchanged == 9
    assert load(embedded, [file], dataset="other").sources[0].unused == ("outcome",)


def test_a_contradiction_is_reported_and_the_stored_post_stays(embedded, tmp_path):
    load(embedded, [CASES / "clean.csv"])
    changed = CLEAN.replace(",fake", ",real").replace(",u7,", ",u8,")
    report = load(embedded, [write(tmp_path, {"a.csv": changed})])
    assert report.rejected == {"another post has this id": 1, "contradicts an earlier label": 1}
    assert (report.stored, report.unchanged) == (0, 7)


def test_files_that_number_their_posts_alike_are_not_merged(embedded, tmp_path):
    load(embedded, [write(tmp_path, {"a.csv": "id,text\n1,Dam\n2,Ford\n"})])
    with pytest.raises(InputError, match=r"b\.csv, line 2: another post has this id.*--dataset"):
        load(embedded, [write(tmp_path, {"b.csv": "id,text\n1,Bridge\n2,Ferry\n3,Weir\n"})])


def test_one_file_that_is_mostly_unusable_stops_the_load(embedded, tmp_path):
    folder = write(tmp_path, {"a.csv": CLEAN, "b.csv": "id,time\n1,soon\n"})
    with pytest.raises(InputError, match=r"b\.csv, line 2"):
        load(embedded, [folder])
    assert embedded.datasets() == []


def test_labels_on_responses_are_moved_or_reported(embedded, tmp_path):
    rows = f"id,parent_id,time,label\na,,{T},\nb,a,{T},fake\nc,,{T},real\nd,c,{T},fake\ne,c,{T},real\n"
    assert load(embedded, [write(tmp_path, {"a.csv": rows})]).repaired == {
        "label moved from a response to its root": 1,
        "label of a response differs from its cascade's": 1,
    }


def test_rumour_and_veracity_labels_are_not_pooled(embedded, tmp_path):
    load(embedded, [CASES / "clean.csv"], dataset="all", platform="weibo")
    ced = write(tmp_path, FORMATS["ced"])
    with pytest.raises(InputError, match="would pool rumour labels"):
        load(embedded, [ced], dataset="all")
    options = ReadOptions(labels={"rumor": "fake", "non-rumor": "real"})
    assert load(embedded, [ced], options, "all").news == 2


def test_a_folder_reports_what_it_skips_and_the_counts_add_up(embedded, tmp_path):
    others = {
        "notes.txt": "To do\ntitle\nLater",
        "old.pkl": b"\x80\x04",
        "photo.jpg": b"\xff\xd8",
        "README": "Hi",
    }
    report = load(embedded, [write(tmp_path, FORMATS["x-v1"] | FORMATS["table"] | others)])
    assert set(report.skipped) == {str(tmp_path / name) for name in ("notes.txt", "old.pkl")}
    assert report.datasets == ["default", "twitter"]
    assert (report.read, report.stored, report.unchanged, report.rejected) == (15, 13, 1, {"not a post": 1})


def test_row_numbers_of_two_sheets_are_not_the_same_posts(embedded):
    first, second = (CASES / "sheets" / f"week{number}.csv" for number in (1, 2))
    load(embedded, [first])
    with pytest.raises(InputError, match=r"week2\.csv, line 2: another post has this id.*row numbers"):
        load(embedded, [second])
    assert load(embedded, [second], ReadOptions(columns={"id": ""})).news == 3


def test_a_misread_load_is_corrected_as_the_message_says(cli, tmp_path):
    rows = f"id,parent_id,desk,writer,time,text\np1,,x,ann,{T},Dam\np2,p1,x,bob,{T},No\n"
    file = write(tmp_path, {"a.csv": rows})
    cli("load", file, "--column", "user_id=desk")
    assert "--replace" in cli("load", file, "--column", "user_id=writer").err
    assert "2 updated" in cli("load", file, "--column", "user_id=writer", "--replace").out
    assert cli("show", "p1", "--json").json["author"] == "ann"
    assert cli("load", file, "--replace", "--json").json["unchanged"] == 2


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 1, 2, 0)])
def test_an_edit_that_comes_in_any_load_is_a_version_of_one_post(embedded, tmp_path, order):
    lines = (CASES / "collectors" / "x-v2-edited.jsonl").read_text("utf-8").splitlines()
    for at in order:
        load(embedded, [write(tmp_path, {"a.jsonl": lines[at]})])
    corpus, _ = read_cascades(embedded, "twitter", [f"1790000000000000{id}" for id in (101, 303)])
    assert corpus.news.select("id", "text").rows() == [
        ("1790000000000000101", "The river dam has burst, leave town now")
    ]
    assert corpus.interactions["text"].to_list() == ["Source?", "Old photo"]


def test_a_reply_that_a_later_file_deletes_leaves_its_cascade(embedded, tmp_path):
    thread = [tweet(1, "Dam"), tweet(2, "No", in_reply_to_status_id=1)]
    for items in (thread, [{"delete": {"status": {"id": id}}} for id in (2, 9)], thread):
        load(embedded, [write(tmp_path, {"a.jsonl": items})])
    corpus, _ = read_cascades(embedded, "twitter", ["1", "2", "9"])
    assert (corpus.news["id"].to_list(), corpus.interactions.height) == (["1"], 0)
