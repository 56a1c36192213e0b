import pytest

from data_prep.readers.formats import FORMATS, Format, by_suffix, prose


@pytest.mark.parametrize("suffix", [".md", ".xml"])
def test_a_new_format_cannot_claim_the_suffix_of_another(suffix):
    with pytest.raises(ValueError, match=f"and org:org_document claim {suffix}"):
        by_suffix([*FORMATS, Format("org:org_document", (suffix,))])


@pytest.mark.parametrize("suffixes", [".org", ("org",), (".ORG",), (".org.gz",)])
def test_a_suffix_that_no_file_could_have_is_refused(suffixes):
    with pytest.raises(ValueError, match="suffixes of org:org_document"):
        by_suffix([Format("org:org_document", suffixes)])


def test_a_parser_of_rows_is_told_to_say_so(tmp_path):
    (tmp_path / "a.csv").write_text("drug,dose\naspirin,75 mg\n")
    with pytest.raises(TypeError, match="holds_records"):
        list(Format("tables:delimited_records", (".csv",)).content(tmp_path / "a.csv"))


def test_a_bug_in_a_parser_names_the_file_that_it_was_reading(tmp_path, monkeypatch):
    monkeypatch.setattr(prose, "text_document", lambda path: {}["title"])
    with pytest.raises(KeyError, match=r"prose:text_document was reading .*a\.txt"):
        list(Format("prose:text_document", (".txt",)).content(tmp_path / "a.txt"))
