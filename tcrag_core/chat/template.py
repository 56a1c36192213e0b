"""A model's chat template: the text of a conversation, and the text between its turns.

Templates differ in the messages that they take:
- If one refuses a system turn or leaves it out, that text opens the first user turn.
- If one needs a system turn, it gets an empty one.
- If one takes a list of parts, as a template for images does, each message is one text part.
- Mistral's moves the system's text to the last user turn. Here it stays with the question, so that
  later steps meet the prefix cache.

The token that a template writes after a reply also ends one, whether or not generation_config.json
lists it.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from tcrag_core.chat import thinking
from tcrag_core.chat.rendering import compiled
from tcrag_core.errors import TcragError, explained

Message = tuple[str, str]  # (role, content)
Arranged = Sequence[tuple[str, object]]  # messages as one template wants them
Arrangement = Callable[[Sequence[Message]], Arranged]

# To learn what a template does, it is rendered with a numbered slot in place of each message.
_SLOT = "\ue000{}\ue001"
_SLOTS = re.compile("\ue000\\d+\ue001")
# No valid text holds a lone surrogate, so these can stand in for other characters.
_FIRST_STAND_IN = 0xD800
_END_OF_MESSAGE = "\udfff"
_MATCHES_NOTHING = "(?!)"
_CACHED_SHAPES = 256
_REMEDY = (
    "Put a template that shows every user and assistant turn into chat_template.jinja in the "
    "model's folder, or use the model's Chat or Instruct variant."
)


class TurnTexts(NamedTuple):
    """What the template writes around one reply of the assistant."""

    to_reply: str  # before it, while it is being written
    to_said: str  # before it, once it is an earlier turn
    to_user: str  # after it


class ChatTemplate:
    """In the texts that this returns, every control token is the template's own.

    A message goes through the template with a stand-in for each character that could open a
    control token. `restored` puts those back, once the text has been split at its control tokens.
    """

    def __init__(
        self, source: str, special_tokens: Mapping[str, str], controls: Collection[str]
    ) -> None:
        with explained("The model's chat template is not valid Jinja", _REMEDY, Exception):
            self._template = compiled(source)
        self._variables = {**special_tokens, **thinking.SWITCHES, "tools": None, "documents": None}
        self.control_pattern = _any_of(controls)
        openers = sorted({name[0] for name in (*controls, *thinking.MARKS)})
        self._stand_ins = {opener: chr(_FIRST_STAND_IN + n) for n, opener in enumerate(openers)}
        self._arrangement_for = lru_cache(_CACHED_SHAPES)(self._find_arrangement)
        _, to_said, _, asking = self._gaps(replies=1)
        self.opens_thought = bool(thinking.closing_of(asking))
        self._reply_heading = "" if self.opens_thought else self._heading(asking, to_said)

    def chat(self, messages: Sequence[Message]) -> str:
        """The conversation, ready for the assistant's answer, with any opened thought closed."""
        text = self._render(self._protected(messages))
        return text + thinking.closing_of(text) + self._reply_heading

    def open_chat(self, messages: Sequence[Message]) -> str:
        """The conversation up to the end of its last message's text."""
        *earlier, (role, content) = self._protected(messages)
        text = self._render([*earlier, (role, content + _END_OF_MESSAGE)])
        before, found, _ = text.partition(_END_OF_MESSAGE)
        if not found:
            raise TcragError(f"The model's chat template cuts the last message short. {_REMEDY}")
        return before

    def turn_texts(self, number: int) -> TurnTexts:
        """For the assistant's reply of this number, from 1. Some templates count their rounds."""
        asking = self._gaps(replies=number - 1)[-1]
        *_, to_said, to_user, _ = self._gaps(replies=number)
        to_reply = asking + thinking.closing_of(asking) + self._reply_heading
        if to_said == f"{to_reply} ":  # Llama 2 leaves it to the model to write this space.
            to_reply = to_said
        return TurnTexts(to_reply, to_said + thinking.closing_of(to_said), to_user)

    def restored(self, text: str) -> str:
        for opener, stand_in in self._stand_ins.items():
            text = text.replace(stand_in, opener)
        return text

    def _protected(self, messages: Sequence[Message]) -> list[Message]:
        protected = []
        for role, content in messages:
            for opener, stand_in in self._stand_ins.items():
                content = content.replace(opener, stand_in)
            protected.append((role, content))
        return protected

    def _heading(self, asking: str, to_said: str) -> str:
        """The control tokens that the model would write between the prompt and its answer.

        gpt-oss, for one, names a channel there. An earlier turn shows what they are.
        """
        heading = to_said.removeprefix(asking)
        has_controls = self.control_pattern.search(heading) is not None
        return heading if to_said.startswith(asking) and has_controls else ""

    def _gaps(self, replies: int) -> list[str]:
        """The texts before, between and after the messages of a chat with so many replies."""
        roles = ("user", "assistant") * replies + ("user",)
        return _SLOTS.split(self._render(_slots(roles)))

    def _render(self, messages: Sequence[Message]) -> str:
        arrange = self._arrangement_for(tuple(role for role, _ in messages))
        return self._render_as_given(arrange(messages))

    def _find_arrangement(self, roles: tuple[str, ...]) -> Arrangement:
        """The first arrangement of such a chat that the template takes, and shows whole."""
        complaints = []
        arrangements: list[Arrangement] = [list, _alternating, _with_system_turn, _in_parts]
        for arrange in arrangements:
            try:
                self._require_whole(self._render_as_given(arrange(_slots(roles))), roles)
            except TcragError as error:
                complaints.append(error)
            else:
                return arrange
        raise complaints[0]

    def _require_whole(self, text: str, roles: Sequence[str]) -> None:
        """The last message has to stand last, since a chat is continued from its end."""
        before, last_slot, _ = text.partition(_SLOT.format(len(roles) - 1))
        shown = set(_SLOTS.findall(before + last_slot))
        for role, slot in _slots(roles):
            if slot not in shown:
                raise TcragError(f"The model's chat template leaves out a {role} turn. {_REMEDY}")

    def _render_as_given(self, messages: Arranged) -> str:
        turns = [{"role": role, "content": content} for role, content in messages]
        # A template is a program, which can raise any error.
        with explained("The model's chat template failed", _REMEDY, Exception):
            return self._template.render(
                messages=turns, add_generation_prompt=True, **self._variables
            )


def _slots(roles: Sequence[str]) -> list[Message]:
    return [(role, _SLOT.format(index)) for index, role in enumerate(roles)]


def _alternating(messages: Sequence[Message]) -> list[Message]:
    """For a template with no system turn: its text opens the user's turn that follows."""
    turns: list[Message] = []
    for given_role, content in messages:
        role = "user" if given_role == "system" else given_role
        if turns and turns[-1][0] == role:
            _, earlier = turns.pop()
            content = f"{earlier}\n\n{content}"
        turns.append((role, content))
    return turns


def _with_system_turn(messages: Sequence[Message]) -> list[Message]:
    """For a template that takes the first turn to be the system's."""
    return [("system", ""), *_alternating(messages)]


def _in_parts(messages: Sequence[Message]) -> Arranged:
    """For the template of a model that also sees images, which takes a list of parts."""
    return [(role, [{"type": "text", "text": text}]) for role, text in _alternating(messages)]


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    """A pattern that captures any of the names, and the longest one where several match."""
    longest_first = sorted(names, key=len, reverse=True)
    alternatives = "|".join(map(re.escape, longest_first))
    return re.compile(f"({alternatives or _MATCHES_NOTHING})")
