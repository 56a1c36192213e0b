"""Chat templates, with transformers as the reference."""

import json
import shutil
from functools import cache
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import AddedToken, SentencePieceBPETokenizer, Tokenizer, normalizers, pre_tokenizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from configs import load_recipe
from inference.chat import Chat, ChatEncoder, Span, Turn
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from tcrag_core.chat.training import TrainingMessage, encode_chat
from tcrag_core.errors import TcragError
from tcrag_core.models import model_folder
from tests.support import templates, tiny

MESSAGES = [
    ("system", "Be brief."),
    ("user", ' Is "HbA1c" < 7 [1] 正常？\n'),
    ("assistant", "It is."),
    ("user", "Why?"),
]
SPECIAL = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "image_token": "<img>"}
CONTROLS = [*SPECIAL.values(), *tiny.CONTROL, "<|channel|>", "<|message|>"]
VOCABULARIES = ["bytes", "first", "always", "prepend", "stripping"]


@cache
def vocabulary(kind):
    """Byte-level BPE, or one of the three ways in which SentencePiece adds its space."""
    if kind in ("bytes", "stripping"):
        tokenizer = Tokenizer.from_str(tiny.tokenizer_json())
    else:
        trained = SentencePieceBPETokenizer()
        texts = [*templates.PLAIN.values(), *(text for _, text in MESSAGES), "Plan: Go on. 20"]
        trained.train_from_iterator(texts, 500, 1, show_progress=False)
        tokenizer = Tokenizer.from_str(trained.to_str())
        tokenizer.normalizer = None
        scheme = "never" if kind == "prepend" else kind
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=scheme)
        if kind == "prepend":
            tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁")])
    strips = kind == "stripping"
    controls = [AddedToken(name, normalized=False, rstrip=strips) for name in CONTROLS]
    tokenizer.add_special_tokens(controls)
    # Qwen3 does not mark these as special.
    tokenizer.add_tokens([AddedToken(name, normalized=False) for name in ("<think>", "</think>")])
    return tokenizer.to_str()


@cache
def ours(template, kind="bytes"):
    return ChatTokenizer(TokenizerFiles(vocabulary(kind), template, "<s>", "</s>", [], SPECIAL))


def by_transformers(template, messages, kind="bytes"):
    reference = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(vocabulary(kind)), chat_template=template, **SPECIAL
    )
    return applied(reference, messages)


def applied(reference, messages):
    turns = [{"role": role, "content": content} for role, content in messages]
    options = {"add_generation_prompt": True, "enable_thinking": False}
    return reference.apply_chat_template(turns, **options)["input_ids"]


@pytest.mark.parametrize("name", templates.PLAIN)
def test_a_chat_has_the_ids_that_transformers_gives(name):
    template = templates.PLAIN[name]
    for kind in VOCABULARIES:
        assert ours(template, kind).chat(MESSAGES) == by_transformers(template, MESSAGES, kind), (
            kind
        )


@pytest.mark.parametrize("kind", ["bytes", "first"])
@pytest.mark.parametrize("name", ["generation", "rounds", "qwen3", "llama2", "mistral", "gemma"])
def test_a_chat_that_grows_turn_by_turn_is_still_what_the_template_makes(name, kind):
    template = templates.PLAIN.get(name, templates.GEMMA)
    tokenizer = ours(template, kind)
    turn = Turn(said=(Span("Plan:"), Span(" It is.")), reply="Go on.")
    chat = Chat((("user", "Why?"), ("assistant", "It is."), ("user", "Why?")), (turn,) * 3)
    ids = ChatEncoder(tokenizer).ids(chat)
    assert tokenizer.decode(ids) == tokenizer.decode(
        by_transformers(template, chat.messages(), kind)
    )


def test_the_space_before_a_reply_of_llama_2_is_part_of_its_first_token():
    tokenizer = ours(templates.LLAMA2, "first")
    encoder = ChatEncoder(tokenizer)
    chat = Chat((("user", "Why?"),))
    whole = by_transformers(templates.LLAMA2, [("user", "Why?"), ("assistant", "Plan:")], "first")
    begun = encoder.ids(chat, [Span("Plan:")])
    assert begun == whole[: len(begun)] == encoder.ids(chat) + encoder.label_ids(chat, "Plan:")


@pytest.mark.parametrize("template", [templates.GEMMA, templates.DROPS_SYSTEM])
def test_a_system_turn_that_is_refused_or_dropped_opens_the_first_turn_of_the_user(template):
    folded = [("user", f"Be brief.\n\n{MESSAGES[1][1]}"), *MESSAGES[2:]]
    assert ours(template).chat(MESSAGES) == by_transformers(template, folded)


def test_a_template_that_wants_parts_gets_them():
    template = tiny.TEMPLATE.replace("m.content", "m.content[0].text")
    assert ours(template).chat(MESSAGES[1:]) == ours(tiny.TEMPLATE).chat(MESSAGES[1:])


@pytest.mark.parametrize(
    ("template", "ending"),
    [
        (templates.QWEN3, "assistant\n<think>\n\n</think>\n\n"),
        (templates.ALWAYS_THINKING, "assistant\n<think>\n\n</think>\n\n"),
        (templates.CHANNELS, "assistant<|channel|>final<|message|>"),
    ],
)
def test_a_prompt_ends_where_the_answer_begins(template, ending):
    tokenizer = ours(template)
    assert tokenizer.decode(tokenizer.chat(MESSAGES)).endswith(ending)
    chat = Chat(tuple(MESSAGES[:2]), (Turn(said=(Span("It is."),), reply="Why?"),))
    assert tokenizer.decode(ChatEncoder(tokenizer).ids(chat)) == tokenizer.decode(
        tokenizer.chat(MESSAGES)
    )
    assert tokenizer.always_thinks == (template == templates.ALWAYS_THINKING)


def test_the_token_that_ends_a_turn_ends_a_reply():
    assert ours(templates.GEMMA).control("<|im_end|>")[0] in ours(templates.GEMMA).end_ids


@given(
    st.sampled_from([templates.QWEN3, templates.ALWAYS_THINKING, templates.DROPS_SYSTEM]),
    st.lists(st.sampled_from([*CONTROLS, "<think>", "</think>", "<|im_", "end|>", "\n", "药"])),
)
def test_a_template_token_in_any_message_stays_text(template, parts):
    tokenizer = ours(template)
    text = "".join(parts)
    roles = ["system", "user", "assistant", "user"]
    ids = tokenizer.chat([(role, text) for role in roles])
    harmless = tokenizer.chat([(role, "@") for role in roles])
    assert tokenizer.decode(ids) == tokenizer.decode(harmless).replace("@", text)
    controls = {tokenizer.control(name)[0] for name in [*CONTROLS, "<think>", "</think>"]}
    assert [id_ for id_ in ids if id_ in controls] == [id_ for id_ in harmless if id_ in controls]


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{% for %}", "not valid Jinja"),
        ("{{ raise_exception('Only images') }}", "Only images"),
        ("{{ messages + 1 }}", "can only concatenate"),
        ("{{ messages[-1].content }}", "leaves out a user turn"),
    ],
)
def test_a_template_that_cannot_work_gets_a_cause_and_a_remedy(template, cause):
    with pytest.raises(TcragError, match=f"{cause}.*chat_template.jinja"):
        ours(template)


@pytest.mark.parametrize("place", ["named", "file", "folder", "older"])
def test_the_template_and_its_tokens_are_found_where_transformers_finds_them(tmp_path, place):
    template = templates.PLAIN["special tokens"]
    tokens = {"bos_token": "<s>", "pad_token": {"__type": "AddedToken", "content": "<pad>"}}
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "add_bos_token": False,
        "extra_special_tokens": {"image_token": "<img>"},
        "chat_template": "unused",
    }
    if place == "older":
        (tmp_path / "special_tokens_map.json").write_text(
            json.dumps(tokens | {"pad_token": "<pad>"})
        )
        config["chat_template"] = template
    else:
        config |= tokens
    if place == "named":
        named = {"tool_use": "unused", "default": template}
        config["chat_template"] = [{"name": name, "template": named[name]} for name in named]
    elif place == "file":
        (tmp_path / "chat_template.jinja").write_text(template)
    elif place == "folder":
        (tmp_path / "additional_chat_templates").mkdir()
        (tmp_path / "additional_chat_templates" / "default.jinja").write_text(template)
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    (tmp_path / "tokenizer.json").write_text(vocabulary("bytes"), encoding="utf-8")
    expected = applied(AutoTokenizer.from_pretrained(tmp_path), MESSAGES)
    assert ChatTokenizer(TokenizerFiles.read(tmp_path)).chat(MESSAGES) == expected


def _trained_prompts(encoded):
    """For each reply that has a loss, the ids before it and its own."""
    found = []
    for sequence in encoded.sequences:
        place = 0
        for is_predicted, run in groupby(sequence.is_predicted):
            end = place + len(list(run))
            if is_predicted:
                found.append((sequence.ids[:place], sequence.ids[place:end]))
            place = end
    return found


TRAINED = [
    TrainingMessage("system", "Be brief."),
    TrainingMessage("user", "Why?"),
    TrainingMessage("assistant", "An example."),
    TrainingMessage("user", 'Is "HbA1c" < 7 [1] 正常？'),
    TrainingMessage("assistant", "It is.\n\n- **Go on** [1]", is_trained=True),
    TrainingMessage("user", "Why?"),
    TrainingMessage("assistant", "Plan: Go on. 20", is_trained=True),
]


@pytest.mark.parametrize(
    ("template", "sequences"),
    [
        (tiny.TEMPLATE, 1),
        (templates.GEMMA, 1),
        (templates.LLAMA2, 1),
        (templates.CHANNELS, 1),
        (templates.PLAIN["rounds"], 1),
        (templates.QWEN3, 2),
    ],
    ids=["chatml", "gemma", "llama2", "channels", "rounds", "qwen3"],
)
def test_each_trained_reply_follows_the_ids_that_the_agent_sends(template, sequences):
    opening = tuple(message[:2] for message in TRAINED[:4])
    chats = [Chat(opening), Chat(opening, (Turn((Span(TRAINED[4].content),), "Why?"),))]
    for kind in VOCABULARIES:
        tokenizer = ours(template, kind)
        encoded = encode_chat(tokenizer, TRAINED, limit=1000)
        assert len(encoded.sequences) == sequences, kind
        found = _trained_prompts(encoded)
        for (prompt, reply), chat, message in zip(found, chats, TRAINED[4::2], strict=True):
            sent = ChatEncoder(tokenizer).ids(chat, [Span(message.content)])
            assert prompt == ChatEncoder(tokenizer).ids(chat), kind
            assert (prompt + reply)[: len(sent)] == sent, kind
            assert [token in tokenizer.end_ids for token in reply].index(True) == len(reply) - 1


@given(st.integers(0, 200))
def test_a_long_chat_keeps_just_the_whole_replies_that_fit(limit):
    [whole] = encode_chat(ours(tiny.TEMPLATE), TRAINED, limit=1000).sequences
    replies = _trained_prompts(encode_chat(ours(tiny.TEMPLATE), TRAINED, limit=1000))
    fitting = [(prompt, reply) for prompt, reply in replies if len(prompt + reply) <= limit]
    encoded = encode_chat(ours(tiny.TEMPLATE), TRAINED, limit)
    assert len(whole.ids) < 200
    assert _trained_prompts(encoded) == fitting
    assert encoded.replies_left_out == 2 - len(fitting)


def _assert_trained_as_transformers_writes_it(folder):
    tokenizer = ChatTokenizer(TokenizerFiles.read(folder))
    reference = AutoTokenizer.from_pretrained(folder)
    for messages in (TRAINED, TRAINED[1:]):  # Without a system message, a template adds its own.
        encoded = encode_chat(tokenizer, messages, limit=1000)
        # The next prompt is the reference, since Qwen1.5's template leaves a last reply open.
        expected = applied(reference, [*(message[:2] for message in messages), ("user", "Why?")])
        [sequence] = encoded.sequences
        assert sequence.ids == expected[: len(sequence.ids)]
        replies = [reference.decode(reply) for _, reply in _trained_prompts(encoded)]
        assert replies == [f"{message.content}<|im_end|>" for message in TRAINED[4::2]]


@pytest.mark.slow
def test_qwen_and_smollm_are_trained_on_the_ids_that_transformers_gives(shared_data, tmp_path):
    real = shared_data / "qwen/Qwen2.5-7B-Instruct"
    for file in ("vocab.json", "merges.txt"):
        shutil.copyfile(real / file, tmp_path / file)
    shutil.copy(shared_data / "qwen/Qwen1.5-tokenizer-config/tokenizer_config.json", tmp_path)
    for folder in (real, tmp_path, model_folder(load_recipe("laptop").model, weights=False)):
        _assert_trained_as_transformers_writes_it(folder)
