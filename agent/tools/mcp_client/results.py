"""What an MCP tool returned, as text. A part that is no text is named in its place."""

import json
from typing import Any

from mcp.types import CallToolResult, ContentBlock, TextResourceContents

from agent.tools.function_tool import ToolFailure
from agent.tools.json_text import in_lines


def read_result(result: CallToolResult, tool_name: str) -> tuple[str, str]:
    """The text, and a notice for the reader if something was left out."""
    texts = []
    unread = []
    for block in result.content:
        text = _text_of(block)
        if text is None:
            unread.append(_kind_of(block))
        else:
            texts.append(text)

    values = [_parsed(text) for text in texts]
    lines = []
    for text, value in zip(texts, values, strict=True):
        lines.append(in_lines(value) if isinstance(value, dict | list) else text)
    structured = result.structured_content
    if structured is not None and not _repeats(structured, texts, values):
        lines.append(in_lines(structured))
    lines += [f"(Left out, since it is no text: {kind}.)" for kind in unread]

    if result.is_error:
        raise ToolFailure(" ".join(lines) or "it failed, and gave no reason")
    notice = ""
    if unread:
        kinds = ", ".join(dict.fromkeys(unread))
        notice = f"{tool_name} also returned what the model cannot read: {kinds}."
    return "\n".join(lines), notice


def _text_of(block: ContentBlock) -> str | None:
    if block.type == "text":
        return block.text
    if block.type == "resource" and isinstance(block.resource, TextResourceContents):
        return block.resource.text
    return None


def _kind_of(block: Any) -> str:
    if block.type == "resource_link":
        kind = f"a link to {block.uri}"
    elif block.type == "resource":
        kind = f"the file {block.resource.uri}"
    else:
        kind = f"{block.type} ({block.mime_type})"
    return " ".join(kind[:200].split())


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _repeats(structured: Any, texts: list[str], values: list[Any]) -> bool:
    """Servers send a value both ways. The SDK's wraps one that is no object as `result`."""
    candidates = [structured]
    if isinstance(structured, dict) and structured.keys() == {"result"}:
        candidates.append(structured["result"])
    return any(each in (texts, values) or [each] in (texts, values) for each in candidates)
