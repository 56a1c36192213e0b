"""With no questions of the user's, the target writes some on the corpus, as a clinician would."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple

import pyarrow.parquet

from agent.asking import Asking
from agent.prompt.templating import Templates
from agent.result import Form
from configs import Recipe
from inference.chat import Chat, Span, chat_model_of
from inference.engine import Engine, Sampling, conversation
from pretrain.replay import source_kinds
from tcrag.workflows.distillation.question import Question
from tcrag.workflows.rehearsal import question_about
from tcrag.workflows.replay.prompting import question_in
from tcrag.workflows.rewriting.passages import Original, passages_of
from tcrag_core.output.progress import track
from tcrag_core.text.language import Language, is_chinese, language_of

Situation = Literal["alone", "patient", "follow_up"]

_INDEXED_CHARACTERS = 4000  # of each document
_NOT_ASKED_ABOUT = ("chat", "rewrite")  # A rewrite would leak its original past the hold-out.
_TEMPERATURE = 0.7
_LINE_TOKENS = 96
# These are weights. The service answers in a sentence unless its caller asks for another form.
_FORMS: dict[Form, int] = {
    "sentence": 11,
    "text": 2,
    "phrase": 1,
    "list": 2,
    "yes_no": 1,
    "yes_no_maybe": 1,
    "option": 1,
    "options": 1,
}
_SITUATIONS: dict[Situation, int] = {"alone": 12, "patient": 5, "follow_up": 3}
_LINES_BEFORE: dict[Situation, tuple[str, ...]] = {
    "alone": (),
    "patient": ("patient",),
    "follow_up": ("question", "answer"),
}
_OPTIONS = ("A.", "B.", "C.", "D.")
# Whoever asks has not seen the passage.
_NAMES_THE_PASSAGE = re.compile(
    r"\b(?:the|this) (?:above )?(?:text|passage|article)\b|上文|本文|文中|这段", re.IGNORECASE
)


class Kind(NamedTuple):
    form: Form
    situation: Situation

    @property
    def options(self) -> tuple[str, ...]:
        return _OPTIONS if self.form in ("option", "options") else ()


def sample_documents(recipe: Recipe) -> list[Original]:
    """An id is a hash, so the documents with the smallest come evenly from all sources."""
    documents = track(_documents(recipe.corpus_dir), "documents sampled from")
    return heapq.nsmallest(recipe.draft.questions, documents)


def _documents(corpus: Path) -> Iterator[Original]:
    kinds = source_kinds(corpus)
    columns = ["id", "source", "text"]
    for path in sorted((corpus / "kept").glob("*.parquet")):
        for batch in pyarrow.parquet.ParquetFile(path).iter_batches(1024, columns=columns):
            for row in batch.to_pylist():
                if kinds[row["source"]] not in _NOT_ASKED_ABOUT:
                    yield Original(row["id"], row["text"][:_INDEXED_CHARACTERS])


@dataclass
class QuestionWriter:
    """A document's question follows from the seed, so a run that goes on writes the same."""

    engine: Engine
    recipe: Recipe
    unusable: int = 0  # So often the model wrote no question, and a plain one was made by rule.

    async def question_on(self, document: Original) -> Question:
        dice = Random(f"{self.recipe.draft.seed} {document.id}")
        kind = _drawn_kind(dice)
        by_rule = question_about(document.text)
        opens_with_a_question = document.text.lstrip().startswith(by_rule)
        if opens_with_a_question and kind == Kind("sentence", "alone"):  # Someone has asked this.
            return Question(Asking(by_rule), document=document.id)

        passage = dice.choice(list(passages_of(document.text)))
        language: Language = "zh" if is_chinese(passage) else "en"
        with conversation():
            lines = await self._lines(passage, kind, language, dice)
        asking = _asking_of(lines, kind, language)
        if asking is None:
            self.unusable += 1
            asking = Asking(by_rule)
        return Question(asking, document=document.id)

    async def _lines(self, passage: str, kind: Kind, language: Language, dice: Random) -> list[str]:
        """Each label is written for the model. After a line that fails, no more are asked for."""
        text = Templates(Path(__file__).parent / "prompts", passage, language)
        asks = "follow_up" if kind.situation == "follow_up" else "question"
        labels = [text(name) for name in (*_LINES_BEFORE[kind.situation], asks)]
        labels += kind.options
        request = text(
            "request",
            passage=passage,
            kind=text(kind.form),
            situation=kind.situation,
            labels=labels,
        )
        chat = Chat(opening=(("user", request),))
        model = chat_model_of(self.engine)
        max_tokens = min(_LINE_TOKENS, self.recipe.agent.max_action_tokens)
        written = ""
        lines = []
        for label in labels:
            start = [Span(written + label)]
            if model.length(chat, start) + max_tokens > self.engine.context_length:
                return []
            sampling = Sampling(max_tokens, _TEMPERATURE, dice.getrandbits(31), stop=("\n",))
            reply = await model.write(chat, start, sampling)
            if reply.truncated or not reply.text.strip():
                return []
            written += f"{label}{reply.text}\n"
            lines.append(reply.text.strip())
        return lines


def _drawn_kind(dice: Random) -> Kind:
    [form] = dice.choices(list(_FORMS), list(_FORMS.values()))
    [situation] = dice.choices(list(_SITUATIONS), list(_SITUATIONS.values()))
    kind = Kind(form, situation)
    is_an_exam_in_a_chat = kind.options and situation == "follow_up"
    return Kind(form, "alone") if is_an_exam_in_a_chat else kind


def _asking_of(lines: list[str], kind: Kind, language: Language) -> Asking | None:
    """None if the lines are no question that a clinician could have asked."""
    if not lines or _NAMES_THE_PASSAGE.search(" ".join(lines)):
        return None
    count = len(_LINES_BEFORE[kind.situation])
    before = lines[:count]
    question = question_in(lines[count])
    options = lines[count + 1 :]
    repeats_a_line = len(set(lines)) < len(lines)
    if not question or language_of(question) != language or repeats_a_line:
        return None
    lettered = [f"{letter} {option}" for letter, option in zip(kind.options, options, strict=True)]
    return Asking(
        "\n".join([question, *lettered]),
        form=kind.form,
        context=before if kind.situation == "patient" else "",
        history=[(before[0], before[1])] if kind.situation == "follow_up" else (),
    )
