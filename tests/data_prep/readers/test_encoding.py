import tracemalloc

import chardet
import pytest

from data_prep.readers.document import Unreadable
from data_prep.readers.files import read_lines, read_text

ASCII = b"The patient was seen in the clinic and is well.\n"
TEXTS = [
    ("Give 5 µg", "utf-8"),
    ("Give 5 µg", "cp1252"),
    ("Zed;12,5;µg;daily", "cp1252"),
    ("Give 5 µg", "gb18030"),
    ("每次 5 μg, if ≥ 30", "gbk"),
    ("Take 阿司匹林 daily", "utf-8"),
    ("Take 阿司匹林 daily", "gbk"),
    ("Take 阿斯匹靈 daily", "big5"),
    ("5 毫克", "gbk"),
    ("高血壓患者每日一片。", "big5"),
    ("Ménière’s disease, 5–10 µg, 37°", "cp1252"),
    ("Größe der infecção", "cp1252"),
]


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "a.txt").write_bytes(data)
        return tmp_path / "a.txt"

    return save


@pytest.mark.parametrize("lines", [0, 33_000])
@pytest.mark.parametrize(("text", "encoding"), TEXTS)
def test_a_few_characters_survive_alone_and_after_megabytes_of_ascii(saved, text, encoding, lines):
    path = saved(ASCII * lines + text.encode(encoding))
    assert read_text(path).endswith(text)
    assert list(read_lines(path))[-1] == text


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "big5"])
def test_it_does_not_matter_where_a_block_ends(saved, encoding):
    for padding in range(4085, 4097):
        text = " " * padding + "高血壓患者每日一片。"
        assert read_text(saved(text.encode(encoding))) == text


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-8-sig"])
@pytest.mark.parametrize("text", ["Give 5 mg", "Give 5 µg", "每日 5 mg，饭后服用。\n"])
def test_wide_text_is_read_with_or_without_its_mark(saved, text, encoding):
    assert read_text(saved(text.encode(encoding))) == text


@pytest.mark.parametrize("text", ["", "5", "BMI ≥ 30", "PAR1 antagonists", "MZ twins, 5 µg"])
def test_text_that_opens_like_a_binary_format_is_text(saved, text):
    assert read_text(saved(text.encode())) == text


@pytest.mark.parametrize("damage", [b"\xff", b"\xb5", b"\xe2\x89"])
def test_utf8_with_one_damaged_byte_is_refused(saved, damage):
    path = saved("每日一片，|饭后服用。".encode().replace(b"|", damage))
    with pytest.raises(Unreadable, match="damaged"):
        read_text(path)
    with pytest.raises(Unreadable, match="damaged"):
        list(read_lines(path))


def test_a_guess_from_little_evidence_is_shown_to_the_user(saved, capsys):
    read_text(saved("Give 5 µg".encode()))
    assert capsys.readouterr().err == ""
    read_text(saved("Give 5 µg".encode("cp1252")))
    assert "guessed to be cp1252. If “µ” is garbled" in capsys.readouterr().err


@pytest.mark.parametrize("data", ["Give 5 μg".encode("gbk"), "5 µg or 9 ".encode() + b"\xb5g"])
def test_a_few_signs_that_fit_several_encodings_are_never_read_in_silence(saved, capsys, data):
    read_text(saved(data))
    assert "is garbled, save the file as UTF-8" in capsys.readouterr().err


def test_the_library_is_asked_once_and_memory_stays_flat(saved, monkeypatch):
    path = saved(ASCII * 400_000 + "75 µg at last".encode("cp1252"))
    samples = []

    def detect(sample, **options):
        samples.append(sample)
        return {"encoding": "cp1252", "confidence": 1}

    monkeypatch.setattr(chardet, "detect", detect)
    tracemalloc.start()
    next(read_lines(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(samples) == 1 and b" \xb5g" in samples[0]
    assert peak < path.stat().st_size / 4
