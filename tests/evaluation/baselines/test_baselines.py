import asyncio
import json
import math
import textwrap

import numpy as np
import pytest

from evaluation import baselines, methods
from evaluation.baselines.toolkit import token_words
from evaluation.datasets.questions import Question
from inference.engine import Selection, Token, finish
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from tcrag import AgentSettings, Passage
from tests.support import tiny

QUESTION = "Which drug treats gout?"


class Model:
    """Gives its replies in order. A word marked ? is unlikely; a dict is the next token's odds."""

    fingerprint, context_length = "scripted", 8192

    def __init__(self, *replies, tokenizer=None):
        self.tokenizer, self.replies, self.prompts = (
            tokenizer or tiny.chat_tokenizer(),
            list(replies),
            [],
        )

    def ids(self, text):
        return self.tokenizer.control(text) or self.tokenizer.encode(text)

    async def generate(self, prompt, sampling):
        self.prompts.append(self.tokenizer.decode(prompt))
        reply = self.replies.pop(0)
        if isinstance(reply, dict):
            top = tuple((self.ids(label)[0], math.log(p)) for label, p in reply.items())
            assert all(len(self.ids(label)) == 1 for label in reply)
            return finish(self.tokenizer, [Token(*top[0], top)], sampling, 0)
        tokens = []
        for word in reply.split():
            logprob = math.log(0.1 if word[0] == "?" else 0.99)
            top = tuple((n, logprob) for n in range(10 if word[0] == "?" else 1))
            tokens += (Token(i, logprob, top) for i in self.ids(f" {word.lstrip('?')}"))
        tokens.append(Token(2, 0))
        return finish(self.tokenizer, tokens[: sampling.max_tokens], sampling, 0)

    async def choose(self, prompt, options, sampling):
        wanted = self.replies.pop(0)
        return Selection(
            next(i for i, o in enumerate(options) if wanted in self.tokenizer.decode(o)), 0
        )

    async def attention(self, context, text):
        return np.tri(len(text), len(context) + len(text), len(context), dtype=np.float32)


class Echo:
    description = "look things up."

    def __init__(self, name="documents"):
        self.name, self.searches = name, []

    async def search(self, query, k):
        self.searches.append(query)
        number = len(self.searches)
        return [
            Passage(f"{self.name}{number}{c}", f"{self.name} passage {number}{c}", "") for c in "ab"
        ][:k]


def run(method, *replies, tools=None, model=None, **settings):
    model, tools = model or Model(*replies), tools or [Echo()]
    settings = AgentSettings(**{"max_steps": 4, "max_action_tokens": 64, "passages": 2} | settings)
    asked = Question("1", QUESTION, "", ("colchicine",))
    outcome = asyncio.run(methods.answer(method, model, tools, settings, asked))
    assert not model.replies
    return outcome, model.prompts, tools[0].searches


def test_base_answers_without_a_search():
    outcome, prompts, searches = run("base", "colchicine")
    assert (outcome.answer, searches) == ("colchicine", [])
    assert "[1]" not in prompts[0]
    assert outcome.cost["tokens"] == len(tiny.chat_tokenizer().encode(" colchicine"))


def test_cot_answers_after_its_reasoning():
    outcome, prompts, _ = run("cot", "Gout is inflammation.", "colchicine")
    assert prompts[1].endswith("Thought: Gout is inflammation.\nAnswer:")
    assert (outcome.cost["interactions"], outcome.cost["retrievals"]) == (2, 0)


def test_sr_rag_searches_every_tool_once_and_reads_no_more_passages_than_the_agent():
    tools = [Echo(), Echo("graph")]
    _, prompts, _ = run("sr-rag", "colchicine", tools=tools)
    assert [tool.searches for tool in tools] == [[QUESTION], [QUESTION]]
    assert prompts[0].count(" passage 1") == 2


def test_fl_rag_searches_for_each_window_of_tokens():
    _, prompts, searches = run("fl-rag", "dose " * 40, "done.", "colchicine")
    window = tiny.chat_tokenizer().decode(tiny.chat_tokenizer().encode(" dose" * 40)[:21])
    assert searches == [QUESTION, window.strip()]
    assert "passage 2a" in prompts[1] and "passage 1a" not in prompts[1]


def test_fs_rag_searches_for_each_sentence_and_keeps_what_it_found():
    _, prompts, searches = run("fs-rag", "Gout hurts. Cut off.", "It is urate.", "colchicine")
    assert searches == [QUESTION, "Gout hurts.", "It is urate."]
    assert "passage 1a" in prompts[-1] and "passage 3b" in prompts[-1]
    assert prompts[-1].endswith("Thought: Gout hurts. It is urate.\nAnswer:")


def test_cok_trusts_a_majority_and_otherwise_corrects_its_claims():
    outcome, _, searches = run("cok", "a.", "b.", "c.", "aspirin", "Colchicine", "colchicine")
    assert (outcome.answer, searches) == ("Colchicine", [])
    _, prompts, searches = run("cok", "Aspirin does.", "b.", "c.", "x", "y", "z", "Not so.", "w")
    assert searches == ["Aspirin does."]
    assert prompts[-1].endswith("Thought: Not so.\nAnswer:")


def test_sure_takes_the_candidate_whose_summary_ranks_higher():
    tie = {"1": 0.5}  # neither yes nor no
    replies = ["aspirin", "colchicine", "weak", tie, "strong", tie, {"2": 0.9}, {"1": 0.9}]
    assert run("sure", *replies)[0].answer == "colchicine"


def test_hykge_searches_the_graph_alone_for_the_question_and_its_guess():
    tools = [Echo(), Echo("graph")]
    _, prompts, _ = run("hykge", "Perhaps allopurinol.", "colchicine", tools=tools)
    assert not tools[0].searches and "allopurinol" in tools[1].searches[0]
    assert "graph passage 1a" in prompts[1]


def test_react_keeps_every_observation_and_must_finish_at_the_last_step():
    replies = ["Look.", "Search", "gout drug", "Again.", "Search", "urate", "Hm.", "colchicine"]
    outcome, prompts, searches = run("react", *replies, max_steps=3)
    assert (outcome.answer, searches) == ("colchicine", ["gout drug", "urate"])
    assert "passage 1a" in prompts[-1] and prompts[-1].endswith("Hm.\nAction: Finish:")


def tokenizer_with(names, special):
    spec = json.loads(tiny.tokenizer_json())
    template = spec["added_tokens"][0] | {"special": special}
    spec["added_tokens"] += [
        template | {"id": 1000 + n, "content": name} for n, name in enumerate(names)
    ]
    return ChatTokenizer(TokenizerFiles(json.dumps(spec), tiny.TEMPLATE, "", "<|im_end|>", [2]))


def test_prompted_self_rag_takes_the_answer_that_it_critiques_best():
    yes, no = {"yes": 0.9, "no": 0.1}, {"no": 0.9, "yes": 0.1}
    replies = [yes, "aspirin", no, no, {"5": 1}, "colchicine", yes, yes, {"3": 1}]
    model = Model(*replies, tokenizer=tokenizer_with(["yes", "no"], False))
    assert run("self-rag", model=model)[0].answer == "colchicine"
    assert methods.remark("self-rag", model, []) == "prompted"
    model = Model(no, "colchicine", tokenizer=model.tokenizer)
    assert run("self-rag", model=model)[2] == []


def test_self_rag_reads_reflection_tokens_where_the_model_has_them():
    support = ["[Fully supported]", "[Partially supported]", "[No support / Contradictory]"]
    names = [
        "[Retrieval]",
        "[No Retrieval]",
        "[Relevant]",
        "[Irrelevant]",
        "<paragraph>",
        "</paragraph>",
    ]
    tokenizer = tokenizer_with([*names, *support, *(f"[Utility:{n}]" for n in range(1, 6))], True)
    useful = {"[Utility:5]": 1}
    first = [{"[Relevant]": 1}, "aspirin", {support[2]: 1}, useful]
    second = [{"[Relevant]": 1}, "colchicine", {support[1]: 1}, useful]
    model = Model({"[No Retrieval]": 0.7, "[Retrieval]": 0.3}, *first, *second, tokenizer=tokenizer)
    outcome, prompts, _ = run("self-rag", model=model)
    assert outcome.answer == "colchicine"
    assert prompts[2].endswith("[Retrieval]<paragraph>documents passage 1a</paragraph>[Relevant]")
    assert methods.remark("self-rag", model, []) == "reflection tokens"


def test_flare_searches_for_an_unsure_sentence_with_its_unlikely_words_masked():
    replies = ["Gout hurts. More.", "Then ?aspirin helps.", "Then colchicine helps.", "colchicine"]
    _, prompts, searches = run("flare", *replies)
    assert searches == [QUESTION, "Then helps."]
    assert "documents passage" not in prompts[1] and "passage 2a" in prompts[2]
    assert run("flare", "Gout hurts. More.", "It is sure.", "x")[2] == [QUESTION]


def test_dragin_searches_at_an_uncertain_content_word_and_writes_on_from_before_it():
    _, prompts, searches = run("dragin", "Give ?aspirin now", "colchicine now", "colchicine")
    assert searches == ["drug treats gout Give"]
    assert prompts[1].endswith("Thought: Give") and "passage 1a" in prompts[1]
    assert run("dragin", "Give ?the dose", "x")[2] == []


def test_the_example_of_a_new_baseline_runs_with_its_own_prompt(monkeypatch):
    example = baselines.__doc__.partition("`rewrite_rag.py`:")[2].partition("2. Add")[0]
    module = {}
    exec(textwrap.dedent(example), module)
    monkeypatch.setitem(baselines.BASELINES, "rewrite-rag", module["BASELINE"])
    outcome, prompts, searches = run("rewrite-rag", "gout drug", "colchicine")
    assert f"Write a search query for this: {QUESTION}" in prompts[0]
    assert (outcome.answer, searches) == ("colchicine", ["gout drug"])


def test_a_tool_that_fails_has_found_nothing():
    broken = Echo()
    broken.search = None
    outcome, _, _ = run("sr-rag", "colchicine", tools=[broken])
    assert outcome.answer == "colchicine" and "documents failed" in outcome.log[1]
    assert outcome.failed_searches == 1


@pytest.mark.parametrize("text", [" Give 5 mg, hydroxychloroquine.", "服用秋水仙碱 0.5 mg"])
def test_words_of_tokens_spell_the_text_and_split_no_character(text):
    tokenizer = tiny.chat_tokenizer()
    ids = tokenizer.encode(text)
    words = token_words(tokenizer, ids)
    assert "".join(word for word, _ in words) == text
    assert all(tokenizer.decode(ids[span]) == word for word, span in words)


def test_ma_rag_searches_only_while_its_samples_disagree():
    outcome, _, searches = run("ma-rag", *["colchicine"] * 4)
    assert (outcome.answer, searches) == ("colchicine", [])

    disagreeing = ["aspirin", "aspirin", "colchicine", "aspirin"]
    outcome, prompts, searches = run("ma-rag", *disagreeing, "gout drug", *["colchicine"] * 4)
    assert (outcome.answer, searches) == ("colchicine", ["gout drug"])
    assert "disagree: aspirin; colchicine" in prompts[4] and "passage 1a" in prompts[5]


def test_ma_rag_answers_by_the_majority_when_its_rounds_are_over():
    disagreeing = ["aspirin", "colchicine", "colchicine", "rest"]
    outcome, _, _ = run("ma-rag", *disagreeing, "gout drug", *disagreeing, max_steps=2)
    assert outcome.answer == "colchicine"
