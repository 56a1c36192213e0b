"""Varied prompts, put together from the parts in `prompts/`."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import yaml
from jinja2 import StrictUndefined, Template

from agent.result import Form
from tcrag_core.text.language import Language, is_chinese

_PASSAGE_SHARE = 0.4
_OTHER_LANGUAGE_SHARE = 0.25  # The other prompts follow the languages of the corpus.
_SYSTEM_SHARE = 0.25
_CONSTRAINT_SHARE = 0.6
_FOLLOW_UP_SHARE = 0.15
_SUBJECTS = ("general", "general", "medical", "medical", "reasoning")
_LABEL = re.compile(r"^(?:\d[.)、]\s|(?:question|subject|q|问题|提问|问)\s*[:：])", re.IGNORECASE)
_AROUND = ' "“”*'


@dataclass(frozen=True)
class Prompt:
    system: str  # Most have none.
    requests: tuple[str, ...]  # A second one follows the reply to the first.


def draw_prompt(dice: Random, passage: str, *, is_brief: bool) -> Prompt:
    """`is_brief` is for a short sequence. It leaves out the passage, and asks for few words."""
    # 1. Choose a task, over the passage or on a topic.
    language = _language_of(passage)
    if passage and not is_brief and dice.random() < _PASSAGE_SHARE:
        parts = parts_in(language)
        request = _filled(dice.choice(parts["passage"]), passage=passage)
    else:
        if dice.random() < _OTHER_LANGUAGE_SHARE:
            language = "en" if language == "zh" else "zh"
        parts = parts_in(language)
        request = _on_a_topic(dice, parts[dice.choice(_SUBJECTS)])
        if is_brief:
            request += "\n" + dice.choice(parts["brief"])
        elif dice.random() < _CONSTRAINT_SHARE:
            request += "\n" + dice.choice(parts["brief"] + parts["constraints"])

    # 2. Give some a system message, and some a second turn.
    system = dice.choice(parts["system"]) if dice.random() < _SYSTEM_SHARE else ""
    if not is_brief and dice.random() < _FOLLOW_UP_SHARE:
        return Prompt(system, (request, dice.choice(parts["follow_ups"])))
    return Prompt(system, (request,))


def question_prompt(passage: str, form: Form) -> str:
    """It asks for a question that the passage answers, and that suits an answer of this form."""
    return _filled(parts_in(_language_of(passage))["question"][form], passage=passage)


def question_in(reply: str) -> str:
    """The question that opens the reply, without its label or quotes. It is empty if none does."""
    line = reply.strip().partition("\n")[0].strip(_AROUND)
    question = _LABEL.sub("", line).strip(_AROUND)
    return question if question.endswith(("?", "？")) else ""


@cache
def parts_in(language: Language) -> dict[str, Any]:
    path = Path(__file__).parent / "prompts" / f"{language}.yaml"
    parts: dict[str, Any] = yaml.safe_load(path.read_text(encoding="utf-8"))
    return parts


def _on_a_topic(dice: Random, subject: dict[str, list[str]]) -> str:
    topic, other = dice.sample(subject["topics"], 2)
    return _filled(
        dice.choice(subject["tasks"]),
        topic=topic,
        other=other,
        few=dice.randint(2, 6),
        small=dice.randint(7, 40),
        large=dice.randint(41, 900),
    )


def _language_of(passage: str) -> Language:
    return "zh" if is_chinese(passage) else "en"


def _filled(source: str, **values: object) -> str:
    return _compiled(source).render(values).strip()


@cache
def _compiled(source: str) -> Template:
    template: Template = Template(source, undefined=StrictUndefined)
    return template
