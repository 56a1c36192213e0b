import gzip
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from data_prep.readers.document import Unreadable
from data_prep.readers.files import find_files
from data_prep.readers.reading import Reader

CHINESE = "二甲双胍是常用的降糖药。\n血小板5.0×10⁹/L，𠮷"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030"])
def test_any_common_encoding_gives_the_same_text(texts, encoding):
    assert texts("a.txt", CHINESE.encode(encoding)) == [CHINESE]


def test_a_windows_micro_sign_is_not_taken_for_chinese(texts):
    assert texts("a.txt", "Give 5 µg daily".encode("cp1252")) == ["Give 5 µg daily"]


def test_gb18030_is_found_after_megabytes_of_ascii(texts):
    assert texts("a.txt", b"plain line\n" * 200_000 + CHINESE.encode("gb18030"))[0].endswith(
        CHINESE
    )


def test_doubled_carriage_returns_are_one_line_break(texts):
    assert texts("a.txt", "精神\r\r\n障碍\r\nend\rend") == ["精神\n障碍\nend\nend"]


def test_gzip_and_upper_case_names_are_read(texts):
    assert texts("A.CSV.GZ", gzip.compress(b"question,answer\nWhy?,So.\n")) == ["Why?\nSo."]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", CHINESE.encode()[:-1], "cut short"),
        ("a.txt", bytes(range(256)) * 8, "binary"),
        ("a.txt.gz", gzip.compress(b"text" * 99)[:-9], "ended before"),
        ("a.jsonl.gz", gzip.compress(b"\n" * (80 << 20)), "200 times"),
        ("a.exe", b"text", "not a supported type"),
        ("a.docx", b"text", "damaged"),
        ("a.xlsx", b"text", "damaged"),
        ("a.pdf", b"%PDF-1.4 cut", "not a readable PDF"),
        ("a.parquet", b"PAR1", "not a readable Parquet"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
        ("a.json", b"[" * 80 + b"]" * 80, "64 levels"),
        ("a.xml", b"<a>" * 5000 + b"</a>" * 5000, "depth"),
        ("a.html", b"<div>" * 5000 + b"text", "too deep"),
        ("a.xml", b'<!DOCTYPE a [<!ENTITY e "lol">]><a>&e;</a>', "entities"),
        ("a.csv", b'question,answer\nWhy?,"So.\nHow?,Thus.\n', "row 2 opens a quote"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(read, name, content, cause):
    with pytest.raises(Unreadable, match=f"{name}: .*{cause}"):
        read(name, content)


def test_folders_and_globs_give_each_file_once_without_hidden_ones_or_loops(tmp_path):
    for name in ("b.txt", "a[1]/c.txt", ".git/d.txt", "~$lock.docx"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a[1]" / "loop").symlink_to(tmp_path)
    assert [f.name for f in find_files([tmp_path, tmp_path / "*.txt"])] == ["c.txt", "b.txt"]
    assert [f.name for f in find_files([tmp_path / "a[1]" / "c.txt"])] == ["c.txt"]


def test_a_pipe_and_a_dangling_link_are_counted_and_the_rest_go_on(tmp_path):
    os.mkfifo(tmp_path / "a.txt")
    (tmp_path / "b.txt").symlink_to("nowhere")
    (tmp_path / "c.txt").write_text("Rest.")
    reader = Reader()
    assert [document.text for document in reader.documents(find_files([tmp_path]))] == ["Rest."]
    assert len(reader.unreadable) == 2


PIECES = [
    *'{}[]<>/",;:\t\n\r #*|\\',
    "text",
    "answer",
    "1",
    "药",
    "<table>",
    "<tr>",
    "<td>",
    '"a":',
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=400)
@given(
    st.sampled_from(["txt", "md", "html", "xml", "json", "jsonl", "csv", "tsv"]),
    st.one_of(st.binary(max_size=60), st.lists(st.sampled_from(PIECES), max_size=30).map("".join)),
)
def test_any_content_gives_text_or_our_error(read, suffix, content):
    try:
        documents = read(f"any.{suffix}", content)
    except Unreadable as error:
        assert f"any.{suffix}" in str(error)
    else:
        assert all(document.text.encode() for document in documents)
