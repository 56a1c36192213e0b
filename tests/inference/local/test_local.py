import asyncio
from collections import Counter

import pytest
import torch
from transformers import AutoModelForCausalLM

from draft_model.vocabulary import match_vocabulary
from inference.engine import EngineError, Sampling, Selection, Token, finish, walk_options
from inference.local.decoding import sample
from inference.local.engine import LocalEngine
from tcrag import TcragError
from tests.support.tiny import chat_tokenizer

GREEDY = Sampling(max_tokens=20, temperature=0)
PROMPT = chat_tokenizer().chat([("user", "二甲双胍 and the kidneys?")])


@pytest.fixture
def engine(tiny_target):
    return LocalEngine(tiny_target)


@pytest.fixture(scope="module")
def reference(tiny_target):
    model = AutoModelForCausalLM.from_pretrained(tiny_target)
    return lambda ids: model(torch.tensor([ids])).logits[0].log_softmax(-1).detach()


def ids(generation):
    return [token.id for token in generation.tokens]


def test_generation_reports_raw_log_probabilities_whatever_the_temperature(engine, reference):
    generation = asyncio.run(engine.generate(PROMPT, Sampling(12, 1.7, seed=1, top_k=3)))
    expected = reference(PROMPT + ids(generation))[len(PROMPT) - 1 :]
    assert len(generation.tokens) > 5
    for token, row in zip(generation.tokens, expected, strict=False):
        assert token.logprob == pytest.approx(float(row[token.id]), abs=1e-4)
        assert [id_ for id_, _ in token.top] == row.topk(3).indices.tolist()


def test_a_text_longer_than_one_pass_scores_as_in_transformers(engine, reference):
    text = list(range(10, 710))
    scored = asyncio.run(engine.score(PROMPT, text))
    expected = reference(PROMPT + text)[len(PROMPT) - 1 : -1][range(700), text]
    assert [token.logprob for token in scored] == pytest.approx(expected.tolist(), abs=1e-3)


def test_the_cache_is_kept_between_steps_and_cropped_on_a_pop(engine, tiny_target):
    first = asyncio.run(engine.generate(PROMPT, GREEDY))
    asyncio.run(engine.score([5], [6, 7]))  # must not evict the stack
    pushed = asyncio.run(engine.generate([*PROMPT, *ids(first)[:5], 40, 41], GREEDY))
    popped = asyncio.run(engine.generate([*PROMPT, 50, 51], GREEDY))
    assert [g.cached_tokens for g in (first, pushed, popped)] == [0, len(PROMPT) + 5, len(PROMPT)]
    fresh = asyncio.run(LocalEngine(tiny_target).generate([*PROMPT, 50, 51], GREEDY))
    assert ids(popped) == ids(fresh)


def test_concurrent_requests_share_passes_and_a_prefix_and_keep_their_results(engine, tiny_target):
    async def together():
        return await asyncio.gather(*(engine.generate(prompt, GREEDY) for prompt in prompts))

    prompts = [PROMPT + list(range(100 * n, 100 * n + 5 * n)) for n in range(1, 7)]
    sizes, model = [], engine._target.model
    model.register_forward_pre_hook(
        lambda _, a, k: sizes.append(len(k["requests"])), with_kwargs=True
    )
    batched = asyncio.run(together())
    assert max(sizes) > 1 and [g.cached_tokens for g in batched] == [0] + [len(PROMPT)] * 5
    for prompt, generation in zip(prompts, batched, strict=True):
        assert ids(generation) == ids(
            asyncio.run(LocalEngine(tiny_target).generate(prompt, GREEDY))
        )


def test_a_cancelled_request_does_not_disturb_the_next(engine):
    async def impatient():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(engine.generate(PROMPT, Sampling(1500, 2.0, seed=0)), 0.001)
        return await engine.generate(PROMPT, GREEDY)

    assert ids(asyncio.run(impatient())) == ids(asyncio.run(engine.generate(PROMPT, GREEDY)))


def test_a_draft_does_not_change_greedy_output(engine, tiny_target, tiny_draft, tmp_path):
    match_vocabulary(tiny_draft, tiny_target, tmp_path / "draft")
    plain = asyncio.run(engine.generate(PROMPT, GREEDY))
    for draft in (tmp_path / "draft", tiny_target):  # nearly always wrong, and always right
        assert ids(asyncio.run(LocalEngine(tiny_target, draft).generate(PROMPT, GREEDY))) == ids(
            plain
        )


def test_a_draft_with_other_rows_is_refused(tiny_target, tiny_draft):
    with pytest.raises(TcragError, match=r"1024 embedding rows and .* has 1088"):
        LocalEngine(tiny_target, tiny_draft)


@pytest.mark.heavy
def test_speculative_sampling_follows_the_target_and_not_the_draft():
    class Fixed:
        def __init__(self, *probabilities):
            self.row = torch.tensor(probabilities).log()

        async def logits(self, tokens, last=1):
            return self.row.expand(last, -1)

    generator = torch.Generator().manual_seed(0)
    settings = {"count": 4000, "lookahead": 3, "temperature": 0.5, "generator": generator}

    async def count():
        tokens = sample(Fixed(0.6, 0.3, 0.1), Fixed(0.2, 0.3, 0.5), [0], **settings)
        return Counter([token async for token, _ in tokens])

    drawn = asyncio.run(count())
    squared = [36 / 46, 9 / 46, 1 / 46]  # temperature 0.5 squares the probabilities
    assert drawn.total() == 4000
    assert [drawn[token] / 4000 for token in range(3)] == pytest.approx(squared, abs=0.02)


def test_choose_takes_the_likeliest_option_where_they_part(engine, reference):
    options = [[30, 40], [30, 41], [30, 42]]
    best = int(reference([*PROMPT, 30])[-1, 40:43].argmax())
    assert asyncio.run(engine.choose(PROMPT, options, GREEDY)).index == best


def test_options_are_asked_about_only_where_they_part():
    asked = []

    async def last(start, allowed):
        asked.append((start, allowed))
        return allowed[-1], 10

    assert asyncio.run(walk_options([[1], [2, 5, 6], [2, 5, 7, 8]], last)) == Selection(2, 20)
    assert asked == [([], [1, 2]), ([2, 5], [6, 7])]


def test_an_over_long_prompt_is_refused(engine):
    with pytest.raises(EngineError, match="context of 2048"):
        asyncio.run(engine.generate([5] * 2040, GREEDY))


@pytest.mark.parametrize(
    ("tail", "truncated"),
    [
        ([2, 9], False),
        (chat_tokenizer().encode("\nPlan: x"), False),
        (chat_tokenizer().encode("龘")[:2], True),
    ],
)
def test_end_tokens_stop_strings_and_half_characters_are_cut_from_the_tokens_too(tail, truncated):
    body = chat_tokenizer().encode("血糖 is low")
    tokens = [Token(id_, -1.0) for id_ in body + tail]
    generation = finish(chat_tokenizer(), tokens, Sampling(stop=("\nPlan:",)), 0)
    assert (generation.text, ids(generation)) == ("血糖 is low", body)
    assert generation.truncated == truncated


def test_attention_weights_equal_those_of_transformers_last_layer(tiny_target):
    context, text = list(range(10, 40)), list(range(50, 56))
    engine = LocalEngine(tiny_target)
    asyncio.run(engine.generate(context, Sampling(1)))  # so the context comes from the cache
    reference = AutoModelForCausalLM.from_pretrained(tiny_target, attn_implementation="eager")
    layers = reference(torch.tensor([context + text]), output_attentions=True).attentions
    expected = layers[-1][0].mean(0)[len(context) :].detach().numpy()
    assert asyncio.run(engine.attention(context, text)) == pytest.approx(expected, abs=1e-5)
