import openai
import pytest


@pytest.fixture
def client(url):
    with openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0) as client:
        yield client


@pytest.fixture
def chat(client):
    """A turn is a whole message, or its role and content."""

    def create(*turns, **options):
        messages = [
            turn if isinstance(turn, dict) else {"role": turn[0], "content": turn[1]}
            for turn in turns
        ]
        return client.chat.completions.create(model="tcrag", messages=messages, **options)

    return create
