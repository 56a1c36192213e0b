"""The little of vLLM's API that the client uses, for faults that a real one is too slow to show."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from inference.tokenizer import TokenizerFiles
from tests.support import tiny

METRICS = 'vllm:cache_config_info{block_size="16",engine="0",kv_cache_size_tokens="819200"} 1.0\n'
_TO_THE_ASSISTANT = "<|im_start|>assistant\n"
_END = 2
_EVENTS = "text/event-stream"


class MockVllm(ThreadingHTTPServer):
    """It writes `text`, after giving the statuses in `faults`.

    If `text` is a function, that gives the assistant's whole reply to a prompt's text. The mock
    then goes on from what has been written for it, and chooses as that reply does.
    """

    request_queue_size = 1024

    def __init__(
        self, port=0, *, faults=(), fingerprint="first", replicas=1, tokens=1000, sequences=None
    ):
        super().__init__(("127.0.0.1", port), _Handler)
        files = TokenizerFiles(tiny.tokenizer_json(tokens), tiny.TEMPLATE, "", "<|im_end|>", [2])
        self.described = {
            "tokenizer": asdict(files),
            "fingerprint": fingerprint,
            "replicas": replicas,
            "sequences": sequences,
        }
        self.tokenizer = tiny.chat_tokenizer()  # It writes with this, whichever it describes.
        self.cards = [{"id": "tcrag", "root": "model", "max_model_len": 8192}]
        self.obeys_limit = False
        self.streams = True
        self.stream_faults = []  # Each is the event that ends one stream after its first token.
        self.faults, self.text = list(faults), " It is normal."
        self.url, self.requests, self.connections = f"http://127.0.0.1:{self.server_port}", [], []
        self.answering = threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def kill(self):
        self.shutdown()
        self.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.answering.set()

    def handle_error(self, *_):
        """A killed server's handlers write to closed sockets."""

    def __exit__(self, *_):
        self.kill()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections.append(self.connection)

    def do_GET(self):
        if self.path == "/metrics":
            return self._send(200, METRICS.encode())
        listing = {"data": self.server.cards}
        return self._reply(200, self.server.described if "tcrag" in self.path else listing)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((body, self.headers))
        self.server.answering.wait()
        if self.server.faults:
            return self._reply(self.server.faults.pop(0), {"error": {"message": "a planned fault"}})
        ids = self._written(body)
        if body.get("stream") and self.server.streams:
            return self._stream(ids)
        return self._reply(200, {"choices": [_choice(ids)], "usage": {}})

    def _written(self, body):
        tokenizer = self.server.tokenizer
        if body.get("echo"):
            return body["prompt"]
        text = self.server.text
        if callable(text):
            prompt, _, begun = tokenizer.decode(body["prompt"]).rpartition(_TO_THE_ASSISTANT)
            text = text(prompt).removeprefix(begun)
        ids = [*tokenizer.encode(text), _END]
        allowed = body.get("allowed_token_ids")
        if allowed:
            return ids[:1] if callable(self.server.text) and ids[0] in allowed else allowed[:1]
        return ids[: body["max_tokens"]] if self.server.obeys_limit else ids

    def _stream(self, ids):
        events = [{"choices": [_choice([id_])]} for id_ in ids]
        events[-1]["choices"][0]["finish_reason"] = "stop" if ids[-1] == _END else "length"
        events.append({"choices": [], "usage": {"completion_tokens": len(ids)}})
        lines = [*map(json.dumps, events), "[DONE]"]
        if self.server.stream_faults:
            lines[1:] = [self.server.stream_faults.pop(0)]
        self._send(200, "".join(f"data: {line}\n\n" for line in lines).encode(), _EVENTS)

    def _reply(self, status, value):
        self._send(status, json.dumps(value).encode())

    def _send(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _choice(ids):
    found = {
        "tokens": [f"token_id:{id_}" for id_ in ids],
        "token_logprobs": [-0.1] * len(ids),
        "top_logprobs": [None] * len(ids),
    }
    return {"logprobs": found}
