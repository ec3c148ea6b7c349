import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

from readers.samples import CASES, CLEAN, FORMATS, read, whole, write
from rumorscope.errors import InputError
from rumorscope.readers import ReadOptions, limits, read_records
from rumorscope.readers.streams import zstd

DATA = CLEAN.encode()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(members, links=()):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, target in dict(links).items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, str(target)
            archive.addfile(link)
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


PACKED = {
    "gz": gzip.compress(DATA),
    "bz2": bz2.compress(DATA),
    "xz": lzma.compress(DATA),
    "zst": zstd.compress(DATA),
    "zip": zipped({"may/a.csv": DATA, "__MACOSX/may/._a.csv": b"\0\5"}),
    "tar": tarred({"a.csv": DATA}),
    "tar.gz": gzip.compress(tarred({"a.zip": zipped({"a.csv.xz": lzma.compress(DATA)})})),
}


@pytest.mark.parametrize("kind", PACKED)
def test_a_packed_table_is_read_whatever_its_name_unless_it_is_cut_short(tmp_path, kind):
    assert whole(read(write(tmp_path, {"whole": PACKED[kind]}))) == whole(read(CASES / "clean.csv"))
    with pytest.raises(InputError, match="cut short"):
        read(write(tmp_path, {"part": PACKED[kind][: min(len(PACKED[kind]) - 20, 1536)]}))


def test_a_research_set_in_an_archive(tmp_path):
    folder = write(tmp_path / "ced", FORMATS["ced"])
    members = {f"CED/{name}": (folder / name).read_bytes() for name in FORMATS["ced"]}
    assert whole(read(write(tmp_path, {"a.zip": zipped(members)}))) == whole(read(folder))


def test_rows_and_errors_name_the_member(tmp_path):
    file = write(tmp_path, {"a.zip": PACKED["zip"]})
    assert next(read_records(file, ReadOptions())).posts["file"][0] == f"{file}/may/a.csv"
    with pytest.raises(InputError, match=r"b\.zip/in\.csv, line 2"):
        read(write(tmp_path, {"b.zip": zipped({"in.csv": "id,text\n1.79E+18,a"})}))


def test_nothing_is_written_outside_the_folder(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    (outside := tmp_path / "outside").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    for pack in (zipped, tarred):
        with pytest.raises(InputError, match="points outside"):
            read(write(tmp_path, {"a": pack({"../../../outside/a.csv": DATA})}))
    archive = tarred({"link/a.csv": DATA, f"{outside}/b.csv": DATA}, links={"link": outside})
    assert len(read(write(tmp_path, {"a": archive}))) == 3
    assert [*scratch.iterdir(), *outside.iterdir()] == []


@pytest.mark.parametrize("pack", [zstd.compress, lambda data: zipped({"a.csv": data})])
def test_expansion_is_limited(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 10_000)
    with pytest.raises(InputError, match="expands to more than 200 times"):
        read(write(tmp_path, {"a": pack(b"id,text\n" + b"1,a\n" * 1_000_000)}))


def test_nesting_of_archives_is_limited(tmp_path):
    content = DATA
    for _ in range(4):
        content = zipped({"inner": content})
    with pytest.raises(InputError, match="nested more than 3 deep"):
        read(write(tmp_path, {"a": content}))


def test_a_folder_that_links_to_itself_is_read_once(tmp_path):
    write(tmp_path, {"a.csv": CLEAN})
    (tmp_path / "again").symlink_to(tmp_path)
    assert len(list(read_records(tmp_path, ReadOptions()))) == 1
