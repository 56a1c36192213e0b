import socket
import sys

import pytest

from configs import load_recipe
from configs.schema import ServeSettings
from draft_model.continuations import written_by
from inference import hosting
from inference.hosting import Host
from inference.speculation.requests import Request
from inference.vllm.deployment import Deployment
from inference.vllm.server import serve
from tcrag import TcragError, open_engine
from tcrag_core.system.hardware import free_port

DIES_AT_A_REQUEST = """
import json, os, sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        card = {"id": "tcrag", "root": "model", "max_model_len": 64}
        described = open(os.environ["TCRAG_MODEL_DESCRIPTION"]).read()
        body = described if "tcrag" in self.path else json.dumps({"data": [card]})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        print("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 11 GiB", flush=True)
        os._exit(1)

HTTPServer(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])), Handler).serve_forever()
"""


def test_without_a_key_it_binds_to_loopback_only(tiny_target, tmp_path, monkeypatch):
    monkeypatch.delenv("VLLM_API_KEY")
    deployment = Deployment(
        tiny_target, None, 0, ServeSettings(vllm=sys.executable, host="0.0.0.0")
    )
    with pytest.raises(TcragError, match="needs a key"), serve(deployment, tmp_path / "log"):
        pass


def test_a_draft_with_other_rows_is_refused_before_loading(tiny_target, tiny_draft, tmp_path):
    settings = ServeSettings(vllm=sys.executable, port=free_port())
    deployment = Deployment(tiny_target, tiny_draft, 0, settings)
    with (
        pytest.raises(TcragError, match="1024 embedding rows"),
        serve(deployment, tmp_path / "log"),
    ):
        pass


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


def test_the_workers_own_error_is_named_and_not_an_earlier_runs(tiny_target, tmp_path):
    dying = tmp_path / "vllm"
    dying.write_text("#!/bin/sh\necho 'ERROR 1 [a.py:1] ValueError: no room'\nseq 99\nexit 1\n")
    dying.chmod(0o755)
    (tmp_path / "log").write_text("ERROR 0 [a.py:1] OSError: long ago\n")
    deployment = Deployment(tiny_target, None, 0, ServeSettings(vllm=str(dying), port=free_port()))
    with pytest.raises(TcragError, match="no room"), serve(deployment, tmp_path / "log"):
        pass


def test_a_url_where_nothing_listens_says_how_to_start_a_server():
    with pytest.raises(TcragError, match="make serve"):
        open_engine(url=f"http://127.0.0.1:{free_port()}")


def script(folder, text):
    path = folder / "vllm"
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


def test_a_busy_gpu_is_refused_unless_the_share_leaves_room(tiny_target, tmp_path, one_gpu):
    def start(share):
        settings = ServeSettings(vllm=exiting, port=free_port(), gpu_memory_share=share)
        with serve(Deployment(tiny_target, None, 1, settings), tmp_path / "log"):
            pass

    exiting = script(tmp_path, '#!/bin/sh\necho "$VLLM_USE_FLASHINFER_SAMPLER $@"\nexit 3\n')
    one_gpu(free_gib=60)
    with pytest.raises(TcragError, match=r"GPU 0 is in use.*lower serve.gpu_memory_share"):
        start(None)
    with pytest.raises(TcragError, match="code 3"):
        start(0.7)
    started = (tmp_path / "log").read_text()
    assert started.startswith("0 serve") and "--gpu-memory-utilization 0.7 " in started


@pytest.mark.parametrize(
    ("free_gib", "beside_gib", "warning"),
    [(80, 0, None), (80, 8, "the embedder and the reranker"), (72, 0, "scoring a long prompt")],
)
def test_a_share_that_may_run_out_later_is_warned_of(
    tiny_target, tmp_path, one_gpu, capsys, free_gib, beside_gib, warning
):
    one_gpu(free_gib)
    exiting = script(tmp_path, "#!/bin/sh\nexit 3\n")
    settings = ServeSettings(vllm=exiting, port=free_port(), gpu_memory_share=0.8999)
    deployment = Deployment(tiny_target, None, 1, settings, beside_gib=beside_gib)
    with pytest.raises(TcragError, match="code 3"), serve(deployment, tmp_path / "log"):
        pass
    said = capsys.readouterr().err
    assert warning in said if warning else "warning" not in said


def test_a_server_that_dies_while_distilling_is_explained_without_retries(tiny_target, tmp_path):
    """With retries for a day, this test would never end."""
    dying = script(tmp_path, f"#!{sys.executable}\n{DIES_AT_A_REQUEST}")
    settings = [f"run_dir={tmp_path}", f"serve.vllm={dying}", "serve.retry_seconds=86400"]
    recipe = load_recipe("laptop", settings)
    refusal = pytest.raises(TcragError, match=r"(?s)stopped with code 1.*ran out of memory.*11 GiB")
    with refusal, Host(tiny_target, recipe) as host:
        written_by(host, [[Request("question", [5, 6], 4, [])]], recipe)


def test_a_gpu_recipe_without_vllm_runs_in_process_with_a_warning(tiny_target, capsys, monkeypatch):
    monkeypatch.setattr(hosting, "find_vllm", lambda _: None)
    with Host(tiny_target, load_recipe("qwen32b")) as host:
        assert host.engine().fingerprint == host.fingerprint
    said = capsys.readouterr().err
    assert "warning: vLLM IS NOT INSTALLED" in said and "'.[serve]'" in said
