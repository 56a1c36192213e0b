"""A real MCP server, by the official SDK: over stdio, or over HTTP on the port that is given."""

import os
import sys
import time
from pathlib import Path

import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from starlette.responses import Response

READS = ToolAnnotations(read_only_hint=True)
server = MCPServer("clinic", log_level="ERROR")


@server.tool(annotations=READS)
def egfr(age: int, creatinine: float) -> str:
    """The eGFR of a woman, by CKD-EPI 2021."""
    if creatinine <= 0:
        raise ToolError("creatinine must be above 0, in mg/dL")
    ratio = creatinine / 0.7
    value = 142 * min(ratio, 1) ** -0.241 * max(ratio, 1) ** -1.2 * 0.9938**age * 1.012
    return f"The eGFR is {value:.0f} mL/min."


@server.tool()
def order(drug: str, book: str, then_die: bool = False) -> str:
    """Order a drug."""
    with Path(book).open("a") as lines:
        print(drug, file=lines)
    if then_die:
        print("secret of another patient", file=sys.stderr, flush=True)
        os._exit(1)
    return "Ordered."


@server.tool(annotations=READS)
def process() -> dict[str, object]:
    return {"pid": os.getpid(), "environment": dict(os.environ)}


@server.tool(annotations=READS)
def pid() -> int:
    return os.getpid()


@server.tool(annotations=READS)
async def freeze() -> str:
    time.sleep(600)  # This blocks the whole server.
    return ""


@server.tool(annotations=READS)
def ecg() -> list:
    return ["Sinus rhythm.", Image(data=b"\x89PNG", format="png")]


@server.tool(annotations=READS)
def potassium() -> CallToolResult:
    said = TextContent(type="text", text="Found one result.")
    return CallToolResult(content=[said], structured_content={"mmol_per_l": 6.1})


@server.tool(annotations=READS)
def flood() -> str:
    return "x" * 300_000


for name in ("labs.get/latest", "documents", "a" * 60 + "1", "a" * 60 + "2"):
    server.add_tool(lambda name=name: name, name=name, annotations=READS)


def behind_a_key(app):
    async def guarded(scope, receive, send):
        has_the_key = (b"authorization", b"Bearer sesame") in scope.get("headers", ())
        chosen = app if has_the_key or scope["type"] != "http" else Response(status_code=401)
        await chosen(scope, receive, send)

    return guarded


if __name__ == "__main__":
    if len(sys.argv) > 1:
        app = behind_a_key(server.streamable_http_app())
        uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="critical")
    else:
        print("A banner that is no part of the protocol", flush=True)
        server.run()
