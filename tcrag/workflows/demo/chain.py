"""The demo's stages in their order, and what it says of each."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from agent import Agent, Result
from configs import Recipe
from configs.schema import AgentSettings, ServeSettings
from data_prep.corpus.stage import prepare
from data_prep.readers.document import Document
from data_prep.readers.files import find_files
from data_prep.readers.reading import Reader
from draft_model.report import acceptance_text
from inference.engine import Engine
from inference.opening import open_engine
from inference.speculation.draft import draft_helped
from inference.vllm.client import VllmEngine
from inference.vllm.deployment import find_vllm
from inference.vllm.server import serve
from pretrain.gating.tables import gate_table
from pretrain.trainer.launching.launch import require_trainable
from tcrag import display
from tcrag.workflows.demo import SAMPLE_NOTES
from tcrag.workflows.demo.fetching import fetch_models
from tcrag.workflows.demo.next_steps import next_steps
from tcrag.workflows.demo.question import opening_of, question_from
from tcrag.workflows.demo.wrong_dose import choose_case, wrong_dose_lines
from tcrag.workflows.deployments import trained
from tcrag.workflows.distillation import run_distillation
from tcrag.workflows.gating import prepare_gate
from tcrag.workflows.pretraining import pretrain_with_replay
from tcrag_core.errors import TcragError, require_extra
from tcrag_core.output.progress import detail, details_to, duration, printable, say, waiting
from tcrag_core.storage.atomic import write_json
from tcrag_core.system.hardware import free_port
from tcrag_core.text.language import is_chinese

_SAMPLE_QUESTION = "What is the adult dose of adrenaline for anaphylaxis?"
_NEXT_SAMPLE_QUESTION = "When should metformin be stopped?"
_STAGES = {
    "data": "clean the files, and pack them into a corpus",
    "pretrain": "train on it, mixed with a replay of the model's own chats, and pass the gate",
    "distill": "teach a smaller draft model to predict the trained one, for faster serving",
    "index": "build the knowledge base that the agent searches",
    "serve": "load the trained model with its draft",
    "ask": "search, answer, and check each claim against its source",
}


def run_demo(
    recipe: Recipe,
    data: Sequence[str],
    question: str | None,
    *,
    recipe_name: str,
    overrides: Sequence[str],
) -> None:
    """`recipe_name` and `overrides` are what `recipe` was loaded from."""
    # 1. Refuse what cannot work before anything is downloaded.
    require_extra("demo", "The demo", "deepspeed", "datasets", "sentence_transformers")
    require_trainable(recipe, recipe.pretrain, f"The demo of {recipe.model}")
    require_trainable(recipe, recipe.draft, f"The demo of {recipe.draft.model}")
    find_vllm(recipe.serve)
    find_files(data)
    fetch_models(recipe)
    started = time.monotonic()
    recipe = prepare_gate(recipe)

    # 2. Run the stages.
    log = recipe.run_dir / "demo.log"
    _say_caps(recipe, log)
    next_question = "YOUR QUESTION"
    if not data:
        say("Using the sample notes. They are model-written, and no medical advice.")
        notes = recipe.run_dir / "notes"
        shutil.copytree(SAMPLE_NOTES, notes, dirs_exist_ok=True)
        data = [str(notes)]
        question = question or _SAMPLE_QUESTION
        next_question = _NEXT_SAMPLE_QUESTION
    with details_to(log):
        _train(recipe, data)
        result = _answer(recipe, data, question)

    # 3. Say what to try next.
    if "temperature" not in recipe.agent.model_fields_set:
        overrides = [*overrides, "agent.temperature=0"]
    steps = next_steps(
        recipe,
        recipe_name=recipe_name,
        overrides=overrides,
        question=next_question,
        in_chinese=is_chinese(result.question),
    )
    _show(f"\nThe demo took {duration(time.monotonic() - started)}. What to try next:\n", *steps)


def _train(recipe: Recipe, data: Sequence[str]) -> None:
    with _stage("data"):
        corpus = prepare(data, recipe.corpus_dir, recipe).results
        _show(f"Corpus: {corpus['documents_out']:,} documents, {corpus['tokens']:,} tokens")
    with _stage("pretrain"), waiting("pretraining"):
        manifest = pretrain_with_replay(recipe)
        if manifest:
            _show_pretraining(manifest.results)
    with _stage("distill"), waiting("distilling"):
        _show_distillation(run_distillation(recipe).results)


def _answer(recipe: Recipe, data: Sequence[str], question: str | None) -> Result:
    kb = recipe.run_dir / "kb"
    with _stage("index"):
        indexed = _index(recipe, data, kb)
    with ExitStack() as running:
        with _stage("serve"):
            has_vllm = find_vllm(recipe.serve) is not None
            engine = _start_vllm(recipe, running) if has_vllm else _start_in_process(recipe)
        with _stage("ask"), waiting("the agent is at work"):
            agent = _greedy_agent(recipe, engine, kb)
            question = question or question_from(list(_documents(data, recipe, indexed)))
            result = _ask(agent, question, recipe)
            texts = map(opening_of, _documents(data, recipe, indexed))
            wrong_dose = wrong_dose_lines(choose_case(result, texts), agent.verifier)

    _show(f"\nQuestion: {question}")
    display.print_answer(result)
    if result.status != "converged" or result.kind != "answer":
        weakness = "knows little Chinese" if is_chinese(question) else "often gives none"
        _show(f"The model gave no answer that passed the check. A small model {weakness}.")
    _show("", *wrong_dose)
    return result


def _show(*lines: str) -> None:
    print(printable("\n".join(lines)), flush=True)


def _say_caps(recipe: Recipe, log: Path) -> None:
    caps = {
        "training tokens": recipe.pretrain.max_tokens,
        "validation tokens": recipe.pretrain.max_validation_tokens,
        "questions to distil on": recipe.draft.questions,
        "training tokens for the draft": recipe.draft.max_tokens,
        "indexed chunks": recipe.demo.max_chunks,
    }
    listed = ", ".join(f"{cap:,} {name}" for name, cap in caps.items() if cap)
    gate = recipe.pretrain.gate
    _show(
        f"Caps: {listed}.",
        f"The gate tries {gate.chat_prompts} chat prompts and {gate.protocol_cases} case(s) of the "
        f"agent's protocol, with replies of up to {gate.reply_tokens} tokens.",
        "The demo proves the chain, not the model: with so little data, its figures say little.",
        f"The stages' tables, and their warnings that the run is small, go to {log}.",
    )


@contextmanager
def _stage(name: str) -> Iterator[None]:
    number = list(_STAGES).index(name) + 1
    say(f"\n[{number}/{len(_STAGES)}] {name}: {_STAGES[name]}", "bold")
    detail(f"\n# {name}, at {time.strftime('%Y-%m-%d %H:%M:%S')}\n")
    started = time.monotonic()
    yield
    say(f"{name} took {duration(time.monotonic() - started)}", "dim")


def _show_pretraining(results: dict[str, Any]) -> None:
    _show(display.loss_line(results))
    if "gate" not in results:  # A run of version 1 has no such figures.
        return
    if results["gate"]["figures"]:
        detail(gate_table(results["gate"]["figures"]).markdown())
    if results["regressions"]:
        _show(f"Gate: failed, and exported all the same: {'; '.join(results['regressions'])}")
    else:
        _show("Gate: passed. It found the model no worse than before, within its tolerances.")


def _show_distillation(results: dict[str, Any]) -> None:
    report = acceptance_text(results)
    detail(report)
    _show(report.partition("\n")[0])
    if not draft_helped(results):
        _show("So few questions do not prove a gain, so the draft is served as it was before.")


def _index(recipe: Recipe, data: Sequence[str], kb: Path) -> int:
    """It returns how many documents the knowledge base holds."""
    from knowledge.documents.indexing import index_documents  # Lance is slow to import.
    from knowledge.store.catalog import writing

    with writing(kb, recipe.knowledge) as catalog:
        max_chunks = recipe.demo.max_chunks
        report = index_documents(catalog, data, recipe.data.columns, "unnamed", max_chunks)
    if not report["files_changed"]:
        say(f"skipped: {catalog.folder} is up to date")
    print(f"Index: {report['chunks']:,} chunks of {report['documents']:,} documents", flush=True)
    return int(report["documents"])


def _start_in_process(recipe: Recipe) -> Engine:
    deployment = trained(recipe)
    print("Engine: in process, because vLLM is not installed.", flush=True)
    return open_engine(
        model=deployment.model,
        draft=deployment.draft,
        speculative_tokens=recipe.serve.speculative_tokens,
    )


def _start_vllm(recipe: Recipe, running: ExitStack) -> Engine:
    """The server runs until `running` closes."""
    deployment = trained(recipe)
    has_default_port = recipe.serve.port == ServeSettings().port
    if has_default_port:  # Nothing else calls this server, so leave that port to `tcrag serve`.
        settings = recipe.serve.model_copy(update={"port": free_port()})
        deployment = replace(deployment, settings=settings)
    running.enter_context(serve(deployment, recipe.run_dir / "serve.log"))
    print(f"Engine: vLLM at {deployment.url}", flush=True)
    return open_engine(url=deployment.url)


def _greedy_agent(recipe: Recipe, engine: Engine, kb: Path) -> Agent:
    """A small model strays when it samples, so the temperature is 0 unless the recipe sets it."""
    from knowledge.base import open_tools

    stated = recipe.agent.model_dump(exclude_unset=True)
    settings = AgentSettings.model_validate({"temperature": 0} | stated)
    return Agent(engine, open_tools(kb, recipe.knowledge), settings)


def _ask(agent: Agent, question: str, recipe: Recipe) -> Result:
    server = agent.engine if isinstance(agent.engine, VllmEngine) else None
    before = server.speculation_counters() if server else {}
    result = agent.ask(question, on_event=display.show_event)
    write_json(recipe.run_dir / "answer.json", result.to_dict())
    if result.error:
        raise TcragError(result.error)
    if server:
        after = server.speculation_counters()
        _show(
            f"vLLM's accepted-token counter: {before['accepted_tokens']} before the question, "
            f"{after['accepted_tokens']} after, of {after['draft_tokens']} drafted"
        )
    return result


def _documents(data: Sequence[str], recipe: Recipe, indexed: int) -> Iterator[Document]:
    """Those that the knowledge base holds."""
    return islice(Reader(recipe.data.columns).documents(find_files(data)), indexed)
