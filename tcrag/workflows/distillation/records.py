"""The questions in the records of a table or a JSON file: a benchmark's, a chat log's, or own."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from agent.asking import Asking
from agent.result import Form
from data_prep.readers import fields as keys
from data_prep.readers.document import Record
from data_prep.readers.fields import Fields, as_text, strings
from data_prep.readers.options import inline_options
from data_prep.readers.reading import read_records
from data_prep.readers.recognition.items import (
    SYSTEM,
    USER,
    Dialogue,
    ExamItem,
    Item,
    Passages,
    Preference,
    Turn,
    asked_in,
)
from data_prep.readers.recognition.record_file import Recognised, RecordFile
from data_prep.readers.recognition.turns import take_earlier_turns
from evaluation.datasets.formats import OWN, parse
from service.chat.conversation import conversation_of
from service.chat.request import ChatRequest, Message
from tcrag.workflows.distillation.question import LeftOut, Question
from tcrag.workflows.distillation.record_layouts import question_records
from tcrag.workflows.distillation.record_options import with_options
from tcrag_core.errors import TcragError

_PASSAGES = ("contexts", "passage", "passages", "evidence", "资料")
_DOCUMENT = ("document", "documentid", "docid", "source", "来源", "出处", *keys.URL)
# A proxy's log, OpenAI's batch file and Open WebUI's export have the messages in one of these.
_WRAPPERS = ("request", "body", "chat")
_FORMS_OF_TYPES: dict[str, Form] = {
    "yesno": "yes_no",
    "factoid": "phrase",
    "list": "list",
    "summary": "text",
}


def recorded_questions(path: Path, left_out: LeftOut) -> Iterator[Question]:
    def read(file: Path) -> Iterator[Record]:
        """An answer key beside the file is read as it is."""
        return question_records(file) if file == path else read_records(file)

    file = RecordFile(path, read)
    for record in file.single_questions():
        place = f"{path}, {record.place}" if record.place else str(path)
        try:
            yield from _questions_of(_unwrapped(record, file), place, left_out)
        except TcragError as error:
            left_out.add(error, place)
    file.losses.report()


def _unwrapped(record: Recognised, file: RecordFile) -> Recognised:
    inner = record.fields.get(*_WRAPPERS)
    if not isinstance(inner, dict):
        return record
    return Recognised(record.place, Fields(inner), file.recognise(Fields(inner)))


def _questions_of(record: Recognised, place: str, left_out: LeftOut) -> Iterator[Question]:
    fields = record.fields
    item = record.item
    if isinstance(item, Preference):
        item = item.chosen or Dialogue(item.prompt)

    # 1. In a file with answers, `context` is the evidence, as `tcrag eval` reads it. In any other
    # it describes the patient, as the service reads it.
    is_a_chat = isinstance(item, Dialogue) and item.asked is None
    has_answers = fields.has_column(*keys.ANSWER, *keys.GOLD) and not is_a_chat
    context_is_evidence = has_answers or isinstance(item, Passages)
    passages = _passages(item, fields, context_is_evidence)

    # 2. Read what it asks. Each of the user's turns in a chat was a question of its own.
    if isinstance(item, Dialogue) and is_a_chat:
        askings = list(_chat_askings(item, fields, place, left_out))
    else:
        askings = [_single_asking(item, fields)]

    # 3. Add what came with the question, and what it is about.
    document = _document(item, record, passages)
    for asking in askings:
        question = Question(asking, document=document, passages=passages)
        yield with_options(question, fields, has_patient=not context_is_evidence)


def _single_asking(item: Item, fields: Fields) -> Asking:
    text, form = _published(item, fields) or _own(item, fields)
    asked = asked_in(item)
    earlier = asked.history if asked else ()
    if isinstance(item, Dialogue):
        earlier = item.turns
    earlier = earlier or take_earlier_turns(Fields(fields.whole))
    if earlier and earlier[-1].asks:  # The question stands among the turns too.
        earlier = earlier[:-1]
    return replace(_last_asking(_messages([*earlier, Turn(USER, text)])), form=form)


def _published(item: Item, fields: Fields) -> tuple[str, Form] | None:
    """A published benchmark's question and form. One with no answer is read like any other."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        name, question = parse(item, fields, source="")
        if name != OWN:
            return question.text, question.form
    return None


def _own(item: Item, fields: Fields) -> tuple[str, Form]:
    """The form is the service's default, unless the record shows another."""
    asked = asked_in(item)
    kind = as_text(fields.get("type", "questiontype", "题型"))
    has_several_right = "多" in kind
    if isinstance(asked, ExamItem):
        options = [f"{letter}. {text}" for letter, text in asked.options.items()]
        text = as_text([asked.case, asked.question, *options])
        return text, "options" if has_several_right or len(asked.right) > 1 else "option"

    has_only_a_text = len(fields.rest) - bool(fields.get(*keys.ID)) == 1
    if asked and asked.question:
        text = as_text([asked.case or asked.detail, asked.question])
    elif has_only_a_text or kind in _FORMS_OF_TYPES:  # BioASQ's question is its `body`.
        text = as_text(fields.get(*keys.TEXT))
    else:
        text = ""
    if not text:
        raise TcragError(
            "the record has no `question` and no `messages`. Give that name to the field or the "
            "column that holds it"
        )
    _, options_in_text = inline_options(text)
    if options_in_text:
        return text, "options" if has_several_right else "option"
    return text, _FORMS_OF_TYPES.get(kind, "sentence")


def _chat_askings(
    dialogue: Dialogue, fields: Fields, place: str, left_out: LeftOut
) -> Iterator[Asking]:
    """A request to the service is read just as the service reads it."""
    try:
        messages = ChatRequest.model_validate({"messages": fields.get("messages")}).messages
    except ValidationError:
        messages = _messages(dialogue.turns)
    roles = [message.role for message in messages]
    if "user" not in roles:
        raise TcragError("no turn of the conversation is marked as the user's")
    for end, role in enumerate(roles, 1):
        ends_a_question = role == "user" and roles[end : end + 1] != ["user"]
        if not ends_a_question:
            continue
        try:
            yield _last_asking(messages[:end])
        except TcragError:
            left_out.add("the user's turn is empty, or has a picture or a file", place)


def _messages(turns: Sequence[Turn]) -> list[Message]:
    messages = []
    for turn in turns:
        if turn.asks:
            messages.append(Message(role="user", content=turn.words))
        elif turn.speaker.casefold() == SYSTEM:
            messages.append(Message(role="system", content=turn.words))
        elif turn.speaker:
            messages.append(Message(role="assistant", content=turn.words))
    return messages


def _last_asking(messages: Sequence[Message]) -> Asking:
    conversation = conversation_of(messages)
    return Asking(
        conversation.question,
        history=conversation.history,
        instructions=conversation.instructions,
    )


def _passages(item: Item, fields: Fields, context_is_evidence: bool) -> tuple[str, ...]:
    if isinstance(item, Passages):
        return tuple(f"{each.title}\n{each.text}".strip() for each in item.passages)
    given = [fields.get(*_PASSAGES), fields.get("facts"), fields.get("originalparagraph")]
    if context_is_evidence:
        given.append(fields.get("context"))
    return tuple(strings(given))


def _document(item: Item, record: Recognised, passages: Sequence[str]) -> str:
    """What the record names as its source, or else the text that it shares with other records."""
    stated = as_text(record.fields.get(*_DOCUMENT))
    if isinstance(item, Passages):
        stated = stated or item.passages[0].address
    case = record.shared_case or as_text(record.fields.get(*keys.CASE))
    return stated or case or next(iter(passages), "")
