"""Run the agent with the target, to have traces of what will be served.

The traces are a file each. Those of an earlier run with the same inputs are kept.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from agent import Agent
from configs import Recipe
from data_prep.corpus.stage import CORPUS
from inference.concurrency import choose_concurrency
from inference.engine import Engine
from inference.hosting import Host
from knowledge.filters import LIVE
from knowledge.store.catalog import KNOWLEDGE_BASE
from knowledge.tool import Tool
from tcrag.workflows.distillation.answering import Task, answer_all, task_of
from tcrag.workflows.distillation.corpus_questions import QuestionWriter, sample_documents
from tcrag.workflows.distillation.question import Question
from tcrag.workflows.rehearsal import (
    agent_inputs,
    forget_agent_models,
    index_texts,
    loaded_tools,
    patient_settings,
    question_about,
)
from tcrag_core.output.progress import say, warn, warn_of_small_run
from tcrag_core.storage.manifest import MANIFEST, digest
from tcrag_core.text.given import user_path

_NAME_A_KB = "Name the knowledge base that you will serve: make distill KB=DIR."


def rehearse_questions(questions: Sequence[Question], recipe: Recipe, target: Host) -> list[Path]:
    """The traces of the user's own questions."""
    # 1. Decide what the agent searches. With more questions on the same, no trace is made again.
    texts: list[str] = []
    if recipe.draft.kb:
        searched = _kb_contents(recipe)
    else:
        texts = _texts_to_search(questions, recipe)
        searched = digest(texts)
        questions = _without_filters(questions)
    inputs = ["questions", target.fingerprint, searched, agent_inputs(recipe)]
    folder = recipe.run_dir / "rehearsal" / digest(inputs)

    # 2. Have it answer the questions that have no trace yet.
    traces = {folder / "traces" / f"{question.name}.json": question for question in questions}
    tasks = [task_of(path, question) for path, question in traces.items() if not path.exists()]
    if tasks:
        tools = _tools(texts, folder, recipe, questions[0].asking.text)
        engine = target.engine()
        say(f"the agent answers {len(tasks):,} of your {len(traces):,} questions")
        _answer(tasks, engine, tools, recipe)
    return [path for path in traces if path.exists()]


def rehearse_corpus(recipe: Recipe, target: Host) -> list[Path]:
    """The traces of one question on each document of a sample of the corpus."""
    # 1. Find the folder for these inputs. With no knowledge base, the agent searches the sampled
    # documents, and their number says which those are.
    remedy = "Run `make data DATA=PATH`, or give QUESTIONS=FILE or TRACES=PATH."
    corpus = CORPUS.require(recipe.corpus_dir, remedy)
    searched = _kb_contents(recipe) if recipe.draft.kb else recipe.draft.questions
    inputs = [corpus.inputs, target.fingerprint, searched, agent_inputs(recipe)]
    folder = recipe.run_dir / "rehearsal" / digest(inputs)

    # 2. The first release named a trace after a question that it made by rule. Those are kept.
    documents = sample_documents(recipe)
    traces = []
    missing = {}
    for document in documents:
        earlier = folder / "traces" / f"{digest(question_about(document.text))}.json"
        path = earlier if earlier.exists() else folder / "traces" / f"on-{document.id}.json"
        traces.append(path)
        if not path.exists():
            missing[path] = document

    # 3. The target writes a question on each of the other documents, and the agent answers it.
    if missing:
        texts = [document.text for document in documents]
        tools = _tools(texts, folder, recipe, question_about(texts[0]))
        writer = QuestionWriter(target.engine(), recipe)
        say(
            f"the target writes questions on {len(missing):,} documents of the corpus, and the "
            f"agent answers them from {recipe.draft.kb or 'those documents'}"
        )
        tasks = [Task(path, partial(writer.question_on, each)) for path, each in missing.items()]
        _answer(tasks, writer.engine, tools, recipe)
        if writer.unusable:
            warn_of_small_run(
                f"the target wrote no usable question on {writer.unusable:,} of {len(missing):,} "
                "documents, so each of those was asked about by its first line. Real questions "
                "are better: make distill QUESTIONS=FILE."
            )
    return [path for path in dict.fromkeys(traces) if path.exists()]


def _kb_contents(recipe: Recipe) -> object:
    assert recipe.draft.kb
    contents = KNOWLEDGE_BASE.require(user_path(recipe.draft.kb), "Check draft.kb.").results
    say(f"the agent searches the knowledge base {recipe.draft.kb}")
    return contents


def _texts_to_search(questions: Sequence[Question], recipe: Recipe) -> list[str]:
    """The passages that came with the questions, and the corpus for those that came with none."""
    texts = sorted({passage for question in questions for passage in question.passages})
    if texts:
        say(f"the agent searches the {len(texts):,} passages that came with the questions")
    lacking = sum(not question.passages for question in questions)
    if not lacking:
        return texts
    has_corpus = (recipe.corpus_dir / MANIFEST).exists()
    if texts and not has_corpus:
        warn(f"{lacking:,} questions came with no passage, and may find nothing. {_NAME_A_KB}")
        return texts
    CORPUS.require(recipe.corpus_dir, f"The agent has nothing to search. {_NAME_A_KB}")
    documents = sample_documents(recipe)
    warn(
        f"{lacking:,} questions came with no passage, so the agent searches {len(documents):,} "
        f"documents of the corpus, which may have nothing to do with them. {_NAME_A_KB}"
    )
    return [*texts, *(document.text for document in documents)]


def _without_filters(questions: Sequence[Question]) -> list[Question]:
    filtered = sum(question.only != LIVE for question in questions)
    if filtered:
        warn(f"{filtered:,} questions are asked without their filters, which need their metadata")
    return [replace(question, only=LIVE) for question in questions]


def _tools(texts: Sequence[str], folder: Path, recipe: Recipe, question: str) -> list[Tool]:
    """These are opened before the target is, while the embedder has the GPU to itself."""
    kb = user_path(recipe.draft.kb) if recipe.draft.kb else index_texts(texts, folder, recipe)
    return loaded_tools(kb, recipe, question)


def _answer(tasks: Sequence[Task], engine: Engine, tools: Sequence[Tool], recipe: Recipe) -> None:
    concurrency = choose_concurrency(recipe, engine)
    agent = Agent(engine, tools, patient_settings(recipe.agent, concurrency))
    asyncio.run(answer_all(agent, tasks, concurrency))
    forget_agent_models()
