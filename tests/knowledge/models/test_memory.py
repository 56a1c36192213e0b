import asyncio
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from tokenizers.pre_tokenizers import BertPreTokenizer, ByteLevel

from knowledge.models.cross_encoders import LocalCrossEncoder, ServedCrossEncoder
from knowledge.models.embedding import LocalEmbedder
from knowledge.models.entailment import LocalEntailment, Pair
from knowledge.models.extracting import LocalExtractor
from knowledge.models.memory import recalled, remembering
from knowledge.models.reranking import Reranker
from knowledge.models.scale import MS_MARCO
from tcrag import Agent, AgentSettings, open_tools
from tcrag_core.system.threads import in_thread
from tests.support.scripted import ScriptedEngine


class Lengths:
    """In a model's place: a text's logit is the count of its tokens and the query's."""

    def __init__(self, splitter):
        self.tokenizer = SimpleNamespace(encode=self._tokens)
        self._splitter = splitter
        self.calls = []

    def _tokens(self, text):
        return [token for token, _ in self._splitter.pre_tokenize_str(text)]

    def predict(self, pairs, **options):
        self.calls.append([text for _, text in pairs])
        return np.array([len(self._tokens(f"{query} {text}")) for query, text in pairs])


def cross_encoder(splitter=None):
    encoder = LocalCrossEncoder("lengths")
    encoder._model = Lengths(splitter or BertPreTokenizer())
    return encoder, encoder._model.calls


def test_only_new_pairs_are_judged_and_each_logit_keeps_its_place():
    encoder, calls = cross_encoder()
    with remembering():
        assert encoder.logits("q", ["a", "a b"]) == [2, 3]
        assert encoder.logits("q", ["a b c", "a b", "a"]) == [4, 3, 2]
        assert encoder.logits("q", ["a"]) == [2]
        assert encoder.logits("q r", ["a"]) == [3]
    assert calls == [["a", "a b"], ["a b c"], ["a"]]


@pytest.mark.parametrize(("splitter", "times"), [(BertPreTokenizer(), 1), (ByteLevel(), 2)])
def test_line_breaks_make_a_new_text_only_for_a_model_that_reads_them(splitter, times):
    encoder, calls = cross_encoder(splitter)
    with remembering():
        encoder.logits("q", ["Gout\n\nGive colchicine."])
        encoder.logits("q", ["Gout Give colchicine."])
    assert len(calls) == times


def test_a_served_cross_encoder_is_sent_only_new_pairs(monkeypatch):
    sent = []

    def post(route, body):
        sent.append(body["documents"])
        lengths = enumerate(map(len, body["documents"]))
        return {"results": [{"index": at, "relevance_score": length} for at, length in lengths]}

    encoder = ServedCrossEncoder("lengths", "http://reranker.invalid")
    monkeypatch.setattr(encoder._server, "post", post)
    with remembering():
        assert encoder.logits("q", ["a b"]) == [3]
        assert encoder.logits("q", ["a\n\nb", "a b"]) == [4, 3]
    assert sent == [["a b"], ["a\n\nb"]]


def test_the_entailment_model_and_the_reader_answer_each_input_once(monkeypatch):
    numbers = itertools.count()
    monkeypatch.setattr(LocalEntailment, "_judge", lambda *_: [next(numbers)])
    monkeypatch.setattr(LocalExtractor, "_extract", lambda *_: [next(numbers)])
    entailment = LocalEntailment("counting")
    reader = LocalExtractor("counting")
    inputs = [("a", "b"), ("a", "c"), ("c", "b"), ("a", "b")]
    with remembering():
        assert [entailment.chances([Pair(*each)]) for each in inputs] == [[0], [1], [2], [0]]
        assert [reader.extracts(*each) for each in inputs] == [[3], [4], [5], [3]]


def test_two_models_do_not_share_their_replies():
    with remembering():
        assert recalled("one", "key", lambda: 1) == 1
        assert recalled("other", "key", lambda: 2) == 2


def test_a_text_has_one_vector_as_a_query_and_another_as_a_document():
    calls = []

    def encoding_as(value):
        return lambda texts, **options: calls.append(value) or [[value]]

    embedder = LocalEmbedder("two kinds")
    embedder._model = SimpleNamespace(encode_query=encoding_as(1), encode_document=encoding_as(2))
    with remembering():
        vectors = [embedder.embed(["gout"], query=query) for query in (True, False, True, False)]
    assert [vector.item() for vector in vectors] == [1, 2, 1, 2]
    assert calls == [1, 2]


def test_threads_share_the_memory_of_their_own_answer_and_nothing_outlives_it():
    encoder, calls = cross_encoder()

    async def answer(first_is_judged):
        with remembering():
            await in_thread(lambda: encoder.logits("q", ["a"]))
            await first_is_judged.wait()
            await in_thread(lambda: encoder.logits("q", ["a"]))

    async def two_at_once():
        barrier = asyncio.Barrier(2)
        await asyncio.gather(answer(barrier), answer(barrier))

    asyncio.run(two_at_once())
    assert len(calls) == 2
    encoder.logits("q", ["a"])
    encoder.logits("q", ["a"])
    assert len(calls) == 4


def test_a_failure_is_not_remembered():
    with remembering():
        with pytest.raises(ZeroDivisionError):
            recalled("model", "key", lambda: 1 / 0)
        assert recalled("model", "key", lambda: 1) == 1


def test_the_gate_and_a_repeated_search_reuse_what_a_search_has_judged(space, monkeypatch):
    model = Lengths(BertPreTokenizer())
    monkeypatch.setattr(LocalCrossEncoder, "_model", model)
    space.write("gout.md", "# Joints\n\nGout is treated with colchicine.")
    space.index()
    [documents] = open_tools(space.kb)
    documents.current.reranker = Reranker(LocalCrossEncoder("lengths"), scale=MS_MARCO)
    search = ("Search documents", "gout")
    engine = ScriptedEngine(search, search, ("Conclusion", "Colchicine."))
    settings = AgentSettings(profile="strong", monitor="cppl", max_steps=3)
    agent = Agent(engine, [documents.current], settings)
    result = agent.ask("gout")
    assert result.usage.retrievals == 2 and result.citations
    assert model.calls == [["Joints\nGout is treated with colchicine."]]


def test_a_task_that_outlives_its_answer_remembers_nothing_for_later_ones():
    replies = itertools.count()

    async def worker():
        return [recalled("model", "key", lambda: next(replies)) for _ in range(2)]

    async def answer():
        with remembering():
            task = asyncio.create_task(worker())
        return await task

    assert asyncio.run(answer()) == [0, 1]
