import json

import pytest

from agent.api import requests_of
from agent.result import result_of
from tests.support.scripted import QUESTION, Shelf, scripted_agent

SHELF = Shelf(
    cvp=["The normal CVP is 5 to 12 cmH2O.", "Bread is baked."],
    pulse="Pulse pressure is about 40 mmHg.",
    **{QUESTION: "A CVP is measured in the vena cava."},
)
STEPS = [
    ("Search documents", "pulse"),
    ("Plan", "Look up the range."),
    ("Backtrack", "No need."),
    ("Search documents", "pulse"),
    ("Search documents", "cvp"),
    ("Conclusion", "Perhaps."),
    ("Search documents", "other"),
    ("Thought", "9 lies inside."),
    ("Summary", "Inside."),
    ("Conclusion", "Yes [2].", 2),
]


@pytest.mark.parametrize(
    "options", [{}, {"paper": True}, {"judge": "CVP"}, {"judge": "CVP", "search_first": True}]
)
@pytest.mark.parametrize("form", ["sentence", "yes_no"])
def test_a_stored_trace_gives_the_very_prompts_that_the_model_saw(options, form):
    agent = scripted_agent(*STEPS, tools=[SHELF], **options)
    stored = json.loads(json.dumps(agent.ask(QUESTION, form=form).to_dict()))
    requests = requests_of(result_of(stored), agent.engine.tokenizer, 8192, agent.settings)
    assert len(agent.engine.prompts) > 4
    assert [request.prompt for request in requests] == agent.engine.prompts
