"""Preference data: a prompt with a good and a bad answer, or with one that is marked as either."""

import re
from typing import Any

from data_prep.readers import fields as keys
from data_prep.readers.fields import Fields, as_text, unpacked
from data_prep.readers.recognition import verdicts
from data_prep.readers.recognition.items import (
    ASSISTANT,
    SYSTEM,
    USER,
    Dialogue,
    Preference,
    QuestionAndAnswer,
    Turn,
)
from data_prep.readers.recognition.numbering import Numbering
from data_prep.readers.recognition.turns import (
    are_messages,
    is_message,
    take_earlier_turns,
    turns_of,
    words_of,
)

_MARK = ("ktotag", "label")
_KEYS = verdicts.KEYS | frozenset(_MARK)
_PROMPT = (*keys.DIALOGUE, *keys.QUESTION, *keys.QUESTION_DETAIL)
_YES_OR_NO = re.compile(r"(?i)(?:yes|no|true|false)\b|[是否对错]\W?$")
_TRANSCRIPT_TURN = re.compile(r"(?:^|\n\n)(Human|Assistant): ?")


def preference(fields: Fields, numbering: Numbering) -> Preference | None:
    if not fields.has_any(_KEYS):
        return None
    has_prompt = fields.has_column(*_PROMPT)
    verdict = verdicts.find_verdict(fields, has_prompt, numbering)
    if verdict is None and has_prompt:
        verdict = _verdict_of_label(fields)
    if verdict is None:
        return None
    reply = _turns(verdict.best, speaker=ASSISTANT)
    prompt = _prompt(fields)
    chosen = _with_reply(prompt, reply, fields) if reply else None
    fields.rest.clear()  # The other fields may quote the rejected answer, or discuss it.
    return Preference(prompt, chosen)


def _verdict_of_label(fields: Fields) -> verdicts.Verdict | None:
    """KTO's label says whether the one answer is good. A good one is read as any other record."""
    if not fields.has_column(*keys.ANSWER, *keys.DIALOGUE):
        return None
    if _YES_OR_NO.match(as_text(fields.get("answer", "答案"))):  # The label repeats the answer.
        return None
    label = as_text(fields.get(*_MARK)).casefold()
    if fields.has_column("ktotag", "completion"):  # Elsewhere a number may name a category.
        label = {"0": "false", "1": "true"}.get(label, label)
    if label == "true":
        fields.take(*_MARK)
    return verdicts.Verdict(None) if label == "false" else None


def _prompt(fields: Fields) -> tuple[Turn, ...]:
    """What was said up to the answers that are judged."""
    earlier = take_earlier_turns(fields)
    detail = unpacked(fields.get(*keys.QUESTION_DETAIL))
    if isinstance(detail, dict):  # OpenAI's pairs have {"input": {"messages": [...]}}.
        return earlier + turns_of(Fields(detail).get(*keys.DIALOGUE) or detail)
    turns = _up_to_last_question(turns_of(fields.get(*keys.DIALOGUE)))
    if any(turn.speaker != SYSTEM for turn in turns):
        return earlier + turns
    question = fields.get(*keys.QUESTION, "history")  # SHP calls its question `history`.
    if detail is not None and not are_messages(detail) and not are_messages(question):
        question = as_text([question, detail])
    return earlier + turns + _turns(question or detail, speaker=USER)


def _up_to_last_question(turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
    """A last reply may be the rejected one. If no speaker is known to ask, the first one does."""
    askers = {turn.speaker for turn in turns if turn.asks}
    if not askers:
        speakers = [turn.speaker for turn in turns if turn.speaker != SYSTEM]
        if speakers and speakers[0] != ASSISTANT:
            askers = {speakers[0]}
    while turns and turns[-1].speaker not in (*askers, SYSTEM, ""):
        turns = turns[:-1]
    return turns


def _turns(value: Any, speaker: str) -> tuple[Turn, ...]:
    """Messages, a transcript in the manner of HH-RLHF, or else the words of `speaker`."""
    value = unpacked(value)
    if is_message(value) or are_messages(value):
        return turns_of(value)
    words = words_of(value)
    if not words:
        return ()
    if not words.startswith("Human:"):
        return (Turn(speaker, words),)
    _, *parts = _TRANSCRIPT_TURN.split(words)
    turns = []
    for name, said in zip(parts[::2], parts[1::2], strict=True):
        if said.strip():
            turns.append(Turn(name.casefold(), said.strip()))
    return tuple(turns)


def _with_reply(
    prompt: tuple[Turn, ...], reply: tuple[Turn, ...], fields: Fields
) -> QuestionAndAnswer | Dialogue:
    # 1. The reply may hold the whole conversation again.
    asked_in_reply = [turn.words for turn in reply if turn.asks]
    asked_in_prompt = [turn.words for turn in prompt if turn.asks]
    repeats_the_prompt = bool(asked_in_reply) and set(asked_in_prompt) <= set(asked_in_reply)
    if repeats_the_prompt:
        said = {turn.words for turn in reply}
        instructions = [turn for turn in prompt if turn.speaker == SYSTEM]
        return Dialogue((*[turn for turn in instructions if turn.words not in said], *reply))

    # 2. A lone question and its answer need no speakers.
    if len(prompt) == 1 and len(reply) == 1 and not fields.has_column(*keys.DIALOGUE):
        return QuestionAndAnswer(question=prompt[0].words, answer=reply[0].words)
    return Dialogue(prompt + reply)
