"""llama.cpp's real server, and a tiny random model in its file format."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import gguf
import httpx
import numpy as np

from tcrag_core.system.hardware import free_port
from tests.support import tiny
from tests.support.commands import wait_for

_WIDTH = 64
_HEADS = 2


def find_server():
    """The `llama-server` executable: where .ci/run installs it, or else on the PATH."""
    installed = Path.home() / ".cache" / "tcrag" / "llama-cpp" / "bin"
    return shutil.which("llama-server", path=f"{installed}{os.pathsep}{os.environ['PATH']}")


def write_tiny_model(path):
    """One layer of random weights. Returns the number of parameters."""
    model = json.loads(tiny.tokenizer_json())["model"]
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    kinds = [gguf.TokenType.CONTROL if t in tiny.CONTROL else gguf.TokenType.NORMAL for t in tokens]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(32768)
    writer.add_embedding_length(_WIDTH)
    writer.add_feed_forward_length(_WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) for pair in model["merges"]])
    writer.add_bos_token_id(0)
    writer.add_eos_token_id(2)
    writer.add_chat_template(tiny.TEMPLATE)

    random = np.random.default_rng(0)
    tensors = {}
    for name in ("token_embd", "output"):
        tensors[name] = random.normal(0, 0.2, (len(tokens), _WIDTH))
    # llama.cpp refuses a reply that is not UTF-8, so the model is kept to printable ASCII.
    is_plain = [token.replace("Ġ", " ").isascii() for token in tokens]
    tensors["output"][np.logical_not(is_plain)] = 0
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        tensors[f"blk.0.{name}"] = random.normal(0, 0.2, (_WIDTH, _WIDTH))
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        tensors[name] = np.ones(_WIDTH)
    for name, tensor in tensors.items():
        writer.add_tensor(f"{name}.weight", tensor.astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return sum(tensor.size for tensor in tensors.values())


@contextmanager
def llama_server(model, *arguments):
    """Gives the URL of a server that has loaded `model`. Its log lies beside that file."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    log = model.with_suffix(".log")
    command = [find_server(), "--model", model, "--port", str(port), "--threads", "1", *arguments]
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)

    def has_loaded():
        assert process.poll() is None, log.read_text()
        try:
            return httpx.get(f"{url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    try:
        wait_for(has_loaded)
        yield url
    finally:
        process.kill()
        process.wait()
