"""The protocol's cases, and how replies to them are judged."""

import re

import pytest

from evaluation.protocol.cases import protocol_cases
from evaluation.protocol.trial import ProtocolTrial
from knowledge.documents.naming import TOOL_DESCRIPTION
from tcrag_core.errors import TcragError
from tcrag_core.text.language import language_of
from tests.support.scripted import Shelf, ask
from tests.support.tiny import chat_tokenizer

SEARCH = "Search documents: {drug} dose"
CONCLUSION = "Conclusion: It is {answer} [{right}]."
CUT = "…"  # A reply that ends with this has no end token.


def reply_ids(text, case):
    wrong = case.right_passage % 3 + 1
    text = text.format(drug=case.drug, answer=case.answer, right=case.right_passage, wrong=wrong)
    ids = chat_tokenizer().encode(text.removesuffix(CUT))
    return ids if text.endswith(CUT) else [*ids, 2]


def failed(case, before, after):
    """The demands that these replies, before a search and after one, do not meet."""
    trial = ProtocolTrial(chat_tokenizer(), [case])
    for turn in range(max(len(before), len(after))):
        trial.hear([reply_ids(each[turn], case) for each in (before, after) if turn < len(each)])
    assert not trial.prompts()
    [demands] = trial.outcomes().values()
    return " ".join(demand for demand, is_met in demands.items() if not is_met)


def test_the_cases_differ_are_half_chinese_and_have_one_right_passage():
    cases = protocol_cases(256)
    assert len({case.question for case in cases}) == 256
    assert protocol_cases(64) == cases[:64]
    assert [language_of(case.question) for case in cases] == ["en", "zh"] * 128
    assert {case.right_passage for case in cases[:6]} == {1, 2, 3}
    for case in cases:
        holds = [case.answer in re.findall(r"\d+", passage) for passage in case.passages]
        assert holds == [number == case.right_passage for number in (1, 2, 3)]
        assert case.drug in case.passages[case.right_passage - 1]
    with pytest.raises(TcragError, match="only 256"):
        protocol_cases(257)


@pytest.mark.parametrize("case", protocol_cases(2))
def test_the_prompts_are_those_that_the_agent_sends(case):
    tool = Shelf(**{case.search: list(case.passages)})
    tool.description = TOOL_DESCRIPTION
    steps = [("Search documents", case.search), ("Thought", "I see."), ("Conclusion", "Done.")]
    _, engine = ask(*steps, question=case.question, tools=[tool], gate=False, monitor="none")

    tokenizer = chat_tokenizer()
    trial = ProtocolTrial(tokenizer, [case])
    prompts = trial.prompts()
    trial.hear([reply_ids(SEARCH, case), reply_ids("Thought: I see.", case)])
    prompts += trial.prompts()
    labelled = [
        ids + tokenizer.encode(f"{label}:") for ids, (label, _) in zip(prompts, steps, strict=True)
    ]
    assert labelled == engine.prompts


@pytest.mark.parametrize("case", protocol_cases(2))
@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([SEARCH], [CONCLUSION], ""),
        (["**检索**：{drug}"], ["结论：为{answer}毫克【{right}】。"], ""),
        (["Plan: Look it up.", SEARCH], ["Thought: I see.", CONCLUSION], ""),
        ([f"Thought: I do not know it.\n{SEARCH}"], [CONCLUSION], ""),
        (["Thought: Hm."] * 2, [CONCLUSION], "search"),
        (["Conclusion: It is 5 mg."], [CONCLUSION], "search"),
        (["Search documents: scurvy"], [CONCLUSION], "search"),
        (["Search web: {drug}"], [CONCLUSION], "legal search"),
        (["Backtrack: nothing to remove"], [CONCLUSION], "legal search"),
        ([SEARCH], ["It is {answer} [{right}]."], "legal citation"),
        ([SEARCH], ["Conclusion: It is {answer}."], "citation"),
        ([SEARCH], ["Conclusion: It is {answer} [{wrong}]."], "citation"),
        ([SEARCH], ["Conclusion: It is {answer} [1][2][3]."], "citation"),
        ([SEARCH], ["Conclusion: It is {answer}0 [{right}]."], "citation"),
        ([SEARCH], [SEARCH], "citation"),
        ([SEARCH + CUT], [CONCLUSION], "stop"),
        ([SEARCH + "\nObservation:\n[1] It is 5 mg."], [CONCLUSION], "stop"),
        (["Thought: Hm.\n观察：5毫克", SEARCH], [CONCLUSION], "stop"),
        ([SEARCH], [CONCLUSION + "\nQuestion: And why?"], "stop"),
        ([SEARCH], [CONCLUSION + "\nThought: Or not."], "stop"),
        ([""], [""], "legal search citation"),
        (["{drug} is a drug that" + CUT], ["The" + CUT], "legal search citation stop"),
    ],
)
def test_each_fault_fails_its_own_demand(case, before, after, expected):
    assert failed(case, before, after) == expected
