"""What the gate measures on two ranks under ZeRO-3, against plain transformers."""

import json
import random

import pytest
import torch
from markdown_it import MarkdownIt
from transformers import AutoModelForCausalLM

from configs import load_recipe
from evaluation.datasets.benchmark import read_questions
from evaluation.exam import exam_of
from evaluation.protocol.cases import protocol_cases
from evaluation.protocol.trial import ProtocolTrial
from pretrain.card import model_card
from pretrain.gating import decoding
from pretrain.gating.card_sections import as_text
from pretrain.trainer.launching.relay import Relay
from pretrain.trainer.metrics import write_metrics
from pretrain.trainer.runs import held_out, read_metrics
from tests.pretrain.conftest import EXAM
from tests.support.tiny import chat_tokenizer


@torch.no_grad()
def plain_reply(model, prompt, end_ids, most):
    reply = []
    while len(reply) < most and not end_ids & set(reply):
        reply.append(int(model(torch.tensor([prompt + reply])).logits[0, -1].argmax()))
    return reply


@torch.no_grad()
def plain_score(model, question, option):
    logits = model(torch.tensor([question.prompt + option])).logits[0, len(question.prompt) - 1 :]
    each = logits.log_softmax(-1)[range(len(option)), option]
    return float(each.sum() if question.lists_options else each.mean())


def first_and_last(run, tiny_target):
    first, *_, last = held_out(read_metrics(run.folder))
    for check, folder in ((first, tiny_target), (last, run.folder / "model")):
        yield check, AutoModelForCausalLM.from_pretrained(folder)


def test_the_exam_is_answered_as_by_one_option_at_a_time(lora_run, tiny_target):
    questions = exam_of(read_questions(EXAM), chat_tokenizer(), 99).questions
    for check, model in first_and_last(lora_run, tiny_target):
        expected = {}
        for question in questions:
            scores = [plain_score(model, question, option) for option in question.options]
            expected[question.name] = int(scores.index(max(scores)) == question.right)
        assert check["outcomes"]["exam_accuracy"] == expected
        assert 0 < check["exam_accuracy"] == sum(expected.values()) / 9 < 1


def test_the_replies_are_those_of_one_prompt_at_a_time(lora_run, tiny_target):
    tokenizer = chat_tokenizer()
    for check, model in first_and_last(lora_run, tiny_target):
        chats = [each for each in check["samples"] if each["kind"] == "chat"]
        prompts = [tokenizer.chat([("user", each["prompt"])]) for each in chats]
        before_en, before_zh, after_en, after_zh = ProtocolTrial(
            tokenizer, protocol_cases(2)
        ).prompts()
        prompts += [before_en, after_en, before_zh, after_zh]
        expected = [tokenizer.decode(plain_reply(model, prompt, {0, 2}, 3)) for prompt in prompts]
        assert [each["reply"] for each in check["samples"]] == expected


def test_prompts_that_share_tokens_and_end_apart_decode_as_if_alone(tiny_target, monkeypatch):
    model = AutoModelForCausalLM.from_pretrained(tiny_target)
    dice = random.Random(0)
    prompts = [dice.choices([7, 8], k=dice.randint(1, 9)) for _ in range(24)]
    end_ids = set(range(0, 1100, 5))
    widths = []

    @torch.no_grad()
    def forward(ids, positions, mask, cache, predicting):
        widths.append(mask.shape[1])
        inputs = {"position_ids": torch.tensor([positions]), "attention_mask": mask[None, None]}
        logits = model(torch.tensor([ids]), past_key_values=cache, **inputs).logits
        return logits[0, predicting].argmax(-1).tolist()

    monkeypatch.setattr(decoding, "CACHE_TOKENS", 100)
    batches = decoding.split_to_fit(range(24), prompts, max_tokens=6)
    replies = []
    for batch in batches:
        # As if another rank were still writing, the passes go on after all replies have ended.
        own = [prompts[index] for index in batch]
        replies += decoding.decode(forward, own, end_ids, 6, on_any_rank=lambda _: True)
    assert replies == [plain_reply(model, prompt, end_ids, 6) for prompt in prompts]
    assert len(set(map(len, replies))) > 3
    assert len(batches) > 1 and len(widths) == 6 * len(batches) and max(widths) <= 100
    assert decoding.decode(forward, [], end_ids, 6, on_any_rank=lambda _: True) == []


def test_the_terminal_shows_the_figures_and_warnings_but_no_items(lora_run):
    said = " ".join(lora_run.output.stderr.split())
    assert "asks 9 exam questions, and leaves out 1 with several right options" in said
    assert said.index("without excluding the gate's exam") < said.index("training on")
    assert ", exam " in said and ", protocol " in said and "checked in" in said
    assert "| Exam, in Chinese" in lora_run.output.stdout
    last = held_out(read_metrics(lora_run.folder))[-1]
    assert not any(name in said for name in last["outcomes"]["exam_accuracy"])


def test_the_card_has_the_figures_and_replies_but_nothing_of_the_exam(lora_run):
    card = (lora_run.folder / "model" / "README.md").read_text()
    last = held_out(read_metrics(lora_run.folder))[-1]
    [row] = [line for line in card.splitlines() if line.startswith("| Exam  ")]
    assert f"| {100 * last['exam_accuracy']:.1f} (" in row
    assert "| Protocol: citation" in card and "without excluding the exam" in card
    assert card.count("```text") == 3 * 8
    for line in EXAM.read_text().splitlines():
        assert json.loads(line)["question"] not in card


def test_a_reply_or_a_name_stays_text_in_the_card(lora_run):
    first, *_, last = held_out(read_metrics(lora_run.folder))
    last["samples"][0]["reply"] = "```\n````\n<script>x</script> [a](b)\x1b"
    name = "<img src=x> | [a](b) _c_\n# d"
    first[f"validation_loss/{name}"] = last[f"validation_loss/{name}"] = 1.0
    card = model_card(load_recipe(lora_run.recipe, lora_run.settings), first, last, [])
    page = MarkdownIt("js-default", {"html": True}).render(card)
    assert "&lt;script&gt;" in page and "&lt;img src=x&gt; | [a](b) _c_ # d</td>" in page
    assert "<a " not in page and "\x1b" not in card
    assert as_text("web_qa") == "web_qa"


def test_the_card_says_what_was_not_measured(lora_run):
    recipe = load_recipe(lora_run.recipe, lora_run.settings)
    records = read_metrics(lora_run.folder)
    first, *_, last = held_out(records)
    assert "those of the whole adapter" in model_card(recipe, first, last, [], adapter_share=0.5)

    step = next(record for record in records if record["step"] == 3)
    card = model_card(recipe, first, step, [], with_sources=False)
    assert "did not measure this step" in card and "passed" not in card and "clinic" not in card

    old = {key: first[key] for key in ("validation_loss", "general_loss", "replies_ended")}
    assert "The agent's protocol was not compared" in model_card(recipe, old, last, [])


@pytest.mark.parametrize(("check_seconds", "warnings"), [(3, 0), (4, 1)])
def test_checks_of_over_3_percent_are_warned_of_once(tmp_path, capsys, check_seconds, warnings):
    relay = Relay(tmp_path, lambda *_: [], gpu=True)
    check = {"steps": 9, "validation_loss": 1.0, "check_seconds": check_seconds}
    records = [check | {"step": 0}]
    for step in range(1, 5):
        records.append({"step": step, "steps": 9, "loss": 1.0, "seconds": 50})
        if step % 2 == 0:
            records.append(check | {"step": step})
    write_metrics(tmp_path, records)
    relay.show_new()
    assert capsys.readouterr().err.count("Raise checkpoint_steps") == warnings
