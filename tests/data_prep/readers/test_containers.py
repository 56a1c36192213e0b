import bz2
import gzip
import io
import json
import lzma
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
import zstandard

from data_prep.readers import archives, compression
from data_prep.readers.document import Unreadable
from data_prep.readers.files import find_files, open_binary
from data_prep.readers.reading import Reader, holds_records, read_documents, read_records
from tests.support.archives import zipped
from tests.support.commands import SHARED

PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstandard.compress}
LINES = [json.dumps({"text": f"Give {n} µg."}, ensure_ascii=False) + "\n" for n in range(2000)]
DATA = "".join(LINES).encode()


@pytest.fixture
def read_all(tmp_path, monkeypatch):
    """Read an archive. This gives each document's text by its source, and the unreadable files."""
    monkeypatch.chdir(tmp_path)

    def read(data):
        Path("a.zip").write_bytes(data)
        reader = Reader()
        documents = reader.documents(find_files(["a.zip"]))
        return {document.source: document.text for document in documents}, reader.unreadable

    return read


@pytest.mark.parametrize("suffix", PACKERS)
def test_every_frame_of_a_compressed_file_is_read(texts, suffix):
    packed = PACKERS[suffix](DATA[:999]) + PACKERS[suffix](DATA[999:])
    assert texts(f"a.jsonl.{suffix}", packed) == [f"Give {n} µg." for n in range(2000)]


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_compressed_file_that_is_cut_or_is_none_is_reported(read, suffix):
    packed = PACKERS[suffix](DATA)
    with pytest.raises(Unreadable, match="ended before"):
        read(f"a.jsonl.{suffix}", packed + packed[:-3])
    with pytest.raises(Unreadable, match=f"a.jsonl.{suffix}: "):
        read(f"a.jsonl.{suffix}", DATA)


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_file_that_expands_too_far_is_refused(read, suffix, monkeypatch):
    monkeypatch.setattr(compression, "_FREE_EXPANSION_BYTES", 1000)
    with pytest.raises(Unreadable, match="200 times"):
        read(f"a.jsonl.{suffix}", PACKERS[suffix](b"\n" * 2_000_000))


def test_members_are_read_as_the_files_that_they_are_and_cited_by_their_path(read_all):
    table = io.BytesIO()
    pyarrow.parquet.write_table(pa.table({"text": ["Four."]}), table)
    members = {
        "notes/": "",
        "notes/a.md": "*One.*",
        "notes/b.jsonl.gz": gzip.compress(b'{"text": "Two."}\n{"text": "Three."}\n'),
        "notes/c.parquet": table.getvalue(),
        "old.ZIP": zipped({"d.txt": "Five."}),
        "__MACOSX/notes/._a.md": "\0",
    }
    found, unreadable = read_all(zipped(members))
    assert unreadable == {}
    assert found == {
        "a.zip/notes/a.md": "One.",
        "a.zip/notes/b.jsonl.gz, line 1": "Two.",
        "a.zip/notes/b.jsonl.gz, line 2": "Three.",
        "a.zip/notes/c.parquet, row 1": "Four.",
        "a.zip/old.ZIP/d.txt": "Five.",
    }
    assert find_files(["a.zip/old.ZIP/d.txt"]) == [Path("a.zip/old.ZIP/d.txt")]
    with open_binary(Path("a.zip/notes/b.jsonl.gz")) as file:
        file.seek(10)
        assert file.read(3) == b"Two"


def test_a_member_that_cannot_be_read_is_named_and_the_rest_go_on(read_all):
    members = {"locked.txt": "One.", "bad.txt": "5 mg", "b.doc": "", "c.zip": "", "d.txt": "Rest."}
    data = bytearray(zipped(members, zipfile.ZIP_STORED).replace(b"5 mg", b"9 mg"))
    data[data.index(b"PK\x01\x02") + 8] |= 1  # This flag marks the first member as encrypted.
    found, unreadable = read_all(data)
    assert found == {"a.zip/d.txt": "Rest."}
    assert "encrypted" in unreadable["a.zip/locked.txt"]
    assert "Bad CRC" in unreadable["a.zip/bad.txt"]
    assert "--convert-to docx b.doc" in unreadable["a.zip/b.doc"]
    assert "not a zip archive" in unreadable["a.zip/c.zip"]


@pytest.mark.parametrize(
    ("data", "cause"), [(zipped({"a.txt": "Text."})[:-9], "cut short"), (zipped({}), "no files")]
)
def test_an_archive_that_gives_nothing_is_reported(read_all, data, cause):
    assert cause in read_all(data)[1]["a.zip"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("指南\\高血压.txt", "gbk"),
        ("指南/高血壓用藥.txt", "big5"),
        ("指南/高血压.txt", "utf-8"),
        ("Ménière.txt", "cp437"),
    ],
)
def test_names_that_state_no_encoding_are_read(read_all, name, encoding):
    raw = name.encode(encoding)
    stand_in = "x" * len(raw)
    found, _ = read_all(zipped({stand_in: "Text."}).replace(stand_in.encode(), raw))
    assert list(found) == ["a.zip/" + name.replace("\\", "/")]


def test_no_name_leads_out_of_the_archive_or_hides_another(read_all, tmp_path):
    found, _ = read_all(zipped({"../a.txt": "One.", "/a.txt": "Two.", "b/../../c.txt": "Three."}))
    assert found == {"a.zip/a.txt": "One.", "a.zip/(2) a.txt": "Two.", "a.zip/b/c.txt": "Three."}
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_archives_are_read_three_deep(read_all):
    third = zipped({"a.txt": "Text.", "d.zip": zipped({"b.txt": "Too deep."})})
    found, unreadable = read_all(zipped({"b.zip": zipped({"c.zip": third})}))
    assert found == {"a.zip/b.zip/c.zip/a.txt": "Text."}
    assert "nested over 3 deep" in unreadable["a.zip/b.zip/c.zip/d.zip"]


def test_the_members_of_inner_archives_count_towards_the_limit(read_all, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 5)
    inner = zipped({f"{n}.txt": "Text." for n in range(3)})
    assert "over 5 files" in read_all(zipped({"b.zip": inner, "c.zip": inner}))[1]["a.zip"]


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        (".txt", bytes),
        (".txt.gz", gzip.compress),
        (".zip", lambda text: zipped({"a.txt": text})),
        (".docx", lambda text: zipped({"word/document.xml": text})),
    ],
)
def test_members_that_are_each_small_may_not_expand_too_far_together(
    read_all, monkeypatch, suffix, pack
):
    monkeypatch.setattr(compression, "_FREE_EXPANSION_BYTES", 1_000_000)
    member = pack(b"a" * 900_000)
    assert "200 times" not in str(read_all(zipped({f"0{suffix}": member}))[1])
    found, unreadable = read_all(zipped({f"{n}{suffix}": member for n in range(5)}))
    assert not found and unreadable
    assert all("200 times" in cause for cause in unreadable.values())


def test_json_lines_in_a_text_file_are_records(tmp_path):
    (tmp_path / "a.txt").write_bytes(DATA)
    (tmp_path / "b.txt").write_text("{Braces} open this note.")
    assert holds_records(tmp_path / "a.txt") and not holds_records(tmp_path / "b.txt")
    assert next(read_records(tmp_path / "a.txt")).fields == {"text": "Give 0 µg."}


def test_pictures_among_documents_are_passed_over_with_one_notice(tmp_path, capsys):
    for name in ("a.txt", "b.png", "c.JPG"):
        (tmp_path / name).touch()
    assert find_files([tmp_path]) == [tmp_path / "a.txt"]
    assert capsys.readouterr().err.count("2 picture(s)") == 1
    assert find_files([tmp_path / "*"]) == [tmp_path / "a.txt"]
    assert find_files([tmp_path / "*.png"]) == [tmp_path / "b.png"]


@pytest.fixture
def cases():
    if not (SHARED / "cases").is_dir():
        pytest.skip("the cases in ../shared/cases are absent")
    return SHARED / "cases" / "files"


@pytest.mark.parametrize(
    "name", ["type_archive.zip", "type_records.jsonl.zst", "type_records.jsonl.bz2"]
)
def test_the_packed_cases_are_read(cases, name):
    text = " ".join(each.text for each in Reader().documents(find_files([cases / name])))
    assert "veltrazine" in text.lower() and "5 mg" in text


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("type_protocol.doc", "soffice"),
        ("type_book.epub", "pandoc"),
        ("graph_ontology.obo", "robot"),
    ],
)
def test_the_cases_of_other_types_say_how_to_convert_them(cases, name, command):
    with pytest.raises(Unreadable, match=f"Convert it .*: `{command} .*{name}"):
        list(read_documents(cases / name))
