import json

import pytest
from pydantic import ValidationError

from tcrag import Agent, AgentSettings
from tests.support.judges import Everything, JudgingEngine

DONE = ("Conclusion", "Colchicine.")


def ask(parameters, knows_the_key=True, **settings):
    engine = JudgingEngine(DONE, knows_the_key=knows_the_key)
    engine.parameters = parameters
    engine.fingerprint = settings.pop("fingerprint", engine.fingerprint)
    settings = AgentSettings(**{"monitor": "none"} | settings)
    return Agent(engine, [Everything("Colchicine.")], settings).ask("What treats gout?")


@pytest.mark.parametrize(
    ("parameters", "knows_the_key", "profile"),
    [
        (32e9, False, "strong"),
        (36e7, True, "small"),
        (None, True, "strong"),
        (None, False, "small"),
    ],
)
def test_the_profile_follows_the_served_model_and_only_a_small_one_must_search(
    parameters, knows_the_key, profile
):
    result = ask(parameters, knows_the_key)
    assert (result.profile, result.usage.retrievals) == (profile, int(profile == "small"))


def test_a_setting_wins_over_the_model():
    assert ask(32e9, profile="small").profile == "small"
    assert ask(32e9, search_first=True).usage.retrievals == 1


def test_a_version_1_threshold_brings_the_small_profile_and_certifies_no_other(tmp_path):
    stored = {"version": 1, "model": "old", "model_name": "old", "monitor": "uct", "sigma": 9}
    stored |= {"weights": {}, "observed_sigma": 20, "forms": ["sentence"], "settings": {}}
    stored |= {"risk": 0.1, "confidence": 0.9, "questions": 100, "coverage": 0.5}
    (tmp_path / "threshold.json").write_text(json.dumps(stored))
    options = {"threshold": str(tmp_path / "threshold.json"), "monitor": None, "fingerprint": "old"}
    result = ask(32e9, **options)
    assert (result.profile, result.calibrated) == ("small", True)
    assert not ask(32e9, profile="strong", **options).calibrated


def test_verified_is_the_default_and_a_bare_sigma_still_means_grounded():
    assert AgentSettings().monitor_name == "verified"
    assert AgentSettings(sigma=0.7).monitor_name == "grounded"
    with pytest.raises(ValidationError, match="unsupported claims"):
        AgentSettings(monitor="verified", sigma=0.7)
