"""Which questions are held out together."""

from dataclasses import replace

from agent.result import Citation
from agent.trace.untraced import Untraced
from tcrag.workflows.distillation.documents import documents_of
from tcrag.workflows.trace_files import StoredTrace
from tests.support.scripted import ask

RESULT, _ = ask(("Conclusion", "It is normal.", 1))


def trace(question, source="", *, after=(), document=""):
    cited = (Citation(1, id="", text=f"On {question}", source=source),) if source else ()
    history = tuple((asked, "An answer.") for asked in after)
    result = replace(RESULT, question=question, citations=cited)
    return StoredTrace(result, Untraced(history), document)


def groups(*traces):
    """The questions of each group, among 20 others that have nothing in common."""
    others = [trace(f"other {number}", f"other-{number}.md") for number in range(20)]
    found = {}
    for each, document in zip(traces, documents_of([*traces, *others]), strict=False):
        found.setdefault(document, []).append(each.result.question)
    return list(found.values())


def test_questions_on_one_file_go_together_whatever_their_pages():
    traces = [trace("a", "gout.pdf, page 1"), trace("b", "flu.md"), trace("c", "gout.pdf, page 9")]
    assert groups(*traces) == [["a", "c"], ["b"]]


def test_a_stated_document_counts_before_what_the_agent_found():
    traces = [
        trace("a", "x.md", document="1"),
        trace("b", "y.md", document="1"),
        trace("c", "x.md"),
    ]
    assert groups(*traces) == [["a", "b"], ["c"]]


def test_the_turns_of_a_conversation_go_together_and_a_greeting_joins_none():
    traces = [
        trace("a", "x.md", after=["Hello"]),
        trace("b", "y.md", after=["Hello", "a"]),
        trace("c", "z.md", after=["Hello"]),
        trace("d", "x.md"),
    ]
    assert groups(*traces) == [["a", "b", "d"], ["c"]]


def test_a_file_that_most_questions_share_is_held_out_by_its_parts_aloud(capsys):
    traces = [trace(str(number), f"formulary.pdf, page {number // 2}") for number in range(8)]
    assert groups(*traces) == [["0", "1"], ["2", "3"], ["4", "5"], ["6", "7"]]
    assert "8 of 28 questions rest on a source that too many share" in capsys.readouterr().err
