"""The settings of the HTTP service."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from configs.schema.section import Host, Names, Port, Section, UserPath


class KeySettings(Section):
    """One API key of the service, and what its caller may reach."""

    variable: str
    """The environment variable that holds the key's secret."""

    tools: Names | None = None
    """The only tools that this key's caller may use.

    With `null`, all are allowed, unless the key has a `filter`. It then gets only the searches that
    can keep to that filter, and a function has to be named here.
    """

    filter: dict[str, Any] | None = None
    """A metadata filter on every search, written like a request's `filters`.

    The caller cannot widen it.
    """


class ServiceSettings(Section):
    """How `tcrag api` serves the agent over HTTP. See docs/service.md."""

    host: Host = "127.0.0.1"
    """The address that the service listens on. Any address but loopback needs a key to be set."""

    port: Port = 8080
    """The port that the service listens on."""

    concurrency: PositiveInt = 64
    """How many requests each worker handles at a time."""

    queue: NonNegativeInt = 256
    """How many more requests may wait in each worker."""

    max_body_bytes: PositiveInt = 1 << 20
    """The largest request body. A larger one gets status 413."""

    retry_seconds: NonNegativeFloat = 5
    """How long the service keeps retrying a model server that has gone away.

    It replaces `serve.retry_seconds`, and is shorter since a person is waiting.
    """

    drain_seconds: NonNegativeInt = 120
    """How long a shutdown waits for the answers in progress."""

    log_questions: bool = False
    """Whether questions, answers and error messages are logged. They may hold patient text."""

    workers: Annotated[int, Field(ge=1, le=256)] = 1
    """The number of processes that answer requests. See docs/operation.md."""

    audit_log: UserPath | None = None
    """A file that gets one line for each question, including the patient's text.

    See docs/service.md#the-audit-log.
    """

    allowed_origins: Names = ()
    """The sites whose web pages may call the service, such as `https://chat.example.org`."""

    keys: dict[str, KeySettings] = Field(default_factory=dict)
    """The API keys, each under a name of your choice. See docs/service.md#keys."""
