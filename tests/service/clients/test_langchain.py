"""LangChain keeps only the text of a reply. Its structured output is in test_json.py."""

import openai
import pytest
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI

from tests.support.serving import serving, wards_backend


def model_at(url, api_key="unused", **options):
    return ChatOpenAI(
        model="tcrag", base_url=f"{url}/v1", api_key=api_key, max_retries=0, **options
    )


def test_a_conversation_shows_its_warning_and_sources_and_sends_neither_back(url, engine):
    model = model_at(url, extra_body={"context": "Weighs 61 kg."})
    messages = [SystemMessage("eGFR 20."), HumanMessage("Normal? #doubt")]
    first = model.invoke(messages)
    assert first.content.startswith("⚠ **NOT CHECKED") and "**Sources**" in first.content
    assert "".join(chunk.content for chunk in model.stream(messages)) == first.content
    model.invoke([*messages, first, HumanMessage("And 10?")])
    prompt = engine.prompts[-1]
    assert "eGFR 20." in prompt and "61 kg" in prompt and "do not rely on it" in prompt
    assert "NOT CHECKED" not in prompt and "**Sources**" not in prompt


def test_the_key_decides_whether_it_gets_an_answer_and_from_which_sources(engine, monkeypatch):
    monkeypatch.setenv("ICU_KEY", "of-the-ward")
    keys = {"icu": {"variable": "ICU_KEY", "filter": {"ward": "icu"}}}
    with serving(wards_backend(engine), key="right", keys=keys) as url:
        with pytest.raises(openai.AuthenticationError):
            model_at(url, "wrong").invoke("Normal?")
        bound = model_at(url, "of-the-ward").invoke("Normal?").content
        assert "dated 2025" in bound and "2012" not in "".join(engine.prompts)
        model_at(url, "right").invoke("Normal?")
        assert "2012" in engine.prompts[-1]
        widening = model_at(url, "of-the-ward", extra_body={"filters": {"ward": "ed"}})
        with pytest.raises(openai.PermissionDeniedError):
            widening.invoke("Normal?")


def test_its_responses_mode_is_told_how_to_switch_that_off(url):
    with pytest.raises(openai.NotFoundError, match="use_responses_api=False"):
        model_at(url, use_responses_api=True).invoke("Normal?")
