"""The agent and its commands on chat servers: llama.cpp's real one, and a mock."""

import json

import httpx
import pytest

from agent.monitors import Measure
from tcrag import Agent, AgentSettings, TcragError, Verifier, open_engine
from tcrag.cli import main
from tests.support import llama_cpp
from tests.support.commands import Server
from tests.support.judges import Everything
from tests.support.mock_chat import LOGPROB, MockChat

QUESTION = "What is the first drug for anaphylaxis?"
PASSAGE = "Adrenaline is the first drug for anaphylaxis."
RIGHT = "Adrenaline is the first drug."
WRONG = "Steroids are the first drug."
NO_MODELS = ("--recipe", "laptop", "knowledge.embedder=null", "knowledge.reranker=null")
NO_MODELS += ("agent.entailment_model=null",)


def doctor_who_says(answer):
    def reply(message, label):
        if "Observation" in message:
            return f"Conclusion: {answer[:-1]} [1]."
        return f"{label} anaphylaxis" if label else "Search documents: anaphylaxis"

    return reply


def judging(answer, **habits):
    return MockChat(doctor_who_says(answer), verdicts={RIGHT: "A 1", WRONG: "B 1"}, **habits)


def ask(server, **settings):
    settings = AgentSettings(entailment_model=None, max_steps=4, **settings)
    return Agent(open_engine(url=server.url), [Everything(PASSAGE)], settings).ask(QUESTION)


def run(capsys, *arguments, code=0):
    assert main([str(each) for each in arguments]) == code
    out, err = capsys.readouterr()
    return out, " ".join(err.split())


@pytest.mark.parametrize(
    "habits",
    [
        {},
        {"logprobs": True},
        {"logprobs": True, "letter": "**{}**"},
        {"letter": "Answer: {}", "thought": "B 1\nConclusion: Steroids.", "thinks_in": "tags"},
        {"refuses": ("system", "logprobs", "stop", "seed", "temperature", "max_tokens")},
    ],
)
def test_the_served_model_passes_the_exam_and_checks_its_answer(habits):
    with judging(RIGHT, **habits) as server:
        result = ask(server)
        assert (result.status, result.profile) == ("converged", "strong")
        assert result.answer == "Adrenaline is the first drug [1]."
        assert result.claims[0].support[0].sentence == PASSAGE
        server.reply = doctor_who_says(WRONG)
        result = ask(server)
        assert result.status != "converged"
        assert [claim.verdict for claim in result.conclusions[0].claims] == ["contradicted"]


@pytest.mark.parametrize("said", ["A dose is given", "According to 1", "A or B", "A/B", "Yes", ""])
def test_a_judge_that_names_no_letter_supports_nothing(said):
    with judging(RIGHT) as server:
        server.habits.verdicts[RIGHT] = said or " "
        check = Verifier(open_engine(url=server.url)).verify(QUESTION, RIGHT, [PASSAGE])
    assert [claim.verdict for claim in check.claims] == ["not_found"]


@pytest.mark.parametrize("monitor", ["cppl", "uct", "entropy", "stack_ppl", "grounded"])
def test_a_monitor_that_needs_logprobs_is_refused_before_any_question(monitor):
    with judging(RIGHT) as server:
        with pytest.raises(TcragError, match=rf"{monitor} .*log-probabilities.*=verified"):
            ask(server, monitor=monitor)
        assert QUESTION not in str(server.requests)


def test_with_logprobs_uct_is_that_of_the_answers_own_tokens_and_cppl_is_still_refused():
    with judging(RIGHT, logprobs=True, thought="Let me see. " * 9) as server:
        result = ask(server, monitor="uct")
        with pytest.raises(TcragError, match="did not just write"):
            ask(server, monitor="cppl")
    tokens = [" Adrenaline", " is", " the", " first", " drug", " ", "[", "1", "]", "."]
    assert result.conclusions[0].value == pytest.approx(len(tokens) * -0.9 * LOGPROB)


def test_an_own_monitor_cannot_take_missing_logprobs_for_numbers():
    async def lowest(moment):
        return -min(moment.logprobs)

    with judging(RIGHT) as server:
        monitor = Measure("lowest", 1, lowest)
        agent = Agent(open_engine(url=server.url), [Everything(PASSAGE)], monitor=monitor)
        assert "the chat server gave none" in agent.ask(QUESTION).error


def test_the_chart_reaches_the_model_and_a_function_is_called_from_free_text():
    def dose_mg(weight_kg: float) -> float:
        """The dose of paracetamol."""
        return 15 * weight_kg

    def reply(message, label):
        return "Conclusion: 300 mg." if "300" in message else 'Call dose_mg: {"weight_kg": 20}'

    with MockChat(reply) as server:
        agent = Agent(open_engine(url=server.url), [dose_mg], AgentSettings(monitor="none"))
        result = agent.ask("How much paracetamol?", context="The child weighs 20 kg.")
    assert result.answer == "300 mg."
    assert "The child weighs 20 kg." in str(server.requests[-1]["messages"])


def test_a_threshold_holds_only_for_the_model_and_the_address_that_it_was_made_on(tmp_path, capsys):
    file = tmp_path / "questions.csv"
    file.write_text("question,answer\n" + "".join(f"Is case {n} odd?,normal\n" for n in range(30)))
    with (
        MockChat("Conclusion: normal", logprobs=True) as server,
        MockChat("Conclusion: normal", logprobs=True) as namesake,
    ):
        out = tmp_path / "out"
        settings = (*NO_MODELS, "agent.monitor=uct")
        run(capsys, "eval", file, "--method", "tcrag", "--url", server.url, "--out", out, *settings)
        run(capsys, "calibrate", out, "--risk", "0.1")
        asking = ("ask", "Is it odd?", "--json", "--form", "phrase", *settings)
        for url, holds in ((server.url, True), (namesake.url, False)):
            said, _ = run(capsys, *asking, "--url", url, f"agent.threshold={out}/threshold.json")
            assert json.loads(said)["calibrated"] == holds


def test_an_answer_that_the_server_cut_does_not_converge():
    with judging(RIGHT) as server:
        server.reply = doctor_who_says(f"{RIGHT} " * 20)
        result = ask(server, max_action_tokens=14)
    assert result.status != "converged"
    assert result.truncated


def test_verify_score_and_doctor_take_a_chat_server(tmp_path, capsys):
    file = tmp_path / "answers.jsonl"
    rows = [{"question": QUESTION, "answer": a, "passages": [PASSAGE]} for a in (RIGHT, WRONG)]
    file.write_text("\n".join(map(json.dumps, rows)))
    with judging(RIGHT, cards=[{"id": "other"}, {"id": "chat"}]) as server:
        where = ("--url", f"{server.url}/v1", "--served-model", "chat", *NO_MODELS)
        out, _ = run(capsys, "verify", file, "--json", *where)
        assert [check["supported"] for check in json.loads(out)] == [True, False]
        _, err = run(capsys, "score", QUESTION, RIGHT, *where, code=2)
        assert "did not just write" in err
        out, _ = run(capsys, "doctor", "--json", *where, "agent.monitor=uct", code=2)
    found = {each["subject"]: each["message"] for each in json.loads(out)}
    assert "chat at 127.0.0.1" in found["server"]
    assert found["monitors"].endswith("one of: none, verified.")
    assert "passed the exam" in found["judge"]


def test_a_served_model_needs_a_server(capsys):
    _, err = run(capsys, "ask", QUESTION, "--served-model", "chat", code=2)
    assert "--url" in err


def test_an_evaluation_runs_what_the_server_allows_and_names_the_rest(tmp_path, capsys):
    def reply(message, label):
        if label == "Action:":
            return (
                "Action: Finish: x" if "Go on" in message and seen else "Action: Search documents:"
            )
        if label.startswith("Action: Search"):
            seen.append(label)
        return f"{label or 'Conclusion:'} Adrenaline"

    seen = []
    file = tmp_path / "questions.jsonl"
    file.write_text(json.dumps({"question": QUESTION, "answer": "adrenaline", "context": PASSAGE}))
    with MockChat(reply) as server:
        where = ("--url", server.url, "--out", tmp_path / "out", *NO_MODELS)
        _, err = run(capsys, "eval", file, "--method", "flare", *where, code=2)
        assert "which a chat server cannot do" in err
        _, err = run(capsys, "eval", file, "--method", "all", *where)
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    left_out = {"fl-rag", "fs-rag", "cok", "flare", "sure", "self-rag", "dragin", "tcrag-paper"}
    assert all(f"left out: {name} " in err for name in left_out)
    assert {"base", "cot", "sr-rag", "hykge", "react", "ma-rag", "tcrag"} <= report[
        "methods"
    ].keys()
    assert not any(figures["failed"] for figures in report["methods"].values())
    assert len(seen) == 1
    assert report["fingerprint"] == f"chat at 127.0.0.1:{server.server_port}"


@pytest.mark.heavy
def test_the_service_answers_through_a_chat_server():
    with (
        MockChat("Conclusion: Hello.") as model,
        Server("--url", model.url, "--served-model", "chat", *NO_MODELS, name="api") as service,
        httpx.Client(base_url=service.url, trust_env=False) as client,
    ):
        assert client.get("/ready").is_success
        reply = client.post("/v1/ask", json={"question": "Hello", "stream": False})
        assert reply.json()["answer"] == "Hello."


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    if not llama_cpp.find_server():
        pytest.skip("no llama-server: .ci/run installs conda-forge's llama.cpp")
    model = tmp_path_factory.mktemp("llama") / "tiny.gguf"
    parameters = llama_cpp.write_tiny_model(model)
    with llama_cpp.llama_server(model, "--ctx-size", "6144", "--api-key", "llamas-key") as url:
        yield url, parameters


@pytest.mark.heavy
def test_llama_cpp_gives_an_answer_with_its_probabilities(llama, monkeypatch, capsys):
    url, parameters = llama
    with pytest.raises(TcragError, match="TCRAG_CHAT_KEY"):
        open_engine(url=url)
    monkeypatch.setenv("TCRAG_CHAT_KEY", "llamas-key")
    engine = open_engine(url=url)
    assert (engine.context_length, engine.parameters) == (6144, parameters)
    assert engine.abilities.alternatives == 20

    settings = ("agent.monitor=stack_ppl", "agent.sigma=1000", "agent.max_action_tokens=12")
    out, _ = run(capsys, "ask", QUESTION, "--json", "--url", f"{url}/v1", *NO_MODELS, *settings)
    result = json.loads(out)
    assert result["answer"]
    [conclusion] = [event for event in result["trace"] if event["action"] == "Conclusion"]
    assert 1 < conclusion["value"] < 1000  # A uniform choice among its tokens would give 1000.


@pytest.mark.heavy
def test_llama_cpps_refusal_of_a_long_prompt_comes_with_the_remedy(llama):
    engine = open_engine(url=llama[0], api_key="llamas-key")
    agent = Agent(engine, settings=AgentSettings(monitor="none"))
    result = agent.ask("龘" * 2200)  # This tokenizer needs three tokens for each.
    assert "lower serve.context_length" in result.error
