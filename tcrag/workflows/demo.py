"""The demo: every stage in turn, through the same code as the full-size run."""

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
from pretrain.stage import pretrain
from pretrain.trainer.launching.launch import require_trainable
from tcrag import display
from tcrag.workflows.deployments import trained
from tcrag.workflows.distillation import run_distillation
from tcrag.workflows.rehearsal import question_about
from tcrag_core.errors import TcragError, require_extra
from tcrag_core.output.progress import duration, printable, say
from tcrag_core.storage.atomic import write_json
from tcrag_core.system.hardware import free_port

SAMPLE_NOTES = Path(__file__).parents[1] / "sample_notes"
_SAMPLE_QUESTION = "What is the first treatment for anaphylaxis?"
_STAGES = ("data", "pretrain", "distill", "index", "serve", "ask")


def run_demo(recipe: Recipe, data: Sequence[str], question: str | None) -> None:
    require_extra("demo", "The demo", "deepspeed", "datasets", "sentence_transformers")
    require_trainable(recipe, recipe.pretrain, f"The demo of {recipe.model}")
    require_trainable(recipe, recipe.draft, f"The demo of {recipe.draft.model}")
    served = find_vllm(recipe.serve) is not None
    _say_caps(recipe)
    if not data:
        say("Using the sample notes. They are model-written, and no medical advice.")
        data = [str(shutil.copytree(SAMPLE_NOTES, recipe.run_dir / "notes", dirs_exist_ok=True))]
        question = question or _SAMPLE_QUESTION
    with _stage("data"):
        corpus = prepare(data, recipe.corpus_dir, recipe).results
        print(f"Corpus: {corpus['documents_out']:,} documents, {corpus['tokens']:,} tokens")
    with _stage("pretrain"):
        if manifest := pretrain(recipe):
            display.print_pretraining(manifest.results)
    with _stage("distill"):
        display.print_distillation(run_distillation(recipe).results)
    with _stage("index"):
        from knowledge.base import open_tools  # LanceDB takes seconds to import
        from knowledge.documents.indexing import index_documents
        from knowledge.store.catalog import writing

        with writing(recipe.run_dir / "kb", recipe.knowledge) as catalog:
            cap = recipe.demo.max_chunks
            index = index_documents(catalog, data, recipe.data.columns, "unnamed", cap)
        if not index["files_changed"]:
            say(f"skipped: {catalog.folder} is up to date")
        print(f"Index: {index['chunks']:,} chunks of {index['documents']:,} documents", flush=True)
    with ExitStack() as running:
        with _stage("serve"):
            engine = _start(recipe, served, running)
        with _stage("ask"):
            # A small model strays when it samples, so ask greedily unless the recipe says not to.
            stated = recipe.agent.model_dump(exclude_unset=True)
            settings = AgentSettings.model_validate({"temperature": 0} | stated)
            agent = Agent(engine, open_tools(catalog.folder, recipe.knowledge), settings)
            _ask(agent, question or _question_from(data, recipe, index["documents"]), recipe)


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


def _start(recipe: Recipe, served: bool, running: ExitStack) -> Engine:
    deployment = trained(recipe)
    if not served:
        print("Engine: in process, because vLLM is not installed.", flush=True)
        lookahead = recipe.serve.speculative_tokens
        return open_engine(
            model=deployment.model, draft=deployment.draft, speculative_tokens=lookahead
        )
    if recipe.serve.port == ServeSettings().port:  # the demo's server is its own affair
        deployment = replace(
            deployment, settings=recipe.serve.model_copy(update={"port": free_port()})
        )
    running.enter_context(serve(deployment, recipe.run_dir / "serve.log"))
    print(f"Engine: vLLM at {deployment.url}", flush=True)
    return open_engine(url=deployment.url)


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
    documents = islice(Reader(recipe.data.columns).documents(find_files(data)), indexed)
    texts = [document.full_text[:1000] for document in documents]
    asked = (text for text in texts if text.startswith(question_about(text)))
    return question_about(next(asked, texts[len(texts) // 2]))  # the first is often a README
