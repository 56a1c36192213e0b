import pytest

from agent import Check, Verifier
from agent.result import Claim
from configs import load_recipe
from data_prep.readers.reading import read_documents
from inference import hosting
from pretrain.trainer.launching.relay import Relay
from pretrain.trainer.metrics import write_metrics
from pretrain.trainer.runs import PRETRAINING, training_inputs
from tcrag.workflows.demo.doses import slips_in
from tcrag.workflows.demo.folder import default_recipe
from tcrag.workflows.demo.question import question_from
from tcrag.workflows.demo.wrong_dose import choose_case, wrong_dose_lines
from tcrag_core.output.progress import Wait
from tests.support.judges import Everything, checked_agent

NOTE = "The dose of colchicine is 0.5 mg."
PLAIN = "Gout is caused by urate crystals."


def ending(answer, note, *files, verifier=None):
    steps = [("Search documents", "gout"), ("Conclusion", answer)]
    agent = checked_agent(*steps, tools=[Everything(note)])
    result = agent.ask("What is the dose of colchicine?" if note == NOTE else "What causes gout?")
    return "\n".join(wrong_dose_lines(choose_case(result, files), verifier or agent.verifier))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("Give 0.3 to 0.5 mg.", ["Give 3 to 5 mg."]),
        ("Give 1,000 mg.", ["Give 10000 mg."]),
        ("Give 75 mg/m2.", ["Give 750 mg/m2."]),
        ("每次0.25克。", ["每次2.5克。"]),
        ("Give 1/2 tablet.", []),
        ("每次五毫克。", []),
        ("Drink at least 500 mL.", []),
        ("It is type 2 diabetes.", []),
    ],
)
def test_a_figure_is_made_ten_times_too_high_or_is_left_alone(right, wrong):
    assert [slip.wrong for slip in slips_in(right)] == wrong


def test_the_dose_of_the_answer_is_changed_and_caught():
    shown = ending(NOTE, NOTE)
    assert "not the model, now changes a dose in that answer from “0.5 mg” to “5 mg”" in shown
    assert "✗ contradicted: “The dose of colchicine is 5 mg.”" in shown and f"[1] {NOTE}" in shown
    assert "The wrong dose is caught." in shown


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            ["It lasts 7 days.", "秋水仙碱每次0.5毫克。"],
            "dose in the files from “0.5毫克” to “5毫克”",
        ),
        (["An attack lasts 7 days."], "a figure in the files from “7 days” to “70 days”"),
    ],
)
def test_with_no_dose_in_the_answer_one_of_the_files_is_changed(files, words):
    shown = ending(PLAIN, PLAIN, *files)
    assert words in shown and "is caught." in shown


def test_files_with_no_figure_get_no_made_up_one():
    assert ending(PLAIN, PLAIN, PLAIN).startswith("The demo found no dose or other figure")


@pytest.mark.parametrize(
    ("verdict", "risk", "words"),
    [
        ("supported", 0.1, "NOT CAUGHT"),
        ("not_found", 0.9, "refuses the unchanged sentence too"),
        ("unchecked", 1.0, "could not be checked"),
    ],
)
def test_a_checker_that_says_the_same_of_both_doses_is_not_praised(verdict, risk, words):
    class Undiscerning(Verifier):
        def verify(self, question, answer, passages):
            return Check(answer, risk, claims=(Claim(answer, verdict, risk),))

    shown = ending(NOTE, NOTE, verifier=Undiscerning())
    assert words in shown and "is caught" not in shown


@pytest.mark.parametrize(
    ("text", "question"),
    [
        (f"# Gout\n\n{PLAIN}\n\n## Colchicine\n\n{NOTE}", "Colchicine: what is the dose?"),
        ("# 痛风\n\n关节很痛。\n\n## 秋水仙碱\n\n每次0.5毫克。", "秋水仙碱的剂量是多少？"),
        (f"# Gout\n\n{PLAIN}", "What is known about Gout?"),
    ],
)
def test_the_question_is_about_a_dose_if_the_files_give_one(tmp_path, text, question):
    (tmp_path / "note.md").write_text(text, encoding="utf-8")
    assert question_from(list(read_documents(tmp_path / "note.md"))) == question


@pytest.mark.parametrize("name", ["laptop", "demo"])
def test_a_folder_goes_on_with_the_recipe_that_it_began_with(tmp_path, name):
    assert default_recipe(tmp_path, []) == "demo"
    inputs = {"pretrain": training_inputs(load_recipe(name).pretrain)}
    PRETRAINING.manifest(inputs, {}, complete=False).write(tmp_path / "pretrain")
    assert default_recipe(tmp_path, []) == name


def test_the_demo_recipe_starts_no_vllm_to_write_training_data(tmp_path, monkeypatch):
    monkeypatch.setattr(hosting, "find_vllm", lambda _: "/bin/vllm")
    monkeypatch.setattr(hosting, "open_engine", lambda **_: "in process")
    monkeypatch.setattr(hosting.Host, "_start_server", lambda _: "vLLM")
    engines = [hosting.Host(tmp_path, load_recipe(name)).engine() for name in ("demo", "laptop")]
    assert engines == ["in process", "vLLM"]


def test_a_wait_for_the_workers_names_their_work_and_how_long_it_took_before(tmp_path):
    relay = Relay(tmp_path, lambda *_: [], gpu=False)
    wait = Wait("loading")
    check = {"validation_loss": 1.0, "check_seconds": 600}
    step = {"loss": 1.0, "seconds": 300}
    records = []
    for record, what, left in [
        ({"step": 0, "tuning": {"bf16": True}, "memory_gib": 1}, "before training", "so far"),
        (check | {"step": 0}, "step 1/2", "so far"),
        (step | {"step": 1}, "step 2/2", "about 5.0 min left"),
        (step | {"step": 2}, "measuring the model after step 2", "about 10.0 min left"),
        (check | {"step": 2}, "saving the checkpoint of step 2", "so far"),
    ]:
        records.append(record | {"steps": 2})
        write_metrics(tmp_path, records)
        relay.show_new()
        relay.name_the_wait(wait, checkpoint_steps=100)
        assert wait.what.endswith(what) and wait.line().endswith(left)
