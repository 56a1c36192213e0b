"""What a record can be."""

from dataclasses import dataclass
from typing import Any

from data_prep.readers.fields import as_text

USER = "user"
ASSISTANT = "assistant"
SYSTEM = "system"
_ASKERS = frozenset((USER, "human", "patient", "prompter", "患者", "病人", "用户"))


@dataclass(slots=True)
class Turn:
    speaker: str  # as the file names them. It is empty if the file does not.
    words: str

    @property
    def asks(self) -> bool:
        return self.speaker.casefold() in _ASKERS

    @property
    def line(self) -> str:
        return f"{self.speaker}: {self.words}" if self.speaker else self.words


@dataclass(slots=True)
class ExamItem:
    question: str
    options: dict[str, str]  # by letter
    right: tuple[str, ...]  # the letters of the right options, if the answer names any
    stated: str  # the answer as the file gives it, unless it is a number that counts the options
    fault: str  # why an answer that the file gives names no option
    case: str
    context: str  # a passage that the question is about
    explanation: str
    history: tuple[Turn, ...]


@dataclass(slots=True)
class QuestionAndAnswer:
    question: str
    answer: Any  # one text or several, as the file holds them. It is None if there is none.
    detail: str = ""  # Alpaca's `input`
    case: str = ""
    history: tuple[Turn, ...] = ()  # what was said before the question
    rephrasings: tuple[str, ...] = ()
    lacks_options: bool = False  # The answer is a letter, but the options cannot be read.

    @property
    def turns(self) -> tuple[Turn, ...]:
        from_user = "\n".join(filter(None, [self.question, *self.rephrasings, self.detail]))
        return (*self.history, Turn(USER, from_user), Turn(ASSISTANT, as_text(self.answer)))


@dataclass(slots=True)
class Dialogue:
    turns: tuple[Turn, ...]
    asked: QuestionAndAnswer | None = None  # a question in a field of its own, beside the turns


@dataclass(slots=True)
class Preference:
    """Answers to one prompt that were compared or judged. Only a good answer is held."""

    prompt: tuple[Turn, ...]
    chosen: QuestionAndAnswer | Dialogue | None  # the prompt with the good answer, if one is known


@dataclass(slots=True)
class QuestionSet:
    """Several questions in one record, as CMB-Clin has about each case."""

    case: str
    questions: tuple[dict[str, Any], ...]  # Each is the fields of a record of its own.


@dataclass(slots=True)
class Evidence:
    title: str
    text: str
    address: str = ""


@dataclass(slots=True)
class Passages:
    """The evidence that a benchmark gives with a question."""

    passages: tuple[Evidence, ...]
    asked: ExamItem | QuestionAndAnswer | None


@dataclass(slots=True)
class DrugLabel:
    """A label from openFDA."""

    fields: dict[str, Any]


@dataclass(slots=True)
class Row:
    """Any other record: a text, or only named values."""

    text: str
    asked: QuestionAndAnswer | None  # a question with no answer, or with one such as a `label`


Item = (
    ExamItem | QuestionAndAnswer | Dialogue | Preference | QuestionSet | Passages | DrugLabel | Row
)


def asked_in(item: Item) -> ExamItem | QuestionAndAnswer | None:
    """The question that an item asks. That of a dialogue is its last, after the earlier turns."""
    match item:
        case ExamItem() | QuestionAndAnswer():
            return item
        case Preference():
            return asked_in(item.chosen or Dialogue(item.prompt))
        case Dialogue():
            return item.asked or _last_exchange(item.turns)
        case Passages() | Row():
            return item.asked
        case _:
            return None


def _last_exchange(turns: tuple[Turn, ...]) -> QuestionAndAnswer | None:
    asking = [number for number, turn in enumerate(turns) if turn.asks]
    if not asking:
        return None
    last = asking[-1]
    answer = turns[-1].words if last < len(turns) - 1 else None
    return QuestionAndAnswer(turns[last].words, answer, history=turns[:last])
