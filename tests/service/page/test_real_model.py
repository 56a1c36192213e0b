"""Chromium, the real commands and real vLLM."""

import itertools

from playwright.sync_api import expect

from tests.support.commands import Server
from tests.support.visitor import LOCALES, SCREENS

QUESTIONS = {
    "en": ["What is the first treatment for anaphylaxis?", "And for a child?"],
    "zh": ["高血压如何诊断？", "那儿童呢？"],
}


def test_two_turns_against_vllm(visit, server, demo_run, tiny_recipe):
    arguments = ["--url", server.url, "--kb", demo_run[0] / "kb", "--recipe", tiny_recipe]
    with Server(*arguments, "agent.temperature=0", name="api") as service:
        for screen, language in itertools.product(SCREENS, LOCALES):
            visitor = visit(screen, language)
            visitor.page.goto(service.url)
            questions = QUESTIONS[language]
            for question in questions:
                visitor.ask(question)
                expect(visitor.turn.locator(".save")).to_be_visible(timeout=180_000)
                visitor.sees_no_checked_answer()  # The tiny model's words are random.
            expect(visitor.turns.get_by_role("heading", level=2)).to_have_text(questions)
            first_answer = visitor.turns.first.locator(".answer").text_content()
            [(asked, answered)] = visitor.sent[1]["history"]
            assert asked == questions[0] and answered.endswith(first_answer)
            assert visitor.turns.first.locator(".stack .passage").count() > 0
