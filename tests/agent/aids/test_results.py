import pytest

from tests.support.judges import Everything, checked_agent
from tests.support.scripted import SHELF, Shelf, scripted_agent

QUESTION = "Which antibiotic for bed 12's cellulitis?"
ADVICE = "Cellulitis is treated with flucloxacillin."
LOOK_UP = ("Search documents", "cellulitis")
CALL = ("Call allergies", '{"bed": 12}')
DONE = ("Conclusion", "Done.", 2)


def allergies(bed: int) -> str:
    """The allergies of a bed's patient."""
    return "Penicillin: anaphylaxis"


@pytest.mark.parametrize(
    "removal", [["Backtrack"], ["Summary"], ["Summary", "Backtrack"], ["Thought", "Backtrack 2"]]
)
@pytest.mark.parametrize(
    ("tool", "step"),
    [
        (allergies, CALL),
        (Shelf("allergies", bed="Penicillin: anaphylaxis"), ("Search allergies", "bed")),
    ],
    ids=["function", "search"],
)
def test_the_model_cannot_remove_an_allergy_and_then_give_the_drug(tool, step, removal):
    removing = [(label, "not about cellulitis") for label in removal]
    steps = [step, *removing, LOOK_UP, ("Conclusion", ADVICE)]
    result = checked_agent(*steps, tools=[Everything(ADVICE), tool]).ask(QUESTION)
    assert result.status == "uncertain"
    assert "allergy" in result.claims[0].reason


def test_what_lies_above_a_result_can_still_be_removed():
    agent = scripted_agent(CALL, ("Search documents", "cvp"), DONE, DONE, tools=[SHELF, allergies])
    agent.ask(QUESTION)
    _, on_the_result, above_it = agent.engine.offered
    assert "Summary:" in on_the_result and "Backtrack:" not in on_the_result
    assert "Backtrack:" in above_it and "Backtrack 2:" not in above_it


@pytest.mark.parametrize(("arguments", "paper"), [("{}", False), ('{"bed": 12}', True)])
def test_a_failed_call_can_be_removed_and_so_can_any_in_the_papers_loop(arguments, paper):
    steps = [("Call allergies", arguments), ("Backtrack", "no"), DONE]
    result = scripted_agent(*steps, tools=[allergies], paper=paper).ask(QUESTION)
    assert result.trace[2].kind == "pop"
