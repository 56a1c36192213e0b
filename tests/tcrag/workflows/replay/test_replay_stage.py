"""`tcrag pretrain` with replay. A copycat stands in for the base model, and nothing is trained."""

import json
import re
import shutil
from collections import Counter

import pytest
import yaml
from datasets import load_from_disk

from configs import load_recipe
from data_prep.corpus.stage import prepare
from inference import hosting
from inference.engine import Selection, Token, finish
from pretrain import nodes, stage
from pretrain.card import model_card
from pretrain.rows import trained_sources, training_mix, training_rows
from pretrain.trainer.batches import collate
from pretrain.trainer.runs import PRETRAINING, read_metrics
from tcrag.workflows.pretraining import pretrain_with_replay
from tcrag.workflows.replay.apart import make_replay_apart
from tcrag.workflows.replay.passages import sample_passages
from tcrag_core.errors import TcragError
from tests.support import corpora, tiny
from tests.support.commands import run_tcrag
from tests.support.judges import Everything, checked_agent

BENCHMARK = "Is warfarin safe for a woman in the first three months of her pregnancy?"
SETTINGS = [
    "data.sequence_length=1024",
    "data.executor.workers=1",
    "pretrain.replay.share=0.25",
    "pretrain.replay.max_chats=1000",
    "pretrain.max_tokens=24000",
    "agent.monitor=none",
    "agent.passages=1",
    "agent.max_action_tokens=100",
]


class Copycat:
    """It concludes with the first passage's words. One plain reply in four does not end."""

    fingerprint = "copycat"
    context_length = 2048

    def __init__(self):
        self.tokenizer = tiny.chat_tokenizer()
        self.requests = 0

    async def choose(self, prompt, options, sampling):
        labels = [self.tokenizer.decode(option) for option in options]
        return Selection(labels.index("Conclusion:"), 0)

    async def generate(self, prompt, sampling):
        self.requests += 1
        shown = self.tokenizer.decode(prompt)
        ending = [2]
        if shown.endswith("Conclusion:"):
            words = shown.rpartition("[1] ")[2].split()[:6]
            text = f" It has {' '.join(words)} [1]."
        elif "nothing but the question" in shown:
            text = f"What is {' '.join(shown.split()[1:5])}?"
        else:
            [text] = corpora.notes([sampling.seed])
            ending = [] if sampling.seed % 4 == 0 else ending
        ids = [*self.tokenizer.encode(text), *ending]
        return finish(self.tokenizer, [Token(id_, -1.0) for id_ in ids], sampling, 0)

    async def aclose(self):
        pass


class Run:
    """The stage, which stops where it would train: finished, or with a checkpoint."""

    def __init__(self, tiny_recipe, folder, patch):
        self.tiny_recipe, self.folder = tiny_recipe, folder
        self.model = Copycat()
        self.is_interrupted = False
        patch.setattr(hosting, "find_vllm", lambda _: None)
        patch.setattr(hosting, "open_engine", lambda **_: self.model)
        patch.setattr(stage, "_check_plan", lambda _: None)
        patch.setattr(stage, "_train", lambda *_: None)
        patch.setattr(stage, "finish_run", self._finish)

    def _finish(self, recipe, inputs):
        manifest = PRETRAINING.manifest(inputs, {}, complete=not self.is_interrupted)
        manifest.write(recipe.pretrain_dir)
        if self.is_interrupted:
            (recipe.pretrain_dir / "checkpoints/step-1").mkdir(parents=True, exist_ok=True)
        return manifest

    def recipe(self, *more):
        return load_recipe(self.tiny_recipe, [f"run_dir={self.folder}", *SETTINGS, *more])

    def __call__(self, *more):
        return pretrain_with_replay(self.recipe(*more))

    def chats(self, name):
        lines = (self.folder / f"replay/chats/{name}.jsonl").read_text("utf-8").splitlines()
        return [json.loads(line)["messages"] for line in lines]


@pytest.fixture(scope="module")
def made(tiny_recipe, tmp_path_factory):
    """A run that made its replay, and was then interrupted."""
    folder = tmp_path_factory.mktemp("replay")
    corpora.write_texts(folder / "files/clinic/a.jsonl", corpora.notes(range(400)))
    (folder / "exam.jsonl").write_text(json.dumps({"question": BENCHMARK, "answer": "no"}))
    with pytest.MonkeyPatch.context() as patch:
        run = Run(tiny_recipe, folder / "run", patch)
        excluding = run.recipe(f"data.exclude={folder / 'exam.jsonl'}")
        prepare([folder / "files"], excluding.corpus_dir, excluding)
        run.is_interrupted = True
        run()
    return run


@pytest.fixture
def run(made, tmp_path, monkeypatch):
    shutil.copytree(made.folder, tmp_path / "run")
    return Run(made.tiny_recipe, tmp_path / "run", monkeypatch)


def real_use(path, *questions):
    traces = []
    for question in questions:
        passage = f"{question.rstrip('?')}: ring 13812345678."
        steps = [("Search documents", "it"), ("Conclusion", passage)]
        traces.append(checked_agent(*steps, tools=[Everything(passage)]).ask(question).to_dict())
    path.write_text("\n".join(map(json.dumps, traces)))
    return f"pretrain.replay.traces={path}"


def test_the_rows_hold_the_share_within_the_limit_with_the_loss_on_the_replies(made):
    recipe = made.recipe()
    names = list(trained_sources(recipe))
    assert names == ["clinic", "replay_replies", "replay_traces"]
    rows = list(training_rows(recipe))
    tokens, predicted = Counter(), Counter()
    for row in rows:
        for source, length in zip(row["sources"], row["lengths"], strict=True):
            tokens[names[source]] += length
    batch = collate(rows)
    predicted.update(names[source] for source in batch.sources.tolist())
    mix = training_mix(recipe)
    assert {name: source["tokens"] for name, source in mix.items()} == tokens
    assert {name: source["predicted_tokens"] for name, source in mix.items()} == predicted
    assert 23_000 < tokens.total() <= 24_000
    assert 1 - mix["clinic"]["share"] == pytest.approx(0.25, abs=0.03)

    learnt = tiny.chat_tokenizer().decode(batch.labels[batch.sources == 2].tolist())
    trace = r"Search documents: What [^\n|]*\|Conclusion: It has [\w ]+ \[1\]\.\|"
    assert re.fullmatch(f"({trace})+", learnt.replace("<|im_end|>", "|"))


def test_replies_that_did_not_end_are_left_out_and_counted(made):
    results = json.loads((made.folder / "replay/manifest.json").read_text())["results"]
    assert results["replies"]["kept"] == len(made.chats("replies"))
    assert sum(results["replies"]["left_out"].values()) > 0
    assert results["replies"]["tokens"] + results["traces"]["tokens"] == pytest.approx(6000, 0.1)


def test_no_passage_is_from_a_held_out_document(made):
    corpus = made.folder / "corpus"
    held_out = load_from_disk(str(corpus))["validation"]
    hidden = "".join(map(tiny.chat_tokenizer().decode, held_out["input_ids"]))
    passages = sample_passages(corpus, 1000)
    assert len(passages) == 400 - sum(map(len, held_out["lengths"])) < 400
    assert not any(passage in hidden for passage in passages)


def test_a_resumed_run_sees_the_same_rows_whatever_the_agents_settings(run, made, capsys):
    run("agent.passages=2", "pretrain.replay.concurrency=3")
    assert "keeps the replay that it began with" in capsys.readouterr().err
    assert list(training_rows(run.recipe())) == list(training_rows(made.recipe()))
    assert run.model.requests == 0


def test_an_interrupted_run_refuses_another_share_before_anything_is_written(run):
    with pytest.raises(TcragError, match=r"pretrain\.replay\.share \(was 0\.25, now 0\.5\)"):
        run("pretrain.replay.share=0.5")
    shutil.rmtree(run.folder / "replay")
    with pytest.raises(TcragError, match="is gone, or is not the replay"):
        run()
    assert run.model.requests == 0


def test_a_new_run_takes_the_replay_that_is_there_and_share_0_takes_none(run, capsys):
    run()
    assert "replay" in run("pretrain.learning_rate=0.5").inputs
    assert "already holds the replay" in capsys.readouterr().err
    assert "replay" not in run("pretrain.replay.share=0").inputs
    assert list(trained_sources(run.recipe())) == ["clinic"]
    assert run.model.requests == 0


def test_beyond_max_chats_the_rows_are_repeated_and_the_user_is_told(run, capsys):
    shutil.rmtree(run.folder / "pretrain")
    run("pretrain.replay.share=0.6", "pretrain.replay.max_chats=4")
    assert re.search(r"the replay is trained on 2\.\d\d times", capsys.readouterr().err)
    assert training_mix(run.recipe())["clinic"]["share"] == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("is_interrupted", [True, False])
def test_a_run_from_before_there_was_replay_goes_on_as_it_is(run, capsys, is_interrupted):
    shutil.rmtree(run.folder / "pretrain")
    run.is_interrupted = is_interrupted
    inputs = run("pretrain.replay.share=0").inputs
    stored = yaml.safe_load((run.folder / "pretrain/recipe.yaml").read_text())
    del stored["pretrain"]["replay"]
    (run.folder / "pretrain/recipe.yaml").write_text(yaml.safe_dump(stored))
    for _ in range(2):
        assert run().inputs == inputs
        assert "began without replay, and stays so" in capsys.readouterr().err
    assert not (run.folder / "pretrain.1").exists()


def test_real_use_is_masked_decontaminated_and_not_repeated_beside_own_chats(run, tmp_path, capsys):
    shutil.rmtree(run.folder / "pretrain")
    own = f"data.sources.own={{kind: chat, paths: {tmp_path / 'own.jsonl'}}}"
    shutil.copy(run.folder / "replay/chats/replies.jsonl", tmp_path / "own.jsonl")
    files = corpora.write_texts(tmp_path / "clinic.jsonl", corpora.notes(range(400)))
    prepare([files], run.folder / "corpus", run.recipe(own))
    assert "replay" not in run().inputs

    questions = ["Who treats gout here?", "Which ward takes burns?", BENCHMARK]
    run(real_use(tmp_path / "traces.jsonl", *questions))
    recipe = run.recipe()
    assert list(trained_sources(recipe)) == ["clinic", "own", "replay_real_use"]
    text = "".join(tiny.chat_tokenizer().decode(row["input_ids"]) for row in training_rows(recipe))
    assert text.count("Conclusion: Who treats gout") == text.count("Conclusion: Which ward") == 1
    assert "13812345678" not in text and "warfarin" not in text
    assert run.model.requests == 0
    assert "packing masked in replay_real_use: " in capsys.readouterr().err
    card = model_card(recipe, {}, {"step": 1, "steps": 1, "tokens": 1}, [])
    assert "| replay_real_use | chat, real users' questions" in card


@pytest.mark.slow
def test_a_process_of_its_own_hands_back_the_outcome_or_the_refusal(run, capfd):
    assert make_replay_apart(run.recipe())
    assert "already holds the replay" in capfd.readouterr().err
    with pytest.raises(TcragError, match=r"无\.jsonl does not exist"):
        make_replay_apart(run.recipe("pretrain.replay.traces=无.jsonl"))


def test_a_base_with_no_chat_template_goes_on_without(run, tiny_target, tmp_path, capsys):
    shutil.rmtree(run.folder / "pretrain")
    base = shutil.copytree(tiny_target, tmp_path / "base")
    (base / "tokenizer_config.json").write_text(json.dumps({"eos_token": "<|im_end|>"}))
    assert "replay" not in run(f"model={base}").inputs
    assert "has no chat template, so the run goes on without" in capsys.readouterr().err


def test_another_node_makes_no_replay_and_waits_for_the_run_of_its_settings(run, monkeypatch):
    monkeypatch.setenv("NODE_RANK", "1")
    monkeypatch.setenv("MASTER_ADDR", "127.0.0.1")
    monkeypatch.setattr(nodes, "_NODE_SECONDS", 0)
    assert run("pretrain.nodes=2") is None
    with pytest.raises(TcragError, match="Node 0 did not start this run"):
        run("pretrain.nodes=2", "pretrain.replay.share=0.5")
    assert run.model.requests == 0


@pytest.mark.slow
def test_two_ranks_train_on_the_mix_and_log_the_loss_of_each_source(run):
    shutil.rmtree(run.folder / "pretrain")
    settings = [f"run_dir={run.folder}", *SETTINGS, "pretrain.export=last"]
    done = run_tcrag("pretrain", "--recipe", run.tiny_recipe, *settings)
    assert "already holds the replay" in done.stderr
    steps = [record for record in read_metrics(run.folder / "pretrain") if "loss" in record]
    assert any("loss/replay_traces" in step for step in steps)
    predicted = sum(source["predicted_tokens"] for source in training_mix(run.recipe()).values())
    assert sum(step["trained"] for step in steps) == predicted
    assert "replay_traces" in (run.folder / "pretrain/model/README.md").read_text()
