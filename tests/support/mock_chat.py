"""An OpenAI-compatible chat server with only two routes, and the habits of the real ones."""

import json
import math
import re
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agent.checking.judges.exam import exam_parts

_TOKEN = re.compile(r"</?think>| ?[A-Za-z]+|.", re.DOTALL)
_IS_JUDGE = re.compile("You check a medical answer|你负责对照资料|Reference answer")
_CLAIM = re.compile(r'(?:reply to the question: |这一部分：)(".*")')
_LABEL = re.compile(r'(?:Start your reply with "|回复以“)(.*)(?:"\.|”开头。)$')
LOGPROB = math.log(0.9)


@dataclass
class Habits:
    cards: tuple = ({"id": "chat", "context_length": 8192},)
    base: str = "/v1"
    key: str | None = None
    logprobs: bool = False
    refuses: tuple = ()  # These are fields of the request, or "system".
    thought: str = ""
    thinks_in: str = "reasoning_content"  # or "reasoning", "tags", "open tag" or "secret"
    reads: int | None = None  # It drops all but so many tokens of a prompt.
    counts: bool = True  # whether it gives `usage`
    verdicts: dict = field(default_factory=dict)  # by claim; it also knows the exam's key
    letter: str = "{}"  # how it writes the judge's letter


class MockChat(ThreadingHTTPServer):
    """`reply` is a text, or a function of the last message and the label that is asked for."""

    request_queue_size = 256

    def __init__(self, reply="Hello.", *, port=0, **habits):
        super().__init__(("127.0.0.1", port), _Handler)
        self.reply = reply
        self.habits = Habits(**habits)
        for right, wrong in (pair for part in exam_parts() for pair in part):
            self.habits.verdicts[right.claims[0].text] = "A 1"
            self.habits.verdicts[wrong.claims[0].text] = "B 1"
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults = []  # Each is a status and a body, for one of the next requests.
        self.requests = []
        self.headers = []
        self.connections = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def complete(self, request):
        habits = self.habits
        self.requests.append(request)
        if self.faults:
            return self.faults.pop(0)
        roles = [message["role"] for message in request["messages"]]
        if any(name in request or name in roles for name in habits.refuses):
            return 400, {"error": {"message": "Bad request."}}

        # As on a real server, the thinking counts against the limit, and a stop string ends it.
        written = self._said(request["messages"])
        if habits.thought:
            written = f"<think>{habits.thought}</think>\n\n{written}"
        for stop in request.get("stop", ()):
            written = written.partition(stop)[0]
        tokens = _TOKEN.findall(written)
        limit = request.get("max_tokens") or request.get("max_completion_tokens") or len(tokens)
        choice = {
            "message": self._message("".join(tokens[:limit])),
            "finish_reason": "length" if len(tokens) > limit else "stop",
        }
        if habits.logprobs and request.get("logprobs"):
            choice["logprobs"] = {"content": [_reported(t, request) for t in tokens[:limit]]}
        completion = {"model": request["model"], "choices": [choice]}
        if habits.counts:
            read = sum(len(_TOKEN.findall(each["content"])) for each in request["messages"])
            completion["usage"] = {
                "prompt_tokens": min(read, habits.reads or read),
                "completion_tokens": len(tokens[:limit]),
            }
        return 200, completion

    def _said(self, messages):
        last = messages[-1]["content"]
        if _IS_JUDGE.search(messages[0]["content"]):
            claim = _CLAIM.search(last)
            verdict = self.habits.verdicts.get(json.loads(claim[1]), "C") if claim else "A"
            return self.habits.letter.format(verdict[0]) + verdict[1:]
        label = _LABEL.search(last)
        return self.reply(last, label[1] if label else "") if callable(self.reply) else self.reply

    def _message(self, written):
        style = self.habits.thinks_in
        if not self.habits.thought or style == "tags":
            return {"content": written}
        if style == "open tag":
            return {"content": written.removeprefix("<think>")}
        thought, _, content = written.removeprefix("<think>").partition("</think>")
        if style == "secret":
            return {"content": content}
        return {"content": content or None, style: thought}


def _reported(token, request):
    own = {"token": token, "logprob": LOGPROB, "bytes": list(token.encode())}
    others = [{"token": f"other{n}", "logprob": -9.0 - n} for n in range(19)]
    return own | {"top_logprobs": [own, *others][: request.get("top_logprobs", 0)]}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections.append(self.connection)

    def do_GET(self):
        self._route("/models", lambda: (200, {"data": self.server.habits.cards}))

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._route("/chat/completions", lambda: self.server.complete(json.loads(body)))

    def _route(self, path, answer):
        habits = self.server.habits
        self.server.headers.append({name.title(): value for name, value in self.headers.items()})
        if self.path != habits.base + path:
            status, value = 404, {"error": {"message": "Not found."}}
        elif habits.key and self.headers["Authorization"] != f"Bearer {habits.key}":
            status, value = 401, {"error": {"message": "Incorrect API key."}}
        else:
            status, value = answer()
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
