import pyarrow as pa
import pyarrow.parquet
from hypothesis import given
from hypothesis import strategies as st

from data_prep.corpus.stage import CORPUS
from tcrag.workflows.rewriting.passages import PASSAGE_BYTES, Corpus, passages_of


def test_a_dose_stays_under_its_title_and_its_own_heading():
    sections = [
        f"{drug}\n" + " ".join(f"In case {n}, give {dose} mg with water." for n in range(60))
        for drug, dose in (("Warfarin", 5), ("Heparin", 70))
    ]
    passages = list(passages_of("Ward formulary\n\n" + "\n\n".join(sections)))
    assert len(passages) > 2
    for passage in passages:
        assert passage.startswith("Ward formulary")
        before_heparin, _, after_heparin = passage.partition("Heparin")
        assert "70 mg" not in before_heparin
        assert "give 5 mg" not in after_heparin
        assert "give 5 mg" not in passage.partition("Warfarin")[0]


@given(
    st.lists(st.sampled_from([" ", "\n", "\n\n", "\n- "]), min_size=1, max_size=150), st.booleans()
)
def test_every_sentence_is_whole_in_a_passage_of_bounded_size(spaces, is_chinese):
    wording = (
        "第{}组每次服0.5 mg，每日两次。" if is_chinese else "Group {} takes 0.5 mg twice daily."
    )
    sentences = [wording.format(number) for number in range(len(spaces))]
    passages = list(passages_of("Doses\n" + "".join(map(str.__add__, sentences, spaces))))
    assert all(any(sentence in passage for passage in passages) for sentence in sentences)
    assert all(len(passage.encode()) < 2 * PASSAGE_BYTES for passage in passages)


def test_text_with_no_stops_is_cut_too():
    for text in ("痛" * 5000, "Heading\n" * 2000, "a:\n" * 3000):
        assert max(len(passage.encode()) for passage in passages_of(text)) < 3 * PASSAGE_BYTES


def test_the_heading_that_opens_a_books_later_part_is_no_title(tmp_path):
    doses = " ".join(f"In case {n}, give 70 mg with water." for n in range(90))
    later = f"Warfarin\nGive 5 mg.\n\nHeparin\n{doses}"
    books = {
        "titled.txt, part 1": "Formulary\nRead this first.",
        "titled.txt, part 2": later,
        "untitled.txt, part 2": later,
        "numbered.txt": f"1. {later}",
    }
    table = pa.table(
        {"id": list("1234"), "source": ["a"] * 4, "origin": list(books), "text": [*books.values()]}
    )
    (tmp_path / "kept").mkdir()
    pyarrow.parquet.write_table(table, tmp_path / "kept/0.parquet")
    (tmp_path / "report.json").write_text('{"sources": {}}')
    CORPUS.manifest({}, {}).write(tmp_path)
    _, *others = [list(passages_of(each.text))[-1] for each in Corpus(tmp_path).originals("a")]
    assert [passage.split()[0] for passage in others] == ["Formulary", "Heparin", "Heparin"]
