"""The exam that a model has to pass before it is trusted to judge, and the memory of its result."""

import asyncio
import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import yaml
from platformdirs import user_cache_path

from agent.checking.judges.judge import Case, Cost
from agent.checking.judges.served import PROMPTS, ServedJudge
from agent.checking.texts import Sentence, sentences_of
from agent.result import RISK_LIMIT, Citation
from inference.engine import Engine
from inference.vllm.quantisation import parts_of
from tcrag_core.errors import TcragError
from tcrag_core.storage.atomic import write_json
from tcrag_core.storage.manifest import digest
from tcrag_core.system.tasks import together

_PAPER = Path(__file__).parent / "exam.yaml"
_MOST_WRONG_PASSED = 1
_MOST_RIGHT_FAILED = 2
_NAMES_WEIGHTS = re.compile("[0-9a-f]{16}")  # Any other fingerprint is only a model's name.


@dataclass(frozen=True)
class Marks:
    pairs: int = 0  # The model has judged so many pairs of a right and a wrong claim.
    wrong_passed: int = 0
    right_failed: int = 0

    @property
    def passed(self) -> bool:
        return self.wrong_passed <= _MOST_WRONG_PASSED and self.right_failed <= _MOST_RIGHT_FAILED

    def __str__(self) -> str:
        right_passed = self.pairs - self.right_failed
        return (
            f"it accepted {right_passed} of {self.pairs} right claims "
            f"and {self.wrong_passed} of {self.pairs} wrong ones"
        )


_known: dict[str, Marks] = {}  # These two go by fingerprint.
_sitting: dict[str, asyncio.Task[Marks]] = {}


async def marks_of(engine: Engine) -> Marks:
    """The model sits the exam once. Questions that arrive meanwhile wait for that one sitting."""
    fingerprint = engine.fingerprint
    if fingerprint not in _known:
        task = _sitting.get(fingerprint)
        if task is None or task.done() or task.get_loop() is not asyncio.get_running_loop():
            task = asyncio.create_task(_stored_or_new(engine))
            _sitting[fingerprint] = task
        _known[fingerprint] = await asyncio.shield(task)
        _sitting.pop(fingerprint, None)
    return _known[fingerprint]


async def sit(engine: Engine, *, to_the_end: bool = False) -> Marks:
    """It ends early once the model has failed, which saves a small model most of the work."""
    judge = ServedJudge(engine)
    marks = Marks()
    for part in exam_parts():
        accepted = await together(*(_accepts(judge, case) for pair in part for case in pair))
        marks = Marks(
            pairs=marks.pairs + len(part),
            wrong_passed=marks.wrong_passed + accepted[1::2].count(True),
            right_failed=marks.right_failed + accepted[0::2].count(False),
        )
        if not marks.passed and not to_the_end:
            break
    return marks


@cache
def exam_parts() -> list[list[tuple[Case, Case]]]:
    """For each set of passages, the pairs of a right and a wrong claim about them."""
    parts = []
    for part in yaml.safe_load(_PAPER.read_text(encoding="utf-8")):
        sources = []
        for number, text in enumerate(part["passages"], 1):
            sources += sentences_of(text, Citation(number, id="", text=text, source=""))
        pairs = []
        for item in part["items"]:
            question = sentences_of(item["question"])
            right = Case(question, [Sentence(item["right"])], (), sources)
            wrong = Case(question, [Sentence(item["wrong"])], (), sources)
            pairs.append((right, wrong))
        parts.append(pairs)
    return parts


async def _accepts(judge: ServedJudge, case: Case) -> bool:
    rulings = await judge.rule(case, Cost())
    [ruling] = rulings.on_claims
    return ruling.support * rulings.pertinence > RISK_LIMIT and not ruling.opponents


async def _stored_or_new(engine: Engine) -> Marks:
    weights, quantisation = parts_of(engine.fingerprint)
    if not _NAMES_WEIGHTS.fullmatch(weights):
        return await sit(engine)
    # A new exam or a new prompt needs a new sitting.
    texts = [path.read_text(encoding="utf-8") for path in (_PAPER, *sorted(PROMPTS.glob("*.yaml")))]
    if quantisation:  # It moves the verdicts' probabilities, so these marks are kept apart.
        texts.append(quantisation)
    path = user_cache_path("tcrag") / "exams" / f"{weights}-{digest(texts)}.json"
    with suppress(OSError, ValueError, TypeError):
        return Marks(**json.loads(path.read_bytes()))
    marks = await sit(engine)
    with suppress(OSError, TcragError):  # With no cache to write to, each process sits it once.
        write_json(path, asdict(marks))
    return marks
