"""Exam questions as token ids, for a model that answers by the likelihood of each option.

The question is the user's turn in the chat template, and each option's text is scored as the reply.
The option with the highest mean log-probability is the model's answer.

Some options mean nothing alone. If one refers to the others ("All of the above"), or the question
asks for the odd one out ("except"), the prompt lists the options. The highest total then wins,
since a mean would favour the longest. Patterns in English and Chinese find these questions, and
miss some.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from data_prep.readers.document import stable_id
from evaluation.datasets.questions import Question
from inference.chat import Chat, ChatEncoder
from inference.tokenizer import ChatTokenizer
from tcrag_core.text.language import language_of

MAX_QUESTION_TOKENS = 2048  # A question with its options fits in any supported model's context.
# "All of the above", "Both A and B", "a, c", "以上都不是" and "A+B" say nothing by themselves.
_REFERS_TO_OTHERS = re.compile(
    r"\b(?:all|none|any|both|neither|either|each) (?:of )?(?:the )?"
    r"(?:above|these|them|following|options|choices|answers|listed)\b"
    r"|^(?:all|none|both|neither)(?: (?:are|is) \w+)?\W*$"
    r"|^(?:both |neither |only |options? )?\(?[a-e]\)?"
    r"(?: ?(?:,|and|n?or|&|[+、和与或及，]) ?\(?[a-e]\)?)+(?: only| are \w+|[都均].{1,3})?\W*$"
    r"|(?:^以上|上述|[两二三四]者).{0,6}[都均皆全]|^[都均全]不?(?:是|对|正确)\W*$",
    re.IGNORECASE,
)
# The answer to "All are true except" is the option that is least likely by itself.
_ASKS_FOR_THE_ODD_ONE = re.compile(
    r"\b(?:not|except|(?<!at )least|false|incorrect|untrue|wrong)\b"
    r"|错误|除外|除.{1,12}外|(?:不(?![良全足同])|无关)[^，,]*$",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.?!]\s+|[。？！\n]")


@dataclass(frozen=True)
class ExamQuestion:
    name: str  # This is its language, and a hash of all that its outcome depends on.
    prompt: list[int]
    options: list[list[int]]
    right: int  # This is the index of the right option.
    lists_options: bool  # whether the prompt shows them


@dataclass(frozen=True)
class Exam:
    questions: list[ExamQuestion]
    left_out: Counter[str]  # These are the counts for each reason.


def exam_of(questions: Sequence[Question], tokenizer: ChatTokenizer, most: int) -> Exam:
    """At most `most` questions, drawn by their hashes. A larger `most` only adds to them."""
    encoder = ChatEncoder(tokenizer)
    asked: dict[str, ExamQuestion] = {}
    left_out: Counter[str] = Counter()
    for question in sorted(questions, key=lambda each: stable_id(each.text)):
        reason = _why_it_cannot_be_scored(question)
        if not reason and len(asked) == most:
            reason = "beyond pretrain.gate.exam_questions"
        if reason:
            left_out[reason] += 1
            continue
        encoded = _encoded(question, encoder)
        if len(encoded.prompt) + sum(map(len, encoded.options)) > MAX_QUESTION_TOKENS:
            left_out[f"with over {MAX_QUESTION_TOKENS:,} tokens"] += 1
        elif encoded.name in asked:
            left_out["repeated"] += 1
        else:
            asked[encoded.name] = encoded
    return Exam(list(asked.values()), left_out)


def needs_its_options(stem: str, options: Sequence[str]) -> bool:
    """Whether an option can be judged only beside the others."""
    sentences = [each.strip() for each in _SENTENCE_END.split(stem) if each.strip()]
    asking = sentences[-1] if sentences else ""
    if not asking or _ASKS_FOR_THE_ODD_ONE.search(asking):
        return True
    return any(_REFERS_TO_OTHERS.search(option) for option in options)


def _why_it_cannot_be_scored(question: Question) -> str:
    options = dict(question.options)
    if not options:
        return "with no options"
    if len(question.answers) > 1:
        return "with several right options"
    texts = list(options.values())
    if not all(texts) or texts.count(options[question.answers[0]]) > 1:
        return "with an empty option, or the right one twice"
    return ""


def _encoded(question: Question, encoder: ChatEncoder) -> ExamQuestion:
    letters = [letter for letter, _ in question.options]
    texts = [text for _, text in question.options]
    listing = "\n".join(f"{letter}. {text}" for letter, text in question.options)
    stem = question.text.removesuffix(listing).strip()
    lists_options = needs_its_options(stem, texts)
    chat = Chat((("user", question.text if lists_options else stem),))
    prompt = encoder.ids(chat)
    options = [encoder.label_ids(chat, text) for text in texts]
    right = letters.index(question.answers[0])
    return ExamQuestion(
        name=f"{language_of(stem)}-{stable_id(str([prompt, options, right]))}",
        prompt=prompt,
        options=options,
        right=right,
        lists_options=lists_options,
    )
