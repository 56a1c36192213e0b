"""`response_format`, through OpenAI's client and through LangChain."""

import json
from contextlib import contextmanager

import openai
import pytest
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import OpenAIRefusalError
from pydantic import BaseModel

from service.backend import Backend
from tcrag import AgentSettings
from tests.support.judges import Everything, JudgingEngine
from tests.support.results import NOTE
from tests.support.serving import serving

QUESTION = "What is the dose of colchicine?"
MESSAGES = [{"role": "user", "content": QUESTION}]
RIGHT = {"dose_mg": 0.5}
WRONG = {"dose_mg": 5}


class Dose(BaseModel):
    dose_mg: float


class Credulous(dict):
    """Verdicts that accept every claim, so the check of the figures alone can fail one."""

    def get(self, claim, default):
        return super().get(claim, "A 1")


@contextmanager
def answering(values, conclusion=NOTE):
    steps = [("Search documents", "colchicine"), ("Conclusion", conclusion)]
    engine = JudgingEngine(*steps, *[("", json.dumps(values))] * 3)
    engine.verdicts = Credulous(engine.verdicts)
    settings = AgentSettings(profile="strong", max_steps=2)
    with serving(Backend(lambda: engine, lambda: [Everything(NOTE)], settings)) as url:
        yield {"base_url": f"{url}/v1", "api_key": "unused", "max_retries": 0}


def parse(connection, **options):
    completions = openai.OpenAI(**connection).chat.completions
    return completions.parse(model="tcrag", messages=MESSAGES, response_format=Dose, **options)


def test_parse_gives_the_values_that_passed_and_the_content_is_json_alone():
    with answering(RIGHT) as connection:
        reply = parse(connection)
    message = reply.choices[0].message
    assert (message.parsed, message.refusal) == (Dose(**RIGHT), None)
    assert json.loads(message.content) == RIGHT
    assert (reply.status, reply.ignored) == ("converged", [])
    assert message.annotations[0].url_citation.title == "[1] all.txt"


def test_values_that_failed_come_only_as_a_refusal_that_says_why():
    with answering(WRONG) as connection:
        reply = parse(connection)
    message = reply.choices[0].message
    assert (message.parsed, message.content, reply.status) == (None, None, "uncertain")
    assert "NOT CHECKED" in message.refusal and "another figure" in message.refusal


def test_an_abstention_is_a_refusal_with_its_words():
    words = "The sources do not give a dose for this age."
    with answering(RIGHT, conclusion=words) as connection:
        message = parse(connection).choices[0].message
    assert message.parsed is None and message.refusal.startswith("⚠ **No answer was found.**")
    assert words in message.refusal and "\n\nnull" not in message.refusal


def test_json_that_meets_the_token_limit_is_never_given_in_part():
    with answering(RIGHT) as connection, pytest.raises(openai.LengthFinishReasonError) as cut:
        parse(connection, max_completion_tokens=2)
    assert cut.value.completion.choices[0].message.content is None


@pytest.mark.parametrize(("values", "parsed"), [(RIGHT, Dose(**RIGHT)), (WRONG, None)])
def test_a_stream_has_the_values_or_the_refusal(values, parsed):
    with answering(values) as connection:
        completions = openai.OpenAI(**connection).chat.completions
        with completions.stream(model="tcrag", messages=MESSAGES, response_format=Dose) as stream:
            message = stream.get_final_completion().choices[0].message
    assert message.parsed == parsed and bool(message.refusal) == (parsed is None)


@pytest.mark.parametrize("schema", [{"type": "dose"}, {"$ref": "other.json"}])
def test_a_bad_schema_is_refused_before_a_stream_begins(chat, schema):
    wanted = {"type": "json_schema", "json_schema": {"name": "dose", "schema": schema}}
    with pytest.raises(openai.BadRequestError, match="schema"):
        chat(("user", QUESTION), response_format=wanted, stream=True)


STRUCTURED = pytest.mark.parametrize(
    ("schema", "method", "expected"),
    [
        (Dose, "json_schema", Dose(**RIGHT)),
        (Dose.model_json_schema(), "json_schema", RIGHT),
        (None, "json_mode", RIGHT),
    ],
    ids=["model", "schema", "any object"],
)


@STRUCTURED
def test_langchain_gets_the_values_that_passed(schema, method, expected):
    with answering(RIGHT) as connection:
        model = ChatOpenAI(model="tcrag", **connection)
        assert model.with_structured_output(schema, method=method).invoke(QUESTION) == expected


@STRUCTURED
def test_langchain_raises_for_values_that_failed(schema, method, expected):
    with answering(WRONG) as connection:
        model = ChatOpenAI(model="tcrag", **connection)
        with pytest.raises(OpenAIRefusalError, match="another figure"):
            model.with_structured_output(schema, method=method).invoke(QUESTION)
