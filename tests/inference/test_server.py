import json
import socket
import sys

import pytest

from configs.schema import ServeSettings
from inference.server import Deployment, serve, vllm_command
from tcrag import TcragError, open_engine
from tcrag_core.hardware import free_port


def folder_with_heads(path, heads):
    path.mkdir()
    (path / "config.json").write_text(json.dumps({"num_attention_heads": heads}))
    return path


def flag(command, name):
    return command[command.index(name) + 1]


def test_eight_gpus_are_split_so_that_the_drafts_twelve_heads_divide(tmp_path):
    target, draft = folder_with_heads(tmp_path / "t", 40), folder_with_heads(tmp_path / "d", 12)
    pair = vllm_command(Deployment(target, draft, 8, ServeSettings()))
    assert (flag(pair, "--tensor-parallel-size"), flag(pair, "--data-parallel-size")) == ("4", "2")
    assert json.loads(flag(pair, "--speculative-config"))["model"] == str(draft)
    assert flag(pair, "--host") == "127.0.0.1"
    alone = vllm_command(Deployment(target, None, 8, ServeSettings()))
    assert flag(alone, "--tensor-parallel-size") == "8" and "--speculative-config" not in alone


def test_a_taken_port_is_refused_before_loading(tiny_target, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = ServeSettings(vllm=sys.executable, port=taken.getsockname()[1])
        deployment = Deployment(tiny_target, None, 0, settings)
        with pytest.raises(TcragError, match="is not free"), serve(deployment, tmp_path / "log"):
            pass


def test_a_server_that_dies_while_starting_is_reported_with_its_log(tiny_target, tmp_path):
    dying = tmp_path / "vllm"
    dying.write_text("#!/bin/sh\necho out of memory\nexit 3\n")
    dying.chmod(0o755)
    deployment = Deployment(tiny_target, None, 0, ServeSettings(vllm=str(dying), port=free_port()))
    refusal = pytest.raises(TcragError, match=r"(?s)code 3.*out of memory")
    with refusal, serve(deployment, tmp_path / "log"):
        pass


def test_a_url_where_nothing_listens_says_how_to_start_a_server():
    with pytest.raises(TcragError, match="make serve"):
        open_engine(url=f"http://127.0.0.1:{free_port()}")
