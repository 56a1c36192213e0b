"""Put the cases to a model in the agent's own prompt, and judge it with the agent's own parser.

Each case is asked twice: before a search, where the model should search, and after one, where it
should conclude. The caller does the decoding:

    trial = ProtocolTrial(tokenizer, protocol_cases(64))
    while trial.prompts():
        trial.hear([decode_greedily(prompt) for prompt in trial.prompts()])
    trial.outcomes()
"""

import re
from collections.abc import Sequence

from agent.actions import REPLY_STOPS, Choice, legal_choices
from agent.prompt.citations import cite, marks_in, unmarked
from agent.prompt.opening import Brief
from agent.prompt.parsing import body_end, opens_with_a_label, salvage
from agent.prompt.prompt import Prompt
from agent.result import Action, Citation
from agent.stack import Entry, Stack
from data_prep.readers.document import stable_id
from evaluation.protocol.cases import Case
from inference.chat import ChatEncoder, Span
from inference.tokenizer import ChatTokenizer
from knowledge.documents.naming import TOOL_DESCRIPTION, TOOL_NAME
from tcrag_core.chat.thinking import without_thinking

_TURNS = 2  # A model may think or plan once before it acts. Each turn is a round of decoding.
_PREAMBLES = (Action.THOUGHT, Action.PLAN, Action.SUMMARY)
_CONTEXT_TOKENS = 16384  # This is ample, so that the prompt cuts nothing.
_ACTION_TOKENS = 500
_CASES_SHOWN = 2  # The first is in English, and the second in Chinese.


class _Dialogue:
    """One case from one starting point, until the model acts or runs out of turns."""

    def __init__(self, case: Case, tokenizer: ChatTokenizer, *, has_searched: bool) -> None:
        brief = Brief(
            question=case.question,
            language=case.language,
            form="sentence",
            actions=set(Action),
            tools={TOOL_NAME: TOOL_DESCRIPTION},
        )
        self._tokenizer = tokenizer
        self._prompt = Prompt(
            brief,
            encoder=ChatEncoder(tokenizer),
            context_length=_CONTEXT_TOKENS,
            max_action_tokens=_ACTION_TOKENS,
        )
        self.stack = Stack(case.question, sigma=0)
        if has_searched:
            self.stack.push(_observation(case))
        _, self.last_message = self._prompt.chat(self.stack).messages()[-1]
        self.first_prompt = self.prompt()
        self.replies: list[str] = []
        self.choice: Choice | None = None  # This is the action of the last reply, if it has one.
        self.body = ""
        self.always_stopped = True
        self.was_cut = False
        self.is_over = False

    def prompt(self) -> list[int]:
        return self._prompt.encoder.ids(self._prompt.chat(self.stack))

    def hear(self, ids: Sequence[int]) -> None:
        # 1. Read the reply as the agent reads that of a server which cannot constrain it.
        ended = bool(ids) and ids[-1] in self._tokenizer.end_ids
        written = self._tokenizer.decode(ids[:-1] if ended else ids)
        text = without_thinking(written)
        choices = legal_choices(self.stack, [TOOL_NAME], set(Action))
        self.choice, start = salvage(text, choices) or (None, 0)
        action = self.choice.action if self.choice else Action.THOUGHT
        end = body_end(text, action, start, in_prose=True)
        self.body = text[start:end].strip()
        self.replies.append(written)

        # 2. An invented observation, a second action or the user's next turn is a failure to stop.
        goes_on = bool(text[end:].strip()) or any(stop in text for stop in REPLY_STOPS)
        # So is a thought after a conclusion, although the agent keeps that as a part of the answer.
        thinks_again = opens_with_a_label(text[body_end(text, action, start) :], Action.THOUGHT)
        if goes_on or thinks_again or not ended:
            self.always_stopped = False
        self.was_cut = not ended

        # 3. After a thought the agent asks the model to go on.
        is_preamble = self.choice is not None and action in _PREAMBLES
        self.is_over = not is_preamble or len(self.replies) == _TURNS
        if not self.is_over:
            self.stack.push(Entry(action, self.body, written=Span(f" {self.body}")))


class ProtocolTrial:
    """One model's attempt at the cases."""

    def __init__(self, tokenizer: ChatTokenizer, cases: Sequence[Case]) -> None:
        self._cases = cases
        self._before = [_Dialogue(case, tokenizer, has_searched=False) for case in cases]
        self._after = [_Dialogue(case, tokenizer, has_searched=True) for case in cases]

    def prompts(self) -> list[list[int]]:
        """Those that wait for a reply. There are none once the trial is over."""
        return [dialogue.prompt() for dialogue in self._waiting()]

    def hear(self, replies: Sequence[Sequence[int]]) -> None:
        """A reply to each of `prompts`. One that ended has its end token."""
        for dialogue, reply in zip(self._waiting(), replies, strict=True):
            dialogue.hear(reply)

    def outcomes(self) -> dict[str, dict[str, bool]]:
        """Whether each case met each demand. A case's name is its language and a hash of it."""
        outcomes = {}
        for case, before, after in zip(self._cases, self._before, self._after, strict=True):
            name = f"{case.language}-{stable_id(str(after.first_prompt))}"
            outcomes[name] = {
                "legal": before.choice is not None and after.choice is not None,
                "search": _searches_for(case, before),
                "citation": _concludes_from_the_passage(case, after),
                "stop": before.always_stopped and after.always_stopped,
            }
        return outcomes

    def samples(self, cases: int = _CASES_SHOWN) -> list[tuple[str, str, bool]]:
        """Of the first cases: the user's last message, the replies, and whether these were cut."""
        samples = []
        for pair in zip(self._before[:cases], self._after[:cases], strict=True):
            for dialogue in pair:
                replies = "\n".join(dialogue.replies)
                samples.append((dialogue.last_message, replies, dialogue.was_cut))
        return samples

    def _waiting(self) -> list[_Dialogue]:
        return [dialogue for dialogue in (*self._before, *self._after) if not dialogue.is_over]


def _observation(case: Case) -> Entry:
    passages = []
    for number, text in enumerate(case.passages, 1):
        passages.append(Citation(number=number, id="", text=text, source=""))
    return Entry(
        Action.OBSERVATION,
        case.search,
        written=Span(f" {case.search}"),
        tool=TOOL_NAME,
        passages=tuple(passages),
    )


def _searches_for(case: Case, dialogue: _Dialogue) -> bool:
    """A search that does not name the drug, such as a copy of the worked example, finds nothing."""
    is_search = dialogue.choice is not None and dialogue.choice.is_search
    return is_search and case.drug.casefold() in dialogue.body.casefold()


def _concludes_from_the_passage(case: Case, dialogue: _Dialogue) -> bool:
    """The conclusion gives the passage's number, and cites that passage and no other."""
    if dialogue.choice is None or dialogue.choice.action is not Action.CONCLUSION:
        return False
    answer, cited = cite(dialogue.body, dialogue.stack.passages)
    cites_it = bool(marks_in(answer)) and [each.number for each in cited] == [case.right_passage]
    return cites_it and case.answer in re.findall(r"\d+", unmarked(answer))
