import httpx
import pytest

from tests.support.serving import checking_backend, serving

NOTE = "The dose of colchicine is 0.5 mg."
WRONG = "The dose of colchicine is 5 mg."
VERDICTS = {NOTE: "A 1", WRONG: "A 1"}


def post(url, route, **body):
    return httpx.post(f"{url}/v1/{route}", json=body, trust_env=False)


def test_any_answer_can_be_verified():
    with serving(checking_backend(verdicts=VERDICTS, passage=NOTE)) as url:
        right = post(url, "verify", question="Dose?", answer=NOTE, passages=[NOTE]).json()
        wrong = post(url, "verify", question="Dose?", answer=WRONG, passages=[NOTE]).json()
        malformed = post(url, "verify", question="Dose?", answer=NOTE, passages=NOTE)
    assert (right["supported"], right["judge"]) == (True, "the served model")
    assert not wrong["supported"] and wrong["claims"][0]["against"][0]["sentence"] == NOTE
    assert malformed.status_code == 400 and "passages" in malformed.text


def test_any_text_can_be_scored(url):
    """The model gives each token a chance of 1 in 4."""
    scores = post(url, "score", question="Dose?", text=NOTE).json()
    assert post(url, "score", question="Dose?", text=" ").status_code == 400
    assert scores["cppl"] == pytest.approx(4)
    assert scores["uct"] == pytest.approx(scores["tokens"] * 0.25 * 1.386294)


def test_a_completion_names_the_claim_that_failed_in_its_text_and_its_fields():
    steps = [("Search documents", "colchicine"), ("Conclusion", WRONG)]
    with serving(checking_backend(*steps, verdicts=VERDICTS, passage=NOTE)) as url:
        messages = [{"role": "user", "content": "What is the dose of colchicine?"}]
        reply = post(url, "chat/completions", model="tcrag", messages=messages).json()
    assert (reply["status"], reply["kind"], reply["citations"]) == ("uncertain", "answer", [])
    assert reply["claims"][0]["verdict"] == "contradicted"
    assert f"✗ “{WRONG}”" in reply["choices"][0]["message"]["content"]
