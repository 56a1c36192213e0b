import random

import httpx
import pytest

from configs.schema import ServiceSettings
from knowledge.filter_parsing import filter_of
from service.app import create_app
from service.binding import Binding
from service.errors import Forbidden
from tcrag_core.errors import TcragError
from tests.support.serving import echo_backend, serving, wards_backend

WARDS = {
    "icu": {"variable": "ICU_KEY", "filter": {"ward": "icu"}},
    "ed": {"variable": "ED_KEY", "filter": {"ward": "ed"}},
}
SITE = "https://chat.example"
PREFLIGHT = {
    "Access-Control-Request-Method": "POST",
    "Access-Control-Request-Headers": "authorization,content-type,x-stainless-os",
}


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    monkeypatch.setenv("ICU_KEY", "one")
    monkeypatch.setenv("ED_KEY", "two")
    monkeypatch.setenv("BLANK_KEY", " ")


def search(url, secret=None, **headers):
    if secret:
        headers["Authorization"] = f"Bearer {secret}"
    return httpx.post(f"{url}/v1/search", json={"query": "cvp"}, headers=headers)


@pytest.mark.heavy
@pytest.mark.parametrize("plain", [None, "three"])
def test_each_secret_gets_its_own_binding(engine, plain):
    def wards(secret):
        return [passage["metadata"]["ward"] for passage in search(url, secret).json()]

    with serving(wards_backend(engine), key=plain, keys=WARDS) as url:
        assert (wards("one"), wards("two")) == (["icu"], ["ed"])
        for wrong in (None, "icu", "ICU_KEY", "on", "one two", "None"):
            assert search(url, wrong).status_code == 401
        assert search(url, Authorization="Basic one").status_code == 401
        assert httpx.post(f"{url}/mcp", json={}).status_code == 401
        if plain:
            assert wards(plain) == ["ed", "icu"]


@pytest.mark.parametrize(
    ("key", "complaint"),
    [
        ({"variable": "a-secret-by-mistake"}, "service.keys.x.variable names an environment"),
        ({"variable": "BLANK_KEY"}, "not set, or is empty"),
        ({"variable": "ICU_KEY"}, "The keys TCRAG_API_KEY and x have the same secret"),
        ({"tools": ["document"]}, "service.keys.x: There is no tool 'document'"),
        ({"filter": {"wing": "a"}}, "service.keys.x: The filter's key 'wing' is unknown"),
        ({"filter": {"ward": []}}, "service.keys.x.filter: The filter lists no value"),
        ({"filter": {"ward!": "icu"}}, "ends in a sign"),
        ({"filter": {}}, "service.keys.x.filter is empty"),
    ],
)
def test_a_mistake_in_a_key_stops_the_start(engine, key, complaint):
    settings = ServiceSettings(keys={"x": {"variable": "ED_KEY"} | key})
    with pytest.raises(TcragError, match=complaint) as raised:
        create_app(wards_backend(engine), settings, "one")
    assert "by-mistake" not in str(raised.value)


def test_a_key_with_a_filter_cannot_name_a_search_that_takes_none(engine):
    settings = ServiceSettings(keys={"x": WARDS["icu"] | {"tools": ["documents"]}})
    with pytest.raises(TcragError, match="documents takes no filter"):
        create_app(echo_backend(engine), settings)


@pytest.mark.heavy
def test_a_key_finds_nothing_once_the_files_have_lost_its_filters_key(engine):
    backend = wards_backend(engine)
    with serving(backend, keys=WARDS) as url:
        for passage in backend.tools[0].passages:
            del passage.metadata["ward"]
        assert search(url, "one").status_code == 404
        headers = {"Authorization": "Bearer one"}
        asked = httpx.post(f"{url}/v1/ask", json={"question": "Why?"}, headers=headers)
        assert asked.status_code == 400 and not engine.prompts


def test_a_narrowed_filter_matches_just_what_both_filters_match():
    dice = random.Random(0)
    periods = ["2019", "2020", "2020-03", "2020-03-14", "2021-07"]
    days = ["2019-05-05", "2020-03-01", "2020-03-14", "2020-09-09", "2021-07-07", "2024-01-01"]
    choices = {
        "ward": lambda: dice.sample(["icu", "ed", "ICU", "or"], dice.randint(1, 2)),
        "superseded": lambda: dice.choice([True, False, [True, False]]),
        "date": lambda: dice.choice(
            [dice.sample(periods, 2), {dice.choice(["from", "to"]): dice.choice(periods)}]
        ),
    }
    files = [
        {"date": day} | ward | retired
        for day in days
        for ward in ({}, {"ward": "icu"}, {"ward": "ed"})
        for retired in ({}, {"superseded": "true"})
    ]

    def any_filter(fewest):
        keys = dice.sample(sorted(choices), dice.randint(fewest, 3))
        return {key: choices[key]() for key in keys}

    refusals = 0
    for _ in range(600):
        bound, wanted = any_filter(1), any_filter(0)
        if bound.get("superseded") is True:  # Such a key has nothing else to find by default.
            wanted.setdefault("superseded", True)
        of_key, of_caller = filter_of(bound), filter_of(wanted)
        expected = [file for file in files if of_key.matches(file) and of_caller.matches(file)]
        try:
            narrowed = Binding(only=of_key).narrowed(of_caller)
        except Forbidden:
            refusals += 1
            assert not expected, (bound, wanted)
        else:
            assert list(filter(narrowed.matches, files)) == expected, (bound, wanted)
    assert 50 < refusals < 300


@pytest.mark.heavy
def test_a_preflight_needs_no_key_and_passes_only_for_an_allowed_site(engine):
    def preflight(origin):
        return httpx.options(f"{url}/v1/chat/completions", headers=PREFLIGHT | {"Origin": origin})

    with serving(echo_backend(engine), key="secret", allowed_origins=[SITE]) as url:
        allowed = preflight(SITE)
        assert allowed.status_code == 200 and allowed.headers["access-control-allow-origin"] == SITE
        assert "x-stainless-os" in allowed.headers["access-control-allow-headers"]
        other = preflight("https://other.example")
        assert other.status_code == 400 and "access-control-allow-origin" not in other.headers
        for secret, status in [("secret", 200), ("wrong", 401)]:  # The page can read a refusal.
            reply = search(url, secret, Origin=SITE)
            assert reply.status_code == status
            assert reply.headers["access-control-allow-origin"] == SITE
            assert "x-request-id" in reply.headers["access-control-expose-headers"]


@pytest.mark.heavy
def test_without_a_key_an_allowed_site_is_served_under_a_loopback_name(engine):
    with serving(echo_backend(engine), allowed_origins=[SITE]) as url:
        assert search(url, Origin=SITE).status_code == 200
        assert search(url, Origin=f"{SITE}.org").status_code == 403
        assert search(url, Origin=SITE, Host="chat.example").status_code == 403


@pytest.mark.parametrize(
    "origin", ["*", "null", "chat.example", f"{SITE}/", f"{SITE}:443", "https://*.example"]
)
def test_an_origin_that_is_unsafe_or_would_never_match_stops_the_start(engine, origin):
    with pytest.raises(TcragError, match=r"service\.allowed_origins"):
        create_app(echo_backend(engine), ServiceSettings(allowed_origins=[origin]))
