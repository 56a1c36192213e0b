"""Read a client's messages as instructions, earlier exchanges and a question."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.prompt import Exchange
from service.chat.request import Message
from service.showing.history import as_history
from service.showing.wording import wording
from tcrag_core.errors import TcragError
from tcrag_core.text.language import Language


@dataclass(frozen=True)
class Conversation:
    question: str
    history: list[Exchange]
    instructions: str
    unread_roles: list[str]  # These are `tool` and `function`, if there are such messages.
    unread_parts: list[str]  # These are types such as `image_url`.
    opens_with_the_assistant: bool

    @property
    def ignored(self) -> list[str]:
        ignored = [f"{role} messages" for role in self.unread_roles]
        ignored += [f"{kind} parts" for kind in self.unread_parts]
        if self.opens_with_the_assistant:
            ignored.append("assistant messages before the first question")
        return ignored

    def notices(self, language: Language) -> list[str]:
        """The reader may think that the answer has taken these into account."""
        text = wording(language)
        notices = []
        if self.unread_parts:
            notices.append(text("parts_not_read"))
        if self.unread_roles:
            notices.append(text("tools_not_read"))
        return notices


@dataclass
class _Turn:
    """The user's messages in a row, and all of the assistant's before the user's next."""

    asked: list[str] = field(default_factory=list)
    replies: list[Message] = field(default_factory=list)

    @property
    def question(self) -> str:
        return "\n".join(self.asked).strip()

    @property
    def answers(self) -> list[str]:
        """What the assistant says while it calls a tool, such as `Let me look`, is no answer."""
        return [as_history(reply.text) for reply in self.replies if not reply.calls_tools]


def conversation_of(messages: Sequence[Message]) -> Conversation:
    _require_readable_end(messages)
    turns = _turns(messages)
    if not turns or turns[-1].answers or not turns[-1].question:
        raise TcragError("messages: they must end with a question of the user's.")
    *earlier, last = turns
    roles = [message.role for message in messages]
    instructing = [message for message in messages if message.role in ("system", "developer")]
    return Conversation(
        question=last.question,
        history=[(turn.question, "\n".join(turn.answers).strip()) for turn in earlier],
        instructions="\n\n".join(message.text.strip() for message in instructing).strip(),
        unread_roles=sorted({"tool", "function"}.intersection(roles)),
        unread_parts=sorted({kind for message in messages for kind in message.unread_parts}),
        opens_with_the_assistant="assistant" in roles[: roles.index("user")],
    )


def _turns(messages: Sequence[Message]) -> list[_Turn]:
    turns: list[_Turn] = []
    for message in messages:
        if message.role == "user":
            if not turns or turns[-1].replies:
                turns.append(_Turn())
            turns[-1].asked.append(message.text)
        elif message.role == "assistant" and turns:
            turns[-1].replies.append(message)
    return turns


def _require_readable_end(messages: Sequence[Message]) -> None:
    """A question about an image must not be answered without it.

    Only the last message is refused, since a client sends a refused one again with every later.
    """
    places = [place for place, message in enumerate(messages) if message.role == "user"]
    if not places:
        return
    unread = messages[places[-1]].unread_parts
    if unread:
        raise TcragError(
            f"messages.{places[-1]}.content: tcrag reads only text, and this message has a part "
            f"of type {unread[0]} with none. Put what it shows into words, and ask again."
        )
