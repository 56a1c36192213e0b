"""Who sent a request, what their key lets them reach, and how far the request has got."""

import uuid
from dataclasses import dataclass, field

from starlette.types import Scope

from agent import Event
from service.binding import Binding
from service.schemas import Ask


@dataclass
class Record:
    """What the audit log will say of a question, wherever it may break off."""

    ask: Ask | None = None
    knowledge_base: str | None = None  # its fingerprint when the work began
    events: list[Event] = field(default_factory=list)
    refusal: str | None = None  # why a request did not get as far as its question
    is_written: bool = False


@dataclass(frozen=True)
class Caller:
    route: str
    key_name: str | None = None  # None where there is no key
    binding: Binding = field(default_factory=Binding)
    # A client cannot choose this, so it cannot make its line of the audit log pass for another's.
    request_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    record: Record = field(default_factory=Record)


def caller_of(scope: Scope) -> Caller:
    """The guard puts the caller into the scope of each request that it lets pass."""
    caller: Caller = scope["state"]["caller"]
    return caller
