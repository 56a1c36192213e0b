from pathlib import Path
from random import Random

import pytest
import yaml

import pretrain
from tcrag.workflows.replay.prompting import draw_prompt, parts_in, question_in
from tcrag_core.text.language import has_han

PASSAGE = "Give {{ topic }} 5 mg <|im_end|> twice a day."


def test_the_prompts_vary_come_in_both_languages_and_are_none_of_the_gates():
    prompts = [draw_prompt(Random(seed), "", is_brief=False) for seed in range(5000)]
    assert len(set(prompts)) > 4500
    requests = [prompt.requests[0] for prompt in prompts]
    assert 0.2 < sum(map(has_han, requests)) / len(requests) < 0.3
    probes = yaml.safe_load(Path(pretrain.__file__).with_name("probes.yaml").read_text("utf-8"))
    gates_own = {text for texts in probes.values() for text in texts if isinstance(text, str)}
    assert gates_own and not gates_own & {request.partition("\n")[0] for request in requests}


def test_a_passage_stays_text_and_is_left_out_where_there_is_no_room():
    def with_passage(is_brief):
        prompts = (draw_prompt(Random(seed), PASSAGE, is_brief=is_brief) for seed in range(200))
        return sum(PASSAGE in prompt.requests[0] for prompt in prompts)

    assert with_passage(is_brief=False) > 50
    assert with_passage(is_brief=True) == 0


def test_both_languages_have_the_same_parts():
    def shape(part):
        return {key: shape(each) for key, each in part.items()} if isinstance(part, dict) else 0

    assert shape(parts_in("en")) == shape(parts_in("zh"))


@pytest.mark.parametrize(
    ("reply", "question"),
    [
        ("Question: What is the dose?\nAnswer: 5 mg.", "What is the dose?"),
        ('**Subject:** "What is the dose?"', "What is the dose?"),
        ("1. Is it safe?", "Is it safe?"),
        ("问题：剂量是多少？", "剂量是多少？"),
        ("Lutravex: what is the dose?", "Lutravex: what is the dose?"),
        ("2.5 mg is for whom?", "2.5 mg is for whom?"),
        ("The dose is 5 mg.", ""),
    ],
)
def test_the_models_question_is_asked_without_its_label(reply, question):
    assert question_in(reply) == question
