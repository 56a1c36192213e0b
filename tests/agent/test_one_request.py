"""A strong model writes a step's label and its body in one request."""

import asyncio
import zlib
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent import Measure
from agent.actions import CONCLUDE, Choice
from agent.prompt.parsing import label_is_unfinished, opening_action
from agent.result import Action
from inference.chat import ChatModel
from inference.drawing import Drawn, reply_past_thinking
from inference.engine import CannotChoose, Generation, Selection, Token
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from tcrag import Agent, AgentSettings, tool
from tests.support import tiny
from tests.support.judges import JudgingEngine
from tests.support.scripted import QUESTION, SHELF, Shelf

TO_THE_ASSISTANT = "<|im_start|>assistant\n"
ANSWER = "Conclusion: It is normal [1]."
RAMBLING = "and so on " * 200


class Writer:
    """Writes each reply token by token, from where it was begun for it, until it is stopped."""

    fingerprint, context_length = "writer", 8192

    def __init__(self, *replies, stops_early=True):
        self.tokenizer = tiny.chat_tokenizer()
        self.replies, self.stops_early = list(replies), stops_early
        self.requests, self.written, self.offered = [], [], []

    async def choose(self, prompt, options, sampling):
        self.requests.append("choose")
        labels = [self.tokenizer.decode(option) for option in options]
        self.offered.append(labels)
        return Selection(labels.index(self.replies[0].partition(":")[0] + ":"), 0)

    async def generate(self, prompt, sampling):
        self.requests.append("write")
        assert len(prompt) + sampling.max_tokens <= self.context_length
        begun = self.tokenizer.decode(prompt).rpartition(TO_THE_ASSISTANT)[2]
        ids = [*self.tokenizer.encode(self.replies.pop(0).removeprefix(begun)), 2]

        async def draw(sampling):
            seen = list(prompt)
            tokens = []
            for id_ in ids[: sampling.max_tokens]:
                seen.append(id_)
                # As in a real model, a probability depends on all the tokens before it.
                tokens.append(Token(id_, -zlib.crc32(repr(seen[-40:]).encode()) / 2**32))
                if self.stops_early and sampling.until and sampling.until(tokens):
                    break
            self.written.append(SimpleNamespace(prompt=list(prompt), ids=seen[len(prompt) :]))
            return Drawn(tokens, 0)

        return await reply_past_thinking(
            draw, self.tokenizer, sampling, room=4096, thinking_tokens=1000
        )

    async def aclose(self):
        pass


def ask(*replies, engine=None, tools=(SHELF,), question=QUESTION, asked=None, **changes):
    """The result, the engine, and the bodies that the monitor saw."""
    bodies = []

    async def note(moment):
        bodies.append(moment.body)
        return 0.0

    engine = engine or Writer(*replies)
    chosen = AgentSettings(**{"profile": "strong", "search_first": False} | changes)
    agent = Agent(engine, tools, chosen, monitor=Measure("note", sigma=1, measure=note))
    return agent.ask(question, **(asked or {})), engine, bodies


def test_the_run_is_that_of_two_requests_a_step_in_half_as_many():
    replies = ("Plan: Look.", "Search documents: cvp", "Thought: 正常 range.", ANSWER)
    one, strong, bodies = ask(*replies)
    two, small, expected_bodies = ask(*replies, profile="small")
    assert strong.requests == ["write"] * 4
    assert small.requests == ["choose", "write"] * 4
    assert one.trace == two.trace
    assert [body.tokens for body in bodies] == [body.tokens for body in expected_bodies]
    assert len(bodies) == 2


def test_each_prompt_extends_what_was_generated_token_for_token():
    _, engine, _ = ask("Search documents: cvp", "Thought: 血压 is fine.", ANSWER)
    for earlier, later in zip(engine.written, engine.written[1:], strict=False):
        cached = earlier.prompt + earlier.ids
        assert later.prompt[: len(cached)] == cached


@pytest.mark.parametrize(("profile", "requests"), [(None, 2), ("strong", 1)])
def test_the_papers_setting_takes_one_request_only_if_the_profile_is_named(profile, requests):
    _, engine, _ = ask(ANSWER, paper=True, profile=profile)
    assert len(engine.requests) == requests


@pytest.mark.parametrize(
    "first",
    ["It is normal,", "Backtrack: wrong,", "Search moon: cvp,", "Search: cvp,", "<think>Well,"],
)
def test_an_unreadable_or_illegal_label_is_broken_off_and_repaired(first):
    tools = [SHELF, Shelf("graph")]
    result, engine, _ = ask(f"{first} {RAMBLING}", ANSWER, tools=tools)
    assert engine.requests == ["write", "choose", "write"]
    assert len(engine.written[0].ids) <= len(engine.tokenizer.encode(first))
    assert (result.status, result.usage.steps, result.usage.malformed) == ("converged", 1, 1)


def test_an_action_that_an_aid_has_ruled_out_is_not_taken():
    result, engine, _ = ask("Plan: Look.", "Plan: Look again.", ANSWER)
    assert [event.action for event in result.trace[1:]] == [Action.PLAN, Action.CONCLUSION]
    assert "Plan:" not in engine.offered[0]


def test_after_two_repairs_a_question_wastes_no_more_requests():
    _, engine, _ = ask("Hm", "Thought: One.", "Hm", "Thought: Two.", ANSWER)
    assert engine.requests == ["write", "choose", "write"] * 2 + ["choose", "write"]


def test_no_label_is_asked_for_where_only_searches_are_left():
    replies = ("Search graph: never written", ANSWER)
    engine = Writer(*replies, ANSWER)
    result, _, _ = ask(engine=engine, tools=[SHELF, Shelf("graph")], search_first=True, max_steps=2)
    assert engine.requests[0] == "choose"
    assert (result.trace[1].tool, result.trace[1].text) == ("graph", QUESTION)


def test_a_model_that_always_thinks_has_its_label_written_for_it():
    engine = Writer(ANSWER)
    template = tiny.TEMPLATE.replace("<|im_start|>assistant\\n", "<|im_start|>assistant\\n<think>")
    template = template.replace(TO_THE_ASSISTANT, f"{TO_THE_ASSISTANT}<think>")
    files = TokenizerFiles(tiny.tokenizer_json(), template, "", "<|im_end|>", [2])
    engine.tokenizer = ChatTokenizer(files)
    assert engine.tokenizer.always_thinks
    ask(engine=engine)
    assert engine.requests == ["choose", "write"]


def test_a_label_inside_a_thought_does_not_end_the_body():
    reply = "Conclusion: <think>\nSearch documents: no need.</think>\nConclusion: It is normal."
    result, engine, [body] = ask(reply)
    assert (result.answer, engine.requests) == ("It is normal.", ["write"])
    assert engine.tokenizer.decode([token.id for token in body.tokens]) == " It is normal."


def test_an_engine_that_cannot_choose_repairs_from_free_text():
    class Unconstrained(Writer):
        async def choose(self, prompt, options, sampling):
            raise CannotChoose("no constraints here")

    result, _, _ = ask(engine=Unconstrained("Hm.", f"Sure.\n{ANSWER}"))
    assert result.answer == "It is normal."


@pytest.mark.parametrize("stops_early", [True, False])
@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("Search documents: cvp\nIt is well known that", "cvp"),
        ("Thought: Hm.\nObservation: made up", "Hm."),
        ("Thought: Hm.\n结论：猜的", "Hm."),
        ("**检索 documents**：cvp\n观察：假", "cvp"),
    ],
)
def test_a_step_ends_with_its_body(reply, text, stops_early):
    engine = Writer(f"{reply} {RAMBLING}", ANSWER, stops_early=stops_early)
    result, _, _ = ask(engine=engine)
    assert result.trace[1].text == text
    assert (len(engine.written[0].ids) <= len(engine.tokenizer.encode(reply))) == stops_early


def test_a_search_keeps_its_limit_of_64_tokens():
    result, engine, _ = ask(f"Search documents: {RAMBLING}", ANSWER)
    first_64 = engine.tokenizer.encode(f" {RAMBLING}")[:64]
    assert result.trace[1].text == engine.tokenizer.decode(first_64).strip()
    assert len(engine.written[0].ids) < 100


@pytest.mark.parametrize("label", ["Conclusion:", "### **Final Answer**:", "最终答案："])
@pytest.mark.parametrize(
    ("limit", "asked"),
    [({"max_action_tokens": 30}, {}), ({}, {"max_tokens": 30})],
)
def test_a_conclusion_is_cut_at_its_own_limit_and_the_reader_is_told(label, limit, asked):
    result, _, [body] = ask(f"{label} {RAMBLING}", asked=asked, **limit)
    assert len(body.tokens) == 30
    assert result.truncated and result.notices


def test_a_conclusion_that_just_fits_is_whole():
    length = len(tiny.chat_tokenizer().encode(" It is normal."))
    result, _, _ = ask("Conclusion: It is normal.", max_action_tokens=length)
    assert (result.answer, result.truncated) == ("It is normal.", False)


def test_the_label_counts_against_the_tokens_of_the_run():
    result, _, _ = ask(f"Conclusion: {RAMBLING}", paper=True, max_tokens=40)
    assert (result.usage.generated_tokens, result.truncated) == (40, True)


@pytest.mark.parametrize("profile", ["strong", "small"])
@pytest.mark.parametrize("label", ["Thought:", "Conclusion:", "思考：", "Backtrack:"])
def test_a_conclusion_keeps_the_line_that_takes_it_back(label, profile):
    answer = f"Give 5 mg.\n{label} But none in renal failure."
    result, _, _ = ask(f"Conclusion: {answer}", profile=profile)
    assert result.answer == answer


@pytest.mark.parametrize(
    "reply",
    [
        'Call double: {\n  "dose": 4\n}\nObservation: 9',
        '调用double：{"dose": 4}',
        'Action: double\nAction Input: {"dose": 4}',
    ],
)
def test_a_call_is_one_request_with_all_its_lines(reply):
    @tool
    def double(dose: int) -> int:
        """Doubles a dose."""
        return 2 * dose

    result, engine, _ = ask(reply, ANSWER, tools=[double])
    assert result.trace[1].passages[0].text.endswith(": 8")
    assert engine.requests == ["write", "write"]


def test_a_token_across_the_labels_end_keeps_the_bodys_first_word():
    pieces = ["Conclusion", ":No", " dose", "No"]
    tokenizer = SimpleNamespace(
        decode=lambda ids: "".join(pieces[id_] for id_ in ids),
        encode=lambda text: [pieces.index(text)],
    )
    model = ChatModel(SimpleNamespace(tokenizer=tokenizer), encoder=None)
    tokens = (Token(0, -1.0), Token(1, -2.0), Token(2, -3.0))
    body = model.part(Generation("Conclusion:No dose", tokens, False, 0), 11, 18)
    assert (body.text, body.tokens) == ("No dose", (Token(3, -2.0), Token(2, -3.0)))


@pytest.mark.parametrize(("search", "expected"), [("cvp", "cvp"), ("", "Is a CVP of 20 normal?")])
def test_a_follow_up_is_rewritten_beside_the_first_step(search, expected):
    class Meeting(Writer):
        """The rewriting is answered only once the step's request has come."""

        async def generate(self, prompt, sampling):
            reply = await super().generate(prompt, sampling)
            if len(self.requests) == 1:
                await self.second_has_come.wait()
            self.second_has_come.set()
            return reply

    engine = Meeting("Is a CVP of 20 normal?", f"Search documents: {search}", ANSWER)
    engine.second_has_come = asyncio.Event()
    history = {"history": [(QUESTION, "Yes.")]}
    result, _, _ = ask(engine=engine, question="And of 20?", asked=history, max_seconds=30)
    assert (result.whole_question, result.trace[1].text) == ("Is a CVP of 20 normal?", expected)


CHOICES = [Choice(Action.OBSERVATION, "graph"), Choice(Action.THOUGHT), CONCLUDE]
PARTS = ["Thought", "结论", "Search", " graph", "Final Answer", ":", "：", "\n", "**", "1. ", "药"]


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(PARTS), max_size=7).map("".join))
def test_a_reply_is_never_broken_off_on_the_way_to_a_legal_label(text):
    found = opening_action(text, CHOICES)
    if found:
        for end in range(found[1]):
            assert opening_action(text[:end], CHOICES) or label_is_unfinished(text[:end])


def test_a_served_model_sits_the_exam_while_it_takes_its_first_step():
    class Server(JudgingEngine):
        """It answers a step only once the exam has begun."""

        def require_healthy(self):
            pass

        async def generate(self, prompt, sampling):
            if sampling.until:
                await self.exam_has_begun.wait()
            self.exam_has_begun.set()
            return await super().generate(prompt, sampling)

    fact = "The normal CVP is 5 to 12 cmH2O."
    engine = Server(("Search documents", "cvp"), ("Conclusion", fact), verdicts={fact: "A 1"})
    engine.exam_has_begun = asyncio.Event()
    agent = Agent(engine, [SHELF], AgentSettings(profile="strong", max_seconds=30))
    assert agent.ask("What is the normal CVP?").status == "converged"
