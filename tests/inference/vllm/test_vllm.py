"""Against one real vLLM, which serves the demo's tiny export with its distilled draft."""

import asyncio
import json
import math
import os
import re
from dataclasses import asdict, replace

import httpx
import pytest

from agent.checking.judges.exam import marks_of
from agent.checking.judges.judge import Cost
from agent.monitors import MONITORS, Moment
from agent.stack import Stack
from inference.engine import EngineError, Sampling
from inference.speculation.bench import replay
from inference.speculation.requests import by_question, read_requests
from inference.vllm.server_hook.tcrag_vllm_hook import EXPECTED
from tcrag import Agent, Citation, Verifier, open_engine
from tcrag.workflows.bench.fidelity import Tolerance, agreement, probe
from tests.support.commands import run_tcrag
from tests.support.distribution import assert_sampled_from_the_target
from tests.support.judges import Credulous, JudgingEngine

QUESTIONS = ["When is metformin stopped?", "二甲双胍什么时候停药？"]


@pytest.fixture(scope="module")
def served(server):
    return open_engine(url=f"{server.url}/v1/")


@pytest.fixture(scope="module")
def local(demo_run):
    return open_engine(model=demo_run[0] / "pretrain" / "model")


def run(engine, request):
    async def once():
        try:
            return await request
        finally:
            await engine.aclose()

    return asyncio.run(once())


def test_the_server_hands_over_its_tokenizer_and_fingerprint(served, local):
    assert served.fingerprint == local.fingerprint
    assert served.tokenizer.chat([("user", "血糖")]) == local.tokenizer.chat([("user", "血糖")])


@pytest.mark.parametrize("question", QUESTIONS)
def test_cppl_uct_and_entropy_agree_between_the_engines(served, local, question):
    async def values(engine):
        prompt = engine.tokenizer.chat([("user", question)])
        body = await engine.generate(prompt, Sampling(max_tokens=24, temperature=0, top_k=20))
        moment = Moment(engine, Stack(question, 10), body, None)
        return body, [await MONITORS[name].value(moment) for name in ("cppl", "uct", "entropy")]

    (remote_body, remote), (own_body, own) = (run(e, values(e)) for e in (served, local))
    assert remote_body.text == own_body.text and len(own_body.tokens) > 5
    assert remote[1:] == pytest.approx(own[1:], abs=1e-3)
    assert remote[0] == pytest.approx(own[0], rel=1e-4)  # a random model's cppl is in the hundreds


def test_sampled_tokens_carry_raw_probabilities_and_ignore_the_models_own_settings(served, local):
    prompt = served.tokenizer.chat([("user", QUESTIONS[1])])
    generation = run(served, served.generate(prompt, Sampling(30, 1.5, seed=3, top_k=5)))
    expected = run(local, local.score(prompt, [token.id for token in generation.tokens], 5))
    for token, reference in zip(generation.tokens, expected, strict=True):
        assert token.logprob == pytest.approx(reference.logprob, abs=1e-3)
        assert dict(token.top) == pytest.approx(dict(reference.top), abs=1e-3)
    # generation_config.json says top_k=2
    assert any(token.id not in dict(token.top) for token in generation.tokens)


def test_scores_with_alternatives_agree(served, local):
    text = served.tokenizer.encode("血小板 is 5.0×10⁹/L")
    remote, own = (run(engine, engine.score([5], text, 20)) for engine in (served, local))
    assert [token.id for token in remote] == text
    for ours, theirs in zip(own, remote, strict=True):
        assert math.isclose(ours.logprob, theirs.logprob, abs_tol=1e-3)
        assert [p for _, p in ours.top] == pytest.approx([p for _, p in theirs.top], abs=1e-3)


def test_both_engines_choose_alike_and_stop_alike(served, local):
    greedy = Sampling(max_tokens=24, temperature=0)
    prompt = local.tokenizer.chat([("user", QUESTIONS[0])])
    options = [[first, second] for first in range(300, 306) for second in range(400, 404)]
    assert len({run(e, e.choose(prompt, options, greedy)).index for e in (served, local)}) == 1
    text = run(local, local.generate(prompt, greedy)).text
    stop = next(text[i : i + 2] for i in range(8, len(text)) if text[i : i + 2].isascii())
    remote, own = (
        run(e, e.generate(prompt, Sampling(24, 0, stop=(stop,)))) for e in (served, local)
    )
    assert remote.text == own.text == text.partition(stop)[0]
    assert [token.id for token in remote.tokens] == [token.id for token in own.tokens]


def test_a_streamed_reply_is_the_plain_one_and_can_be_ended_early(served, local):
    greedy = Sampling(max_tokens=40, temperature=0)
    prompt = local.tokenizer.chat([("user", QUESTIONS[0])])
    plain = run(served, served.generate(prompt, greedy))
    whole = run(served, served.generate(prompt, replace(greedy, until=lambda tokens: False)))
    assert whole.text == plain.text
    expected = [token.logprob for token in plain.tokens]
    assert [token.logprob for token in whole.tokens] == pytest.approx(expected, abs=1e-3)
    at_once = replace(greedy, until=lambda tokens: True)
    # A busy server sends several tokens in its first event, so their number is not fixed.
    assert plain.text.startswith(run(served, served.generate(prompt, at_once)).text)
    assert len(run(local, local.generate(prompt, at_once)).tokens) <= 1


def test_the_agents_requests_use_the_draft_and_the_prefix_cache(server, served, demo_run):
    before = served.speculation_counters()["accepted_tokens"]
    settings = ["agent.max_steps=4", "agent.max_action_tokens=40", "agent.seed=0"]
    kb = demo_run[0] / "kb"
    done = run_tcrag("ask", QUESTIONS[0], "--url", server.url, "--kb", kb, "--json", *settings)
    result = json.loads(done.stdout)
    assert result["usage"]["retrievals"] >= 1
    assert 0 < result["usage"]["prefilled_tokens"] < result["usage"]["prompt_tokens"]
    assert served.speculation_counters()["accepted_tokens"] > before


def test_a_seeded_request_with_a_long_prompt_leaves_the_server_alive(served):
    prompt, options = list(range(10, 900)), [[300], [301]]
    assert run(served, served.choose(prompt, options, Sampling(seed=1))).prefilled_tokens > 512


def test_the_servers_refusal_becomes_our_error(served):
    with pytest.raises(EngineError, match=r"400.*2048"):
        run(served, served.generate([5] * 3000, Sampling()))


def test_sampling_with_the_draft_follows_the_target(server, demo_run):
    folders = (demo_run[0] / stage / "model" for stage in ("pretrain", "draft"))
    assert_sampled_from_the_target(server.url, [300, 301, 302], *folders, samples=60)


def test_no_route_but_health_answers_without_the_key(server, demo_run):
    """vLLM lists its routes in its log, and more in its spec."""
    key = {"Authorization": f"Bearer {os.environ['VLLM_API_KEY']}"}
    spec = httpx.get(f"{server.url}/openapi.json", headers=key).json()["paths"]
    logged = re.findall(r"Route: (\S+), ", (demo_run[0] / "serve.log").read_text())
    routes = {*spec, *logged, "/tcrag/model", "/health/../tokenize"}
    assert routes >= {"/invocations", "/tokenize", "/metrics", "/docs", "/health"}
    with httpx.Client(base_url=server.url) as client:
        statuses = {
            (route, client.request(method, route, headers=headers).status_code)
            for route in routes - {"/health"}
            for method in ("GET", "POST", "OPTIONS")
            for headers in ({}, {"Authorization": "Bearer the-tests-own-ke"})
        }
        assert {status for _, status in statuses} == {401}
        assert client.get("/health").is_success and client.get("/metrics", headers=key).is_success
    assert not any("own-key" in " ".join(worker.cmdline()) for worker in server.workers)


def test_the_draft_is_served_with_its_own_number_of_tokens(server, served, demo_run):
    best = json.loads((demo_run[0] / "draft" / "manifest.json").read_text())["results"]
    run(served, served.generate([300], Sampling(20)))
    counters = served.speculation_counters()
    assert counters["draft_tokens"] == best["speculative_tokens"] * counters["drafts"] > 0


def test_bench_replays_requests_and_reads_vllms_counters(served, local, demo_run):
    questions = by_question(read_requests(demo_run[0] / "requests.jsonl"))[:4]
    load = run(served, replay(served, "distilled", questions, 1, 0.6))
    assert load.requests == sum(map(len, questions)) and load.prefix_cache_hits > 0.3
    # Each step of the target gives a token of its own, and each request starts with a prefill.
    steps = load.counters["drafts"] + load.counters["accepted_tokens"] + load.requests
    assert load.tokens == pytest.approx(steps, abs=load.requests)
    assert sum(answer.counters["drafts"] for answer in load.answers) == load.counters["drafts"]
    thrown_away = load.counters["draft_tokens"] - load.counters["accepted_tokens"]
    assert 0 < load.counters["rejections"] <= thrown_away
    # vLLM's own time for decoding was read, and that leaves out the prefill.
    decoding = load.seconds_per_token * (load.tokens - load.requests)
    assert 0 < decoding < 0.99 * sum(answer.seconds for answer in load.answers)
    requests = [replace(question[0], max_tokens=16) for question in questions[:2]]
    plain = run(local, probe(local, requests, None))
    found = agreement(plain, run(served, probe(served, requests, plain)), Tolerance.of(1e-3))
    assert found.identical == 2 and found.agrees


def test_a_client_that_knows_another_model_learns_of_this_one_before_it_asks(server, local):
    engine = open_engine(url=server.url)
    engine.fingerprint, engine._expected = "gone", {EXPECTED: "gone"}  # as after a quiet restart
    reply = run(engine, engine.generate([300], Sampling(2)))
    assert reply.tokens or reply.ending  # A random model's two tokens may spell no text.
    assert engine.fingerprint == local.fingerprint


def test_a_model_that_cannot_judge_fails_the_exam_and_is_not_trusted(served):
    assert not run(served, marks_of(served)).passed
    verifier = Verifier(served, entailment=Credulous())
    assert verifier.verify("Dose?", "Take 5 mg.", ["Take 5 mg."]).judge == "credulous"


class Coached:
    """The real server, made to give a scripted judge's replies. It answers every request itself."""

    def __init__(self, served, judge):
        self.served, self.judge = served, judge
        self.fingerprint, self.tokenizer = judge.fingerprint, served.tokenizer
        self.context_length, self.aclose = served.context_length, served.aclose
        judge.tokenizer = served.tokenizer

    async def generate(self, prompt, sampling):
        real = await self.served.generate(prompt, sampling)
        assert len(real.tokens[0].top) == sampling.top_k
        scripted = await self.judge.generate(prompt, sampling)
        return replace(scripted, cached_tokens=real.cached_tokens)


def test_a_good_judge_passes_the_exam_and_the_server_caches_its_sources(served):
    engine = Coached(served, JudgingEngine(verdicts={"Rest helps.": "A 1"}))
    passages = [Citation(1, "", "Rest helps. " + "The ward is quiet. " * 30, "")]
    first, again = Cost(), Cost()
    for answer, cost in (("Rest helps.", first), ("Rest helps. Ice helps.", again)):
        checking = Verifier(engine).check("What helps?", answer, passages, "sentence", cost)
        check = run(engine, checking)
    assert check.judge == "the served model"
    assert [claim.verdict for claim in check.claims] == ["supported", "not_found"]
    whole_prompts = sum(len(served.tokenizer.encode(text)) for text in engine.judge.judged[-3:])
    assert again.requests == 3 and again.tokens < 0.6 * whole_prompts


def test_the_score_command_gives_the_perplexity_of_the_local_model(server, local):
    done = run_tcrag("score", QUESTIONS[0], "Below 30.", "--url", server.url, "--json")
    expected = asdict(Agent(local).score(QUESTIONS[0], "Below 30."))
    assert json.loads(done.stdout) == pytest.approx(expected, rel=1e-3)


def test_a_reply_is_held_to_a_json_schema(served):
    prompt = served.tokenizer.chat([("user", QUESTIONS[0])])
    sampling = Sampling(40, 0, json_schema={"enum": ["5 mg", "五毫克"]})
    assert json.loads(run(served, served.generate(prompt, sampling)).text) in ("5 mg", "五毫克")
