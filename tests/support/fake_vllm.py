"""A stand-in for the `vllm` command, whose faults a test chooses. It needs no package."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

REPLY = [300, 301, 302, 2]


def install(folder, **faults):
    """Returns the executable. `faults` has, by fault, words of the command lines that show it."""
    folder.mkdir(exist_ok=True)
    (folder / "faults.json").write_text(json.dumps(faults))
    executable = folder / "vllm"
    executable.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{__file__}" "{folder}" "$@"\n')
    executable.chmod(0o755)
    return executable


def starts(folder):
    """The command line of each server that was started."""
    return (folder / "starts").read_text().splitlines()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        card = {"id": "tcrag", "root": "model", "max_model_len": 2048}
        described = Path(os.environ["TCRAG_MODEL_DESCRIPTION"]).read_text()
        self.reply(described if "tcrag" in self.path else json.dumps({"data": [card]}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "dies" in self.server.faults:
            print("torch.OutOfMemoryError: CUDA out of memory.", flush=True)
            os._exit(1)
        ids = body["prompt"] if body.get("echo") else REPLY
        logprob = -0.75 if "drifts" in self.server.faults else -0.5
        found = {
            "tokens": [f"token_id:{id_}" for id_ in ids],
            "token_logprobs": [logprob] * len(ids),
            "top_logprobs": [{f"token_id:{id_}": logprob} for id_ in ids],
        }
        self.reply(json.dumps({"choices": [{"logprobs": found}], "usage": {}}))

    def reply(self, text):
        self.send_response(200)
        self.send_header("Content-Length", str(len(text.encode())))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def main(folder, arguments):
    planned = json.loads((folder / "faults.json").read_text())
    if arguments == ["--version"]:
        print(planned.get("version", "0.32.0"))
        return
    command = " ".join(arguments)
    if "--speculative-config" not in command:
        command += " (plain)"
    if "fp8" not in arguments:
        command += " (unquantised)"
    with (folder / "starts").open("a") as log:
        print(command, file=log)
    faults = [fault for fault, words in planned.items() if words in command]
    if "refuses" in faults:
        sys.exit("ValueError: no kernel for this")
    ThreadingHTTPServer.request_queue_size = 128
    port = int(arguments[arguments.index("--port") + 1])
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.faults = faults
    server.serve_forever()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
