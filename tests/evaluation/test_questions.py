import json
from collections import Counter

import pytest

from evaluation.questions import read_questions
from tcrag import TcragError


def read(tmp_path, content):
    (tmp_path / "q.json").write_text(json.dumps(content))
    return read_questions(tmp_path / "q.json")


def test_bioasq_answers_are_a_string_lists_of_synonyms_or_absent(tmp_path):
    base = {"id": "1", "body": "Q?", "type": "t", "snippets": [{"text": "S.", "document": "url"}]}
    kinds = [{"exact_answer": "yes"}, {"exact_answer": [["a", "b"]]}, {"ideal_answer": ["Long."]}]
    questions = read(tmp_path, {"questions": [base | kind for kind in kinds]})
    assert [question.answers for question in questions] == [("yes",), ("a", "b"), ("Long.",)]
    assert [(p.text, p.source) for p in questions[0].evidence] == [("S.", "url")]


def test_hotpotqa_evidence_is_the_supporting_paragraphs(tmp_path):
    context = [["A &amp; B", ["One.", " Two."]], ["Noise", ["No."]]]
    item = {"_id": "1", "question": "Q?", "answer": "x", "context": context}
    [question] = read(tmp_path, [item | {"supporting_facts": [["A &amp; B", 0]]}])
    assert [passage.text for passage in question.evidence] == ["A & B\nOne. Two."]


@pytest.mark.parametrize(
    ("item", "cause"), [({"a": 1}, "not of BioASQ"), ({"body": "Q"}, "incomplete")]
)
def test_another_or_a_broken_record_is_named(tmp_path, item, cause):
    with pytest.raises(TcragError, match=f"record 1 is {cause}"):
        read(tmp_path, [item])


def test_the_published_files_give_their_published_counts(shared_data):
    def types(pattern):
        return Counter(q.type for path in shared_data.glob(pattern) for q in read_questions(path))

    assert types("bioasq/*.json") == {"yesno": 72, "factoid": 67, "list": 40, "summary": 58}
    assert types("hotpotqa/*.json").total() == 103
    assert types("iirc/*.jsonl") == {"span": 243, "number": 93, "binary": 47, "unanswerable": 117}
