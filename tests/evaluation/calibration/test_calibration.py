import json
import math
import re

import numpy as np
import pytest

from agent import Event
from agent.calibration import threshold
from agent.monitors.grounded import WEIGHTS
from configs import load_recipe
from evaluation.calibration.regression import fit
from evaluation.datasets.benchmark import read_benchmark
from evaluation.job import Job
from evaluation.runs import evaluate
from inference.engine import Selection, Token, finish
from inference.vllm.quantisation import served_fingerprint
from tcrag import Agent, AgentSettings, TcragError
from tcrag.cli import main
from tests.support.cabinet import NEW, OLD, Cabinet
from tests.support.tiny import chat_tokenizer

SETTINGS = {"monitor": "stack_ppl", "sigma": 1.9, "max_steps": 3}


class Graded:
    """Answers question n with a perplexity of 1 + n / 100, and rightly below n = 60."""

    fingerprint, context_length, tokenizer = "graded", 8192, chat_tokenizer()

    async def generate(self, prompt, sampling):
        n = int(re.findall(r"Case (\d+)", self.tokenizer.decode(prompt))[-1])
        ids = self.tokenizer.encode(" right" if n < 60 else " wrong")
        return finish(self.tokenizer, [Token(i, -math.log(1 + n / 100)) for i in ids], sampling, 0)

    async def choose(self, prompt, options, sampling):
        return Selection([self.tokenizer.decode(o) for o in options].index("Conclusion:"), 0)

    async def aclose(self):
        pass


class Quantised(Graded):
    fingerprint = served_fingerprint("graded", "fp8 weights")


def evaluated(folder, numbers, engine=Graded, **settings):
    folder.mkdir(exist_ok=True)
    rows = [f"{row},Case {n}?,right\n" for row, n in enumerate(numbers)]
    (folder / "q.csv").write_text("id,question,answer\n" + "".join(rows))
    overrides = [f"agent.{name}={value}" for name, value in (SETTINGS | settings).items()]
    recipe = load_recipe("laptop", [*overrides, "eval.judged=false"])
    benchmark = read_benchmark(folder / "q.csv")
    evaluate(
        Job([benchmark], benchmark.questions, ["tcrag"], recipe, folder / "out", "graded-1"), engine
    )
    return folder / "out"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    out = evaluated(tmp_path_factory.mktemp("graded") / "all", range(100))
    assert main(["calibrate", str(out), "--risk", "0.2"]) == 0
    return out


def agent_with(file, engine=None, **changes):
    settings = {"max_steps": 3, "max_action_tokens": 64, "passages": 2, "threshold": str(file)}
    threshold._warn_once.cache_clear()
    return Agent(engine or Graded(), [], AgentSettings(**settings | changes))


def test_the_threshold_is_the_laxest_that_the_binomial_test_allows(graded):
    # 5 wrong of 65 has a chance of 0.006 at a risk of 0.2, and 10 of 70 one of 0.147.
    stored = json.loads((graded / "threshold.json").read_text())
    assert (stored["sigma"], stored["coverage"]) == pytest.approx((1.65, 0.65))
    assert (stored["model"], stored["monitor"]) == ("graded", "stack_ppl")


def test_the_agent_halts_by_the_file_and_gives_up_where_the_calibration_runs_halted(graded, capsys):
    agent = agent_with(graded / "threshold.json")
    results = [agent.ask(f"Case {n}?", form="phrase") for n in (64, 66, 95)]
    assert [(r.status, r.usage.steps) for r in results] == [
        ("converged", 1),
        ("uncertain", 1),
        ("uncertain", 2),
    ]
    assert all(result.calibrated for result in results) and "warning" not in capsys.readouterr().err


def test_the_agent_warns_when_its_threshold_is_for_something_else_or_uncalibrated(graded, capsys):
    other, file = Graded(), graded / "threshold.json"
    other.fingerprint = "other"
    for agent, form, warning in (
        (agent_with(file, other), "phrase", "made for another model, graded-1"),
        (agent_with(file, passages=5), "phrase", "another agent.passages"),
        (agent_with(file), "sentence", "another form (phrase)"),
        (agent_with(file, threshold=None), "phrase", "uncalibrated"),
    ):
        assert not agent.ask("Case 1?", form=form).calibrated
        assert warning in capsys.readouterr().err


@pytest.mark.parametrize(
    "options",
    [
        {"filters": {"ward": "icu"}},
        {"context": "She is 80."},
        {"instructions": "Be brief."},
    ],
    ids=str,
)
def test_no_error_rate_is_claimed_for_a_kind_of_question_that_was_not_evaluated(graded, options):
    plain = agent_with(graded / "threshold.json")
    agent = Agent(Graded(), [Cabinet(OLD, NEW)], plain.settings)
    assert agent.ask("Case 1?", form="phrase").calibrated
    assert not agent.ask("Case 1?", form="phrase", **options).calibrated


def test_a_threshold_holds_only_with_the_quantisation_it_was_made_with(graded, tmp_path, capsys):
    out = evaluated(tmp_path, range(20), Quantised)
    assert main(["calibrate", str(out), "--risk", "0.2"]) == 0
    assert agent_with(out / "threshold.json", Quantised()).ask("Case 1?", form="phrase").calibrated
    for folder, engine, warning in (
        (graded, Quantised(), "with no quantisation, but it now runs with fp8 weights"),
        (out, Graded(), "with fp8 weights, but it now runs with no quantisation"),
    ):
        result = agent_with(folder / "threshold.json", engine).ask("Case 1?", form="phrase")
        assert not result.calibrated
        assert warning in " ".join(capsys.readouterr().err.split())


def test_an_evaluation_does_not_resume_on_a_quantised_server(tmp_path):
    evaluated(tmp_path, range(1))
    with pytest.raises(TcragError, match="no quantisation, but it now runs with fp8 weights"):
        evaluated(tmp_path, range(2), Quantised)


def test_an_evaluation_stops_if_its_server_comes_back_quantised(tmp_path):
    class Restarted(Graded):
        async def generate(self, prompt, sampling):
            self.fingerprint = Quantised.fingerprint
            return await super().generate(prompt, sampling)

        async def score(self, context, text, top_k=0):
            raise AssertionError("it only has to be an engine that could score")

    with pytest.raises(TcragError, match="came back with graded served with fp8 weights"):
        evaluated(tmp_path, range(1), Restarted)
    assert not (tmp_path / "out" / "answers.jsonl").read_text()


def test_a_file_for_another_monitor_or_of_no_threshold_is_refused(graded):
    with pytest.raises(TcragError, match="for the monitor stack_ppl, not uct"):
        agent_with(graded / "threshold.json", monitor="uct")
    with pytest.raises(TcragError, match=r"report.json is not a threshold"):
        agent_with(graded / "report.json")


def test_a_threshold_can_be_checked_on_other_questions(graded, tmp_path, capsys):
    held_out = evaluated(tmp_path / "held", ["010", "020", "061", "080"])
    assert (
        main(
            [
                "calibrate",
                str(graded),
                "--risk",
                "0.2",
                "--check",
                str(held_out),
                "--out",
                str(tmp_path),
            ]
        )
        == 0
    )
    check = json.loads(capsys.readouterr().out)["check"]
    assert (check["coverage"]["rate"], check["risk"]["rate"]) == pytest.approx((3 / 4, 1 / 3))
    assert main(["calibrate", str(graded), "--risk", "0.2", "--check", str(graded)]) == 2
    assert "100 questions to check on are among" in capsys.readouterr().err


def test_a_risk_that_no_threshold_reaches_is_said_so(tmp_path, capsys):
    out = evaluated(tmp_path / "hard", range(55, 75))
    assert main(["calibrate", str(out), "--risk", "0.1"]) == 2
    assert "No threshold reaches a risk of 0.1" in capsys.readouterr().err
    assert not (out / "threshold.json").exists()


def test_copies_of_one_question_earn_no_threshold(tmp_path):
    copies = evaluated(tmp_path / "copies", [7] * 40)
    assert main(["calibrate", str(copies), "--risk", "0.2"]) == 2
    distinct = evaluated(tmp_path / "distinct", range(40))
    assert main(["calibrate", str(distinct), "--risk", "0.2"]) == 0


def test_the_fit_recovers_the_weights_that_made_the_labels():
    random, truth = np.random.default_rng(0), np.array([1.0, 0.4, -0.1, 1.0])
    x = np.column_stack([np.ones(5000), random.normal([-4, 8, -0.5], [3, 5, 0.5], (5000, 3))])
    right = random.random(5000) < 1 / (1 + np.exp(-x @ truth))
    events = [
        Event(
            1, "push", "", "", "", 0, 1, figures=dict(zip(list(WEIGHTS)[1:], row[1:], strict=True))
        )
        for row in x
    ]
    assert list(fit(list(zip(events, right, strict=True))).values()) == pytest.approx(
        truth, rel=0.2
    )
