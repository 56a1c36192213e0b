import gzip
import hashlib
import json
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from data_prep.readers import files, reading
from data_prep.readers.document import Unreadable
from data_prep.readers.formats import json_stream
from data_prep.readers.reading import content_digest, read_records

RECORDS = [{"text": f"第{n}天，血小板正常 µ"} for n in range(1, 301)]
ARRAY = json.dumps(RECORDS, ensure_ascii=False)


@pytest.fixture
def small_limits(monkeypatch):
    """A few kilobytes then stand for gigabytes: `ARRAY` is over every limit."""
    monkeypatch.setattr(json_stream, "BLOCK_CHARACTERS", 64)
    monkeypatch.setattr(json_stream, "MAX_LINE_CHARACTERS", 3000)
    monkeypatch.setattr(files, "MAX_LINE_CHARACTERS", 3000)
    monkeypatch.setattr(files, "MAX_WHOLE_FILE_BYTES", 5000)
    monkeypatch.setattr(reading, "MAX_WHOLE_FILE_BYTES", 5000)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["a.json", "a.json.gz", "a.jsonl"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "gb18030"])
def test_an_array_over_the_limits_is_read(small_limits, read, indent, name, encoding):
    content = json.dumps(RECORDS, ensure_ascii=False, indent=indent).encode(encoding)
    documents = read(name, gzip.compress(content) if name.endswith(".gz") else content)
    assert [document.text for document in documents] == [record["text"] for record in RECORDS]
    assert documents[-1].source.endswith(f"{name}, record 300")


@pytest.mark.parametrize(
    ("wrapper", "count", "last", "place"),
    [
        ('{"data": @}', 300, "", "record 300"),
        ('{"meta": [1], "data": @, "ward": 3.0}', 300, "\nward: 3.0", "record 300"),
        ('{"result": {"total": 300, "rows": @}}', 300, "", "record 300"),
        ('{"train": @, "test": @}', 600, "", "test, record 300"),
    ],
)
def test_an_array_is_streamed_under_a_wrapper(small_limits, read, wrapper, count, last, place):
    documents = read("a.json", wrapper.replace("@", ARRAY))
    assert len(documents) == count
    assert documents[-1].text == f"第300天，血小板正常 µ{last}"
    assert documents[-1].source.endswith(f"a.json, {place}")


def test_streamed_values_stay_as_they_were_written(small_limits, texts):
    record = (
        '{"text": "a\tb\r\nc \\"1.0\\" \\\\ud800 \\ud800 \\udc00\\ud842\\udfb7",'
        ' "mg": [0.50, 1e3, -0, 1.0E-7, 123456789012345678901234567890, NaN, -Infinity, true] }'
    )
    text = (
        'a\tb\nc "1.0" \\ud800 ? ?𠮷\n'
        "mg: 0.50\n1e3\n-0\n1.0E-7\n123456789012345678901234567890\nnan\n-inf\nTrue"
    )
    # The record's length is odd, so each of its characters comes at the end of some block.
    assert len(f"{record},") % 2
    assert texts("a.json", f"[{','.join([record] * 70)}]") == [text] * 70


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ARRAY[:-5], "not valid JSON at record 300: .*EOF"),
        (ARRAY.replace('"第7天', "第7天"), "not valid JSON at record 7: .*invalid char"),
        (ARRAY[:-1] + ', {"mg": 01}]', "not valid JSON at record 301"),
        (ARRAY[:-1] + ', "a\\\tb"]', "not valid JSON at record 301"),
        (ARRAY[:-1] + "," + "[" * 64 + "]" * 65, "nested over 64 levels"),
        (ARRAY[:-1] + ', "' + "a" * 4000 + '"]', "record 301 is too large"),
        ("[[" + "[]," * 2000 + "[]]]", "record 1 is too large"),
        ('{"text": "A", "rows": ' + ARRAY + "}", "long array in it is not a list of records"),
        (json.dumps(dict(enumerate(RECORDS))), "too much of it lies outside arrays"),
    ],
    ids=range(9),
)
def test_a_large_bad_file_gives_its_cause_and_no_record(small_limits, tmp_path, content, cause):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(Unreadable, match=rf"a\.json: .*{cause}"):
        next(read_records(tmp_path / "a.json"))


def test_json_lines_with_a_broken_first_line_keep_the_others(small_limits, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": \n' + '{"text": "A"}\n' * 500)
    reader = reading.Reader()
    assert len(list(reader.documents([tmp_path / "a.jsonl"]))) == 500


KEYS = st.sampled_from(["text", "data", "meta", "role", "a", "17"])
STRINGS = st.text(st.sampled_from('a1e.-"\\u\t\r\n ,[药𠮷\ufeff'), max_size=8)
VALUES = st.recursive(
    STRINGS | st.floats() | st.integers() | st.booleans() | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(KEYS, inner, max_size=3)
        | st.dictionaries(KEYS, inner, max_size=2).map(lambda record: [record] * 22)
    ),
    max_leaves=6,
)


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=1000)
@given(st.lists(VALUES, min_size=1, max_size=2), st.integers(1, 40), st.booleans())
def test_streaming_gives_what_reading_whole_gives(read, monkeypatch, values, block, escaped):
    content = "\n".join(json.dumps(value, ensure_ascii=escaped) for value in values)
    whole = read("a.json", content)
    with monkeypatch.context() as patch:
        patch.setattr(json_stream, "BLOCK_CHARACTERS", block)
        assert read("a.json", content) == whole


def test_memory_does_not_grow_with_the_array(tmp_path, monkeypatch):
    monkeypatch.setattr(json_stream, "BLOCK_CHARACTERS", 10_000)
    monkeypatch.setattr(files, "_BLOCK", 10_000)
    path = tmp_path / "a.json"
    path.write_text(json.dumps({"data": [{"text": "Rest. " * 200}] * 3000}))
    tracemalloc.start()
    count = sum(1 for _ in read_records(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 3000
    assert peak < path.stat().st_size / 4


def test_a_large_json_file_is_hashed_unless_it_is_no_text(small_limits, tmp_path):
    path = tmp_path / "a.json"
    path.write_text(ARRAY)
    assert content_digest(path) == hashlib.sha256(ARRAY.encode()).hexdigest()
    path.write_bytes(bytes(6000))
    assert content_digest(path).startswith("6000 bytes at ")
