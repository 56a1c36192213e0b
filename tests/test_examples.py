"""examples/assistant.py, run as its first lines say."""

import runpy
import subprocess
import sys

import pytest

from tests.support.commands import ROOT
from tests.support.mock_chat import MockChat
from tests.support.tiny import NOTES

ASSISTANT = ROOT / "examples/assistant.py"
CLAIMS = [
    "She is on metformin.",
    "Her eGFR is 25 mL/min/1.73 m2.",
    "Metformin should be stopped when the eGFR falls below 30 mL/min/1.73 m².",
]


@pytest.mark.parametrize(
    ("age", "sex", "creatinine", "rate"),
    [
        (72, "female", 1.4, 40),
        (30, "female", 0.5, 129),
        (60, "male", 2, 38),
        (50, "male", 0.6, 118),
    ],
)
def test_the_calculator_follows_ckd_epi_on_both_sides_of_its_knot(age, sex, creatinine, rate):
    egfr = runpy.run_path(str(ASSISTANT))["egfr"]
    assert egfr(age, sex, creatinine) == f"{rate} mL/min/1.73 m2"


@pytest.mark.parametrize(("age", "creatinine"), [(4, 0.4), (72, 124), (72, 0), (72, float("nan"))])
def test_the_calculator_refuses_a_child_and_a_creatinine_in_other_units(age, creatinine):
    egfr = runpy.run_path(str(ASSISTANT))["egfr"]
    with pytest.raises(ValueError, match=r"adults|mg/dL"):
        egfr(age, "female", creatinine)


def doctor(last, _):
    """It takes each step only if the prompt holds what that step needs."""
    if "Creatinine 2.1 mg/dL" in last:
        arguments = '{"age": 72, "sex": "female", "creatinine_mg_dl": 2.1}'
        return f"Thought: I need her eGFR first.\nCall egfr: {arguments}"
    if ": 25 mL/min" in last:
        return "**Search documents:** metformin stopped eGFR kidneys"
    if "falls below 30" in last:
        return f"Conclusion: {' '.join(CLAIMS)}"
    return "Hello."


@pytest.mark.heavy
def test_the_assistant_uses_its_instructions_chart_calculator_and_knowledge_base(tmp_path):
    assert len(ASSISTANT.read_text(encoding="utf-8").splitlines()) < 40
    no_models = ["knowledge.embedder=null", "knowledge.reranker=null"]
    index = [sys.executable, "-m", "tcrag", "index", NOTES, "--kb", tmp_path / "kb", *no_models]
    subprocess.check_output(index)
    with MockChat(doctor, verdicts=dict.fromkeys(CLAIMS, "A")) as model:
        command = [sys.executable, ASSISTANT, model.url, tmp_path / "kb"]
        answer, *sources = subprocess.check_output(command, text=True).splitlines()
    assert answer.startswith("converged: She is on metformin [2]. Her eGFR is 25")
    assert sources[:2] == ["[2] context: context", "[3] tool: egfr"]
    assert "search: " in sources[2] and "diabetes.md" in sources[2]
    system_messages = [request["messages"][0]["content"] for request in model.requests]
    of_the_agent = [message for message in system_messages if "Call egfr:" in message]
    assert len(of_the_agent) == 3
    assert all("You write for ward doctors." in message for message in of_the_agent)
