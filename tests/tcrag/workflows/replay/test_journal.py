"""The base model writes what the share needs, and no more than it is worth."""

import asyncio

import pytest

from tcrag.workflows.replay.chats import Outcome
from tcrag.workflows.replay.journal import Goal, Journal
from tcrag_core.chat.training import TrainingMessage
from tcrag_core.errors import TcragError

CHAT = [TrainingMessage("user", "Why?"), TrainingMessage("assistant", "因为。", is_trained=True)]


def filled(path, goal, kept_of=1, fails_at=None):
    """Each attempt takes 100 tokens, and one in `kept_of` is kept. It returns the attempts made."""
    made = []

    async def attempt(number):
        if number == fails_at:
            raise TcragError("the server has gone")
        made.append(number)
        if kept_of and number % kept_of == 0:
            return Outcome([CHAT], tokens=100)
        return Outcome(tokens=100, fault="cut off")

    asyncio.run(Journal(path).fill(goal, attempt, at_once=8, label="chats"))
    return made


@pytest.mark.parametrize(
    ("tokens", "most", "kept_of", "attempts"),
    [
        (1000, 999, 1, 10),  # as many as the tokens need
        (1000, 4, 1, 4),  # no more than max_chats
        (10_000, 9999, 50, 400),  # four times the wanted tokens, when few pass
        (1_000_000, 9999, 0, 64),  # a trial, when none passes
        (10, 999, 0, 6),  # a few tries, however little is wanted
    ],
)
def test_the_work_is_bounded(tmp_path, tokens, most, kept_of, attempts):
    goal = Goal(tokens, most_attempts=most, usual_tokens=300)
    assert len(filled(tmp_path / "journal", goal, kept_of)) == attempts
    assert filled(tmp_path / "journal", goal, kept_of) == []


def test_it_goes_on_after_a_failure_and_a_torn_line(tmp_path):
    path = tmp_path / "journal"
    goal = Goal(1000, most_attempts=99, usual_tokens=100)
    with pytest.raises(TcragError):
        filled(path, goal, fails_at=5)
    before = Journal(path).tally.tried
    with path.open("a") as file:
        file.write('{"number": 5, "cha')
    assert len(filled(path, goal)) == 10 - before < 10
    assert [outcome.chats for outcome in Journal(path).outcomes()] == [[CHAT]] * 10


def test_a_damaged_journal_is_named(tmp_path):
    (tmp_path / "journal").write_text("{}\n")
    with pytest.raises(TcragError, match="journal is damaged"):
        Journal(tmp_path / "journal")
