"""The base install's way to an embedder: by URL, here from a real vLLM."""

import json
import os
import shlex
import shutil
from contextlib import ExitStack

import httpx
import numpy as np
import pytest

from configs import load_recipe
from knowledge.models.cross_encoders import LocalCrossEncoder, ServedCrossEncoder
from knowledge.models.embedding import LocalEmbedder, ServedEmbedder
from knowledge.models.entailment import LocalEntailment, Pair, ServedEntailment
from tcrag import KnowledgeSettings, TcragError
from tcrag_core.system.hardware import free_port
from tcrag_core.system.processes import process_group
from tests.support import tiny_encoders
from tests.support.commands import ROOT, wait_for

LAPTOP = load_recipe("laptop").knowledge
TEXTS = ["Bones mend.", "高血压可用降压药治疗。", "ACE inhibitors treat high blood pressure. " * 90]
PLAIN_OPTIONS = shlex.split(
    "--runner pooling --dtype float32 --enforce-eager --host 127.0.0.1 --port 8001"
)
PRODUCTION = load_recipe("qwen32b").knowledge
MANUAL = ROOT / "docs" / "knowledge.md"


def options_in_the_manual(model):
    lines = MANUAL.read_text(encoding="utf-8").replace("\\\n", " ").splitlines()
    [command] = [line for line in lines if line.startswith(f"vllm serve {model} ")]
    return shlex.split(command)[3:]


@pytest.fixture
def serve(vllm, tmp_path):
    def healthy(url, process):
        assert process.poll() is None, (tmp_path / "vllm.log").read_text()[-3000:]
        try:
            return httpx.get(f"{url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def start(model, options=PLAIN_OPTIONS):
        port = str(free_port())
        command = [shutil.which(vllm), "serve", model, *options]
        command[command.index("--port") + 1] = port
        environment = os.environ | {
            "VLLM_NO_USAGE_STATS": "1",
            "VLLM_HOST_IP": "127.0.0.1",
            "GLOO_SOCKET_IFNAME": "lo",
            "VLLM_CPU_KVCACHE_SPACE": "1",
            "VLLM_CPU_OMP_THREADS_BIND": "nobind",
            "OMP_NUM_THREADS": "1",
        }
        process = running.enter_context(process_group(command, environment, tmp_path / "vllm.log"))
        wait_for(lambda: healthy(f"http://127.0.0.1:{port}", process), seconds=400)
        return f"http://127.0.0.1:{port}"

    with ExitStack() as running:
        yield start


@pytest.mark.slow
def test_a_served_embedder_equals_the_local_one_and_builds_an_index(serve, space):
    url = serve(LAPTOP.embedder)
    served, local = ServedEmbedder(LAPTOP.embedder, url), LocalEmbedder(LAPTOP.embedder)
    assert np.abs(served.embed(TEXTS) - local.embed(TEXTS)).max() < 1e-3
    with pytest.raises(TcragError, match=r"serves .*MiniLM.*, but knowledge\.embedder is a/b"):
        ServedEmbedder("a/b", url).embed(["x"])
    space.write("a.txt", TEXTS[0])
    space.write("b.txt", TEXTS[1])
    space.index(settings=[f"knowledge.embedder_url={url}", "knowledge.reranker=null"])
    assert "高血压" in space.texts("hypertension", settings=KnowledgeSettings(embedder_url=url))[0]


@pytest.mark.slow
def test_a_served_reranker_equals_the_local_one(serve):
    served = ServedCrossEncoder(LAPTOP.reranker, serve(LAPTOP.reranker))
    expected = LocalCrossEncoder(LAPTOP.reranker).logits("hypertension drugs", TEXTS)
    assert served.logits("hypertension drugs", TEXTS) == pytest.approx(expected, abs=1e-2)


@pytest.mark.slow
def test_gte_served_as_the_manual_says_equals_gte_in_process(serve, tmp_path):
    folder = tiny_encoders.gte(tmp_path / "gte", prompts={"query": "Ask: ", "document": "Read: "})
    name = str(folder)
    served = ServedEmbedder(name, serve(name, options_in_the_manual(PRODUCTION.embedder)))
    local = LocalEmbedder(name)
    tolerance = 3e-3  # vLLM computes in half precision.
    vectors = served.embed(TEXTS)
    queries = served.embed(TEXTS, query=True)
    assert np.abs(vectors - local.embed(TEXTS)).max() < tolerance
    assert np.abs(queries - local.embed(TEXTS, query=True)).max() < tolerance
    assert [served.spans(text) for text in TEXTS] == [local.spans(text) for text in TEXTS]

    # The tolerance would show a lost prompt, or a server that ignored GTE's scaled positions.
    assert np.abs(vectors - queries).max() > 2 * tolerance
    unscaled = {"rope_parameters": {"rope_type": "default", "rope_theta": 160000.0}}
    (folder / "config.json").write_text(json.dumps(tiny_encoders.GTE_CONFIG | unscaled))
    assert np.abs(vectors - LocalEmbedder(name).embed(TEXTS)).max() > 2 * tolerance


@pytest.mark.slow
def test_bge_served_as_the_manual_says_equals_bge_in_process(serve, tmp_path):
    name = str(tiny_encoders.bge_reranker(tmp_path / "bge"))
    served = ServedCrossEncoder(name, serve(name, options_in_the_manual(PRODUCTION.reranker)))
    texts = [*TEXTS[:2], TEXTS[2][:1000]]  # In process, a pair is cut at 512 tokens.
    expected = LocalCrossEncoder(name).logits("hypertension drugs", texts)
    assert np.ptp(expected) > 0.2
    assert served.logits("hypertension drugs", texts) == pytest.approx(expected, abs=2e-2)


@pytest.mark.slow
def test_a_served_entailment_model_equals_the_local_one(serve, tmp_path):
    """It is the multilingual reranker, an XLM-RoBERTa, with a random head of three labels."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    name = str(tmp_path / "entailment")
    labels = dict(enumerate(["entailment", "neutral", "contradiction"]))
    model = AutoModelForSequenceClassification.from_pretrained(
        LAPTOP.chinese_reranker,
        id2label=labels,
        label2id={label: number for number, label in labels.items()},
        ignore_mismatched_sizes=True,
    )
    model.classifier.out_proj.weight.data *= 20
    model.config.sbert_ce_default_activation_function = None
    model.save_pretrained(name)
    AutoTokenizer.from_pretrained(LAPTOP.chinese_reranker).save_pretrained(name)
    pairs = [Pair(text, "Drugs treat hypertension.") for text in TEXTS]
    served = ServedEntailment(name, serve(name)).chances(pairs)
    assert np.allclose(served, LocalEntailment(name).chances(pairs), atol=1e-3)
