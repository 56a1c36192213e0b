"""The demo: every stage in turn, through the same code as the full-size run."""

import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from agent import Agent
from configs import Recipe
from configs.schema import AgentSettings, ServeSettings
from data_prep.corpus.stage import prepare
from data_prep.readers.files import find_files
from data_prep.readers.reading import Reader
from inference.engine import Engine
from inference.opening import open_engine
from inference.vllm.client import VllmEngine
from inference.vllm.deployment import find_vllm
from inference.vllm.server import serve
from pretrain.trainer.launching.launch import require_trainable
from tcrag import display
from tcrag.workflows.deployments import trained
from tcrag.workflows.distillation import run_distillation
from tcrag.workflows.gating import prepare_gate
from tcrag.workflows.pretraining import pretrain_with_replay
from tcrag.workflows.rehearsal import question_about
from tcrag_core.errors import TcragError, require_extra
from tcrag_core.output.progress import duration, printable, say
from tcrag_core.storage.atomic import write_json
from tcrag_core.system.hardware import free_port

SAMPLE_NOTES = Path(__file__).parents[1] / "sample_notes"
_SAMPLE_QUESTION = "What is the first treatment for anaphylaxis?"
_STAGES = ("data", "pretrain", "distill", "index", "serve", "ask")


def default_folder(data: Sequence[str]) -> Path:
    """`runs/demo`, or `runs/demo-NAME` after the first of the user's own files."""
    stem = Path(data[0]).stem if data else ""
    name = re.sub(r"\W+", "-", f"demo {stem}").strip("-")
    return Path("runs", name)


def run_demo(recipe: Recipe, data: Sequence[str], question: str | None) -> None:
    require_extra("demo", "The demo", "deepspeed", "datasets", "sentence_transformers")
    require_trainable(recipe, recipe.pretrain, f"The demo of {recipe.model}")
    require_trainable(recipe, recipe.draft, f"The demo of {recipe.draft.model}")
    has_vllm = find_vllm(recipe.serve) is not None
    recipe = prepare_gate(recipe)
    _say_caps(recipe)
    if not data:
        say("Using the sample notes. They are model-written, and no medical advice.")
        notes = recipe.run_dir / "notes"
        shutil.copytree(SAMPLE_NOTES, notes, dirs_exist_ok=True)
        data = [str(notes)]
        question = question or _SAMPLE_QUESTION
    with _stage("data"):
        corpus = prepare(data, recipe.corpus_dir, recipe).results
        print(f"Corpus: {corpus['documents_out']:,} documents, {corpus['tokens']:,} tokens")
    with _stage("pretrain"):
        manifest = pretrain_with_replay(recipe)
        if manifest:
            display.print_pretraining(manifest.results)
    with _stage("distill"):
        manifest = run_distillation(recipe)
        display.print_distillation(manifest.results)
    kb = recipe.run_dir / "kb"
    with _stage("index"):
        indexed = _index(recipe, data, kb)
    with ExitStack() as running:
        with _stage("serve"):
            engine = _start_vllm(recipe, running) if has_vllm else _start_in_process(recipe)
        with _stage("ask"):
            agent = _greedy_agent(recipe, engine, kb)
            question = question or _question_from(data, recipe, indexed)
            _ask(agent, question, recipe)


def _say_caps(recipe: Recipe) -> None:
    caps = {
        "training tokens": recipe.pretrain.max_tokens,
        "questions to distil on": recipe.draft.questions,
        "validation tokens": recipe.pretrain.max_validation_tokens,
        "indexed chunks": recipe.demo.max_chunks,
    }
    listed = ", ".join(f"{cap:,} {name}" for name, cap in caps.items() if cap)
    print(f"Caps: {listed}. The demo proves the chain, not the model.", flush=True)


@contextmanager
def _stage(name: str) -> Iterator[None]:
    say(f"\n[{_STAGES.index(name) + 1}/{len(_STAGES)}] {name}", "bold")
    started = time.monotonic()
    yield
    say(f"{name} took {duration(time.monotonic() - started)}", "dim")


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


def _ask(agent: Agent, question: str, recipe: Recipe) -> None:
    server = agent.engine if isinstance(agent.engine, VllmEngine) else None
    before = server.speculation_counters() if server else {}
    result = agent.ask(question, on_event=display.show_event)
    write_json(recipe.run_dir / "answer.json", result.to_dict())
    if result.error:
        raise TcragError(result.error)
    if server:
        after = server.speculation_counters()
        print(
            f"vLLM's accepted-token counter: {before['accepted_tokens']} before the question, "
            f"{after['accepted_tokens']} after, of {after['draft_tokens']} drafted"
        )
    print(printable(f"\nQuestion: {question}"))
    display.print_answer(result)


def _question_from(data: Sequence[str], recipe: Recipe, indexed: int) -> str:
    """A question that opens one of the indexed documents, or else one about a title."""
    documents = Reader(recipe.data.columns).documents(find_files(data))
    openings = [document.full_text[:1000] for document in islice(documents, indexed)]
    middle = openings[len(openings) // 2]  # The first document is often a README.
    for opening in openings:
        question = question_about(opening)
        if opening.startswith(question):
            return question
    return question_about(middle)
