"""What the agent needs from anything that it can call."""

import re
from abc import ABC, abstractmethod
from typing import Any

from agent.tools.faults import faults_of, summary, unknown_keys
from agent.tools.json_schema import Schema
from agent.tools.json_text import BadJson, read_object
from agent.tools.outline import outline
from tcrag_core.errors import TcragError, explained
from tcrag_core.output.progress import warn
from tcrag_core.text.given import well_formed

MAX_NAME_CHARACTERS = 40
MAX_DESCRIPTION_CHARACTERS = 1_000
MAX_SIGNATURE_CHARACTERS = 8_000
MAX_RESULT_CHARACTERS = 200_000
MAX_FAILURE_CHARACTERS = 1_000
NO_RESULT = "(The tool ran, and returned nothing.)"


class BadCall(TcragError):
    """The arguments are wrong, and the tool did not run. The message says how to mend them."""


class ToolFailure(TcragError):
    """The tool failed. The message is on one line, for the model and for the reader."""

    def __init__(self, cause: str) -> None:
        super().__init__(_cut(cause, MAX_FAILURE_CHARACTERS))


class Output(str):
    """A tool's result as text. Its `notice` tells the reader what the text lacks."""

    notice = ""


class FunctionTool(ABC):
    """A tool that the model calls with arguments. `tool` and `mcp_tools` make these."""

    def __init__(
        self, *, name: str, description: str, schema: dict[str, Any], needs_approval: bool = False
    ) -> None:
        """Describe the tool. Each argument becomes an attribute of the same name.

        Args:
            name: One word of at most 40 characters, by which the model calls it.
            description: What it does. The model reads the first 1,000 characters.
            schema: The JSON Schema of its arguments.
            needs_approval: Whether each call needs the caller's approval.

        Raises:
            TcragError: The name or the schema cannot be used.
        """
        if not re.fullmatch(r"\w[\w-]*", name) or len(name) > MAX_NAME_CHARACTERS:
            raise TcragError(
                f"A tool's name must be one word of at most {MAX_NAME_CHARACTERS} characters, not "
                f"{name!r}. Give it one with tool(function, name=...)."
            )
        self.name = name
        self.description = _cut(description, MAX_DESCRIPTION_CHARACTERS)
        if len(" ".join(description.split())) > MAX_DESCRIPTION_CHARACTERS:
            warn(
                f"the model reads only the first {MAX_DESCRIPTION_CHARACTERS:,} characters of the "
                f"description of the tool {name}"
            )
        self.schema = schema
        self.needs_approval = needs_approval
        self._schema = Schema(schema, f"The schema of the tool {name}")
        with explained(f"The schema of the tool {name} is too deep", "Flatten it.", RecursionError):
            self._outline = well_formed(outline(self._schema))
        if len(self._outline) > MAX_SIGNATURE_CHARACTERS:
            raise TcragError(
                f"The arguments of the tool {name} take {len(self._outline):,} characters to "
                f"describe, and the limit is {MAX_SIGNATURE_CHARACTERS:,}."
            )

    def __repr__(self) -> str:
        return f"<tool {self.signature()}>"

    def signature(self) -> str:
        """The line that describes it in the prompt. A `?` marks an optional argument."""
        return f"{self.name}({self._outline})"

    def read_arguments(self, text: str) -> dict[str, Any]:
        """Parse and validate the arguments that a model wrote as `text`.

        Raises:
            BadCall: They are not valid. The message tells the model how to correct them.
        """
        try:
            arguments = self._object_in(text)
        except BadJson as error:
            wanted = f"Write the arguments as one JSON object: {self._outline}"
            raise BadCall(f"{self.name} was not called: {error}. {wanted}") from None
        self._require_valid(arguments)
        return arguments

    async def call(self, arguments: dict[str, Any]) -> Output:
        """Run the tool with `arguments`, and return its result as text. It asks for no approval.

        Raises:
            BadCall: The arguments are not valid, and the tool did not run.
            ToolFailure: The tool failed, or its result is over 200,000 characters long.
        """
        self._require_valid(arguments)
        text, notice = await self._run(arguments)
        if len(text) > MAX_RESULT_CHARACTERS:
            raise ToolFailure(
                f"it ran, but its result has {len(text):,} characters, and the limit is "
                f"{MAX_RESULT_CHARACTERS:,}. Ask it for less"
            )
        output = Output(well_formed(text).strip() or NO_RESULT)
        output.notice = well_formed(notice)
        return output

    @abstractmethod
    async def _run(self, arguments: dict[str, Any]) -> tuple[str, str]:
        """The result, and a notice if it lacks something. Any failure is a ToolFailure."""

    def _faults(self, arguments: dict[str, Any]) -> list[str]:
        unknown = unknown_keys(arguments, self._schema)
        faults = faults_of(arguments, self._schema)
        if unknown:  # A closed schema reports these too, but does not name the right keys.
            faults = [fault for fault in faults if "Additional properties" not in fault]
        return unknown + faults

    def _require_valid(self, arguments: dict[str, Any]) -> None:
        faults = self._faults(arguments)
        if faults:
            raise BadCall(f"{self.name} was not called: {summary(faults)}.")

    def _object_in(self, text: str) -> dict[str, Any]:
        names = [key for node in self._schema.at(()) for key in node.get("properties", {})]
        gives_none = not text.replace(self.name, "", 1).strip(" \n`()")
        if gives_none or not (names or "{" in text):
            return {}
        arguments = read_object(text)
        # Many models are trained to write {"name": ..., "arguments": {...}}.
        is_wrapped = arguments.keys() == {"name", "arguments"} and arguments["name"] == self.name
        if is_wrapped and "arguments" not in names and isinstance(arguments["arguments"], dict):
            return arguments["arguments"]
        return arguments


def _cut(text: str, limit: int) -> str:
    line = well_formed(" ".join(text.split()))
    return line if len(line) <= limit else f"{line[:limit]} […]"
