"""Round trips for a scripted model that keeps to the protocol and passes the judge's exam.

No model runs, so this shows the agent's own share, and says nothing of tokens or seconds.
To count for an older checkout, copy this folder and tests/support/mock_vllm.py into it.
"""

import json
import re
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from agent.checking.judges.exam import exam_parts
from benchmarks.round_trips.meter import Meter, longest_chain
from configs import load_recipe
from configs.schema import MonitorName
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from tcrag import Agent, AgentSettings, Passage, open_engine, tool
from tcrag_core.models import model_folder
from tests.support.mock_vllm import MockVllm

_DELAY_SECONDS = 0.5  # Requests that are sent together have all arrived before one is answered.
_QUESTION = "What is the normal central venous pressure?"
_FACT = "The normal central venous pressure is 5 to 12 cmH2O."
_SEARCH = "Search documents: central venous pressure"
_CONCLUSION = f"Conclusion: {_FACT}"


@dataclass(frozen=True)
class Script:
    name: str
    steps: Sequence[str]
    question: str = _QUESTION
    options: dict[str, Any] = field(default_factory=dict)
    monitor: MonitorName = "verified"


_SCRIPTS = (
    Script("The first question, with the exam", (_SEARCH, _CONCLUSION)),
    Script("A search and a conclusion", (_SEARCH, _CONCLUSION)),
    Script("Two searches and a thought", (_SEARCH, "Thought: Once more.", _SEARCH, _CONCLUSION)),
    Script("A call and a search", ('Call weight: {"bed": 4}', _SEARCH, _CONCLUSION)),
    Script(
        "A follow-up",
        (_SEARCH, _CONCLUSION),
        question="And the normal pressure?",
        options={"history": [("What is the central venous pressure?", "It shows the preload.")]},
    ),
    Script("A phrase", (_SEARCH, "Conclusion: 5 to 12 cmH2O"), options={"form": "phrase"}),
    Script("A search and a conclusion, with `cppl`", (_SEARCH, _CONCLUSION), monitor="cppl"),
)


class Documents:
    name = "documents"
    description = "look things up."

    async def search(self, query: str, k: int) -> list[Passage]:
        return [Passage("cvp", _FACT, "cvp.md")]


@tool
def weight(bed: int) -> str:
    """The weight of the patient in a bed."""
    return "70 kg"


def _reply(script: Script, prompt: str) -> str:
    time.sleep(_DELAY_SECONDS)
    if "Rewrite the user's last message" in prompt:
        return _QUESTION
    if re.search("You check a medical answer|你负责对照资料", prompt):
        pairs = [pair for part in exam_parts() for pair in part]
        wrong_claims = [wrong.claims[0].text for _, wrong in pairs]
        claim = re.search(r'(?:reply to the question: |这一部分：)(".*")', prompt)
        return "B 1" if claim and json.loads(claim[1]) in wrong_claims else "A 1"
    since_the_question = prompt[prompt.index(f"Question: {script.question}") :]
    return script.steps[since_the_question.count("<|im_start|>assistant")]


def main() -> None:
    print("| Scripted answer | Requests | Round trips |\n| --- | --- | --- |")
    # How many requests a constrained choice takes depends on the tokenizer, so it is a real one.
    files = TokenizerFiles.read(model_folder(load_recipe("laptop").model, weights=False))
    server: Any = MockVllm()  # type: ignore[no-untyped-call]
    with server:
        server.tokenizer = ChatTokenizer(files)
        server.described["tokenizer"] = asdict(files)
        meter = Meter(server.url, salt="scripted")
        with meter.running():
            for number, script in enumerate(_SCRIPTS):
                server.text = partial(_reply, script)
                settings = AgentSettings(
                    profile="strong", monitor=script.monitor, entailment_model=None
                )
                engine = open_engine(url=meter.url_for(str(number)))
                agent = Agent(engine, [Documents(), weight], settings)
                result = agent.ask(script.question, **script.options)
                assert (result.status, result.usage.steps) == ("converged", len(script.steps))
                trips = meter.trips[str(number)]
                print(f"| {script.name} | {len(trips)} | {longest_chain(trips)} |")


if __name__ == "__main__":
    main()
