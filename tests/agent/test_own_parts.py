import pytest

from agent import Backtrack, Conclusion, Measure, ModelPolicy, Plan, Search, Stop, Thought
from tcrag import Agent, AgentSettings, TcragError
from tests.support.scripted import QUESTION, SHELF, ScriptedEngine


class Playbook:
    def __init__(self, *moves):
        self.moves = moves

    async def next(self, run, choices):
        return self.moves[min(run.step, len(self.moves)) - 1]


def ask(*moves, monitor=None, **settings):
    engine = ScriptedEngine()
    engine.step = ("", "", 2)  # Whatever is scored has a perplexity of 2.
    settings = AgentSettings(paper=True, **settings)
    agent = Agent(engine, [SHELF], settings, policy=Playbook(*moves), monitor=monitor)
    return agent.ask(QUESTION), engine


def test_a_policy_of_ones_own_searches_and_its_conclusion_is_valued_and_cited():
    moves = Search("documents", "cvp"), Conclusion("Yes [1].")
    result, engine = ask(*moves, monitor=None, sigma=3)
    assert (result.status, result.answer, result.state) == (
        "converged",
        "Yes [1].",
        pytest.approx(2),
    )
    assert [citation.source for citation in result.citations] == ["cvp.txt"]
    context, text = engine.scored[0]
    assert "5 to 12 cmH2O" in context and context.endswith("Conclusion:") and text == " Yes [1]."


def test_the_limits_hold_for_a_policy_that_never_concludes():
    result, _ = ask(Thought("Hmm."), max_steps=3)
    assert (result.status, result.limit, result.usage.steps) == ("no_answer", "steps", 3)


def test_stopping_takes_no_step():
    result, _ = ask(Plan("Give up."), Stop())
    assert (result.limit, result.usage.steps) == ("no_progress", 1)


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (Backtrack(), "chose Backtrack. The legal moves here are: Search documents, Thought"),
        (Search("web", "cvp"), "chose Search web."),
        (Conclusion("long " * 600), "agent.max_action_tokens is 500"),
        ("Conclusion: yes", "returned a str"),
    ],
)
def test_a_move_that_cannot_be_made_is_an_error_that_says_why(move, message):
    result, _ = ask(move)
    assert result.status == "error" and message in result.error


def test_a_policy_can_narrow_the_choices_and_leave_the_rest_to_the_model():
    class NoPlans:
        async def next(self, run, choices):
            return await ModelPolicy().next(run, [c for c in choices if c.action != "Plan"])

    engine = ScriptedEngine(("Conclusion", "Yes.", 2))
    result = Agent(engine, [], AgentSettings(paper=True), policy=NoPlans()).ask(QUESTION)
    assert result.answer == "Yes." and engine.offered == [["Thought:", "Conclusion:"]]


async def hedges(moment):
    moment.figures["hedges"] = moment.body.text.count("perhaps")
    return moment.figures["hedges"]


def test_a_monitor_of_ones_own_decides_when_to_halt():
    moves = Conclusion("Yes, perhaps."), Conclusion("Yes.")
    result, _ = ask(*moves, monitor=Measure("hedges", 1, hedges))
    assert (result.answer, result.monitor, result.sigma) == ("Yes.", "hedges", 1)
    assert [event.figures for event in result.conclusions] == [{"hedges": 1}, {"hedges": 0}]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"monitor": "uct"}, "not both"), ({"threshold": "t.json"}, "calibrated without your own")],
)
def test_a_setting_that_ones_own_monitor_would_override_is_refused(settings, message):
    with pytest.raises(TcragError, match=message):
        Agent(ScriptedEngine(), [], AgentSettings(**settings), monitor=Measure("hedges", 1, hedges))


@pytest.mark.parametrize("value", [None, float("nan"), "0"])
def test_a_monitor_that_returns_no_number_is_an_error(value):
    async def broken(moment):
        return value

    result, _ = ask(Conclusion("Yes."), monitor=Measure("broken", 1, broken))
    assert result.status == "error" and f"broken returned {value!r}" in result.error


def test_a_bare_function_is_told_how_to_become_a_monitor():
    with pytest.raises(TcragError, match="use Measure"):
        Agent(ScriptedEngine(), monitor=hedges)
