"""The settings of the tools that the agent may call."""

from pydantic import Field, model_validator

from configs.schema.section import Names, Section


class McpServerSettings(Section):
    """One MCP server whose tools the agent may call."""

    command: Names = ()
    """The program to start and its arguments. Give either this or `url`."""

    env: dict[str, str] = Field(default_factory=dict)
    """Environment variables for that program."""

    url: str | None = None
    """A server to reach over HTTP.

    The arguments of its tools are sent there, including any patient text in them.
    """

    key_variable: str | None = None
    """The environment variable that holds the server's key."""

    tools: Names | None = None
    """Which of the server's tools the agent is offered. With `null`, it gets all."""

    read_only: Names = ()
    """Tools that change nothing, though the server does not say so. They need no approval."""

    @model_validator(mode="after")
    def _is_local_or_remote(self) -> "McpServerSettings":
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        if self.env and not self.command:
            raise ValueError("env needs a command")
        return self


class ToolSettings(Section):
    """The functions and MCP servers that the agent may call. See docs/tools.md."""

    functions: Names = ()
    """Python functions, each written as `module:function` or `file.py:function`."""

    mcp: dict[str, McpServerSettings] = Field(default_factory=dict)
    """The MCP servers, each under a name of your choice."""

    needs_approval: Names = ()
    """The names of the tools that run only with the caller's approval."""
