import pytest

from tcrag import TcragError
from tcrag_core.storage.atomic import new_folder
from tcrag_core.storage.manifest import Format, changed_keys, sole_writer


def test_a_failed_write_leaves_the_old_folder_and_no_other(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "old").touch()
    with (
        pytest.raises(TcragError, match="out could not be written"),
        new_folder(tmp_path / "out") as folder,
    ):
        (folder / "new").touch()
        raise OSError("disk full")
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["out", "old"]


@pytest.mark.parametrize(
    ("written", "message"), [(Format("a", 2), "Upgrade tcrag"), (Format("b", 1), "holds a b")]
)
def test_a_newer_or_other_format_is_refused(tmp_path, written, message):
    written.manifest({}, {}).write(tmp_path)
    with pytest.raises(TcragError, match=message):
        Format("a", 1).read(tmp_path)


def test_a_second_writer_is_refused(tmp_path):
    refusal = pytest.raises(TcragError, match="Another tcrag")
    with sole_writer(tmp_path / "out"), refusal, sole_writer(tmp_path / "out"):
        pass


def test_changed_keys_are_dotted():
    assert changed_keys({"a": {"b": 1, "c": 2}}, {"a": {"b": 1, "c": 3}, "d": 4}) == ["a.c", "d"]
