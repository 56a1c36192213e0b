from pathlib import Path

from data_prep.readers.notices import by_file, keeping, notify, printing_once


def test_a_notice_is_printed_once_and_thousands_are_counted_but_all_are_kept(capsys):
    kept = {}
    with printing_once(), keeping(kept):
        for number in [*range(2000), *range(2000)]:
            notify(Path(f"{number}.pdf"), "page 3", "it is a scan")
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "warning: 0.pdf, page 3: it is a scan."
    assert len(set(lines)) == len(lines) == 51 and "1,950 more notices" in lines[-1]
    assert by_file(kept) == {f"{number}.pdf": ["page 3: it is a scan"] for number in range(2000)}
