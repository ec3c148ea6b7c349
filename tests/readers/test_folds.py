import pytest

from rumorscope.errors import InputError
from rumorscope.readers.folds import read_folds

FOLDS = "news_id,claim\n007,1\n007,1\nb,2\nc,\n"


@pytest.mark.parametrize(
    "text",
    [
        FOLDS,
        FOLDS.replace(",", ";").replace("\n", "\r\n"),
        FOLDS.replace(",", " , "),
        "\ufeffOur folds\n\n" + FOLDS.replace("news_id,claim", "News ID,CLAIM"),
    ],
)
def test_a_folds_file_is_read_as_people_save_it(tmp_path, text):
    (file := tmp_path / "folds.csv").write_bytes(text.encode())
    assert read_folds(file, "claim").rows() == [("007", "1"), ("b", "2"), ("c", None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FOLDS + "007,2\n", "007 is in more than one fold"),
        (FOLDS + "d,1,2\n", "line 6: more cells"),
        (FOLDS + "1.79E+18,1\n", "line 6: a spreadsheet"),
        (FOLDS.replace("claim", "event"), "no column 'claim'"),
        ("", "the file is empty"),
    ],
)
def test_a_faulty_folds_file_is_refused(tmp_path, text, message):
    (file := tmp_path / "folds.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_folds(file, "claim")
