import asyncio
import json
import random
import sys
import threading
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date
from enum import Enum
from functools import partial
from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import BaseModel, Field, field_validator

from agent.tools import BadCall, ToolFailure, as_tool, open_recipe_tools, tool
from configs.schema import ToolSettings
from tcrag_core.errors import TcragError
from tests.support.scripted import SHELF


class Sex(Enum):
    FEMALE = "female"
    MALE = "male"


class Drug(BaseModel):
    name: str
    mg: float = Field(gt=0, description="One dose")

    @field_validator("name")
    @classmethod
    def is_generic(cls, name):
        if name == "Lanoxin":
            raise ValueError("give the generic name")
        return name


@dataclass
class Stay:
    since: date


class Step(BaseModel):
    then: list["Step"] = []


def egfr(age: Annotated[int, Field(ge=18)], sex: Sex, unit: Literal["mg/dL", "µmol/L"] = "mg/dL"):
    """Kidney function,
    by CKD-EPI.

    Args:
        age: In years.

    Returns:
        mL/min
    """


def review(drugs: list[Drug], stay: Stay | None = None, note: str = ""):
    return f"{drugs!r} {stay!r}"


def called(function, text):
    made = as_tool(function)
    return asyncio.run(made.call(made.read_arguments(text)))


def test_the_model_reads_types_choices_defaults_and_the_docstring():
    made = tool(egfr)
    assert made.description == "Kidney function, by CKD-EPI. Returns: mL/min"
    assert made.signature() == (
        'egfr({"age": integer >= 18 (In years.), "sex": "female" | "male", '
        '"unit"?: "mg/dL" | "µmol/L" = "mg/dL"})'
    )
    assert made.schema["required"] == ["age", "sex"]


def test_a_type_that_holds_itself_is_named():
    def plan(first: Step): ...

    assert tool(plan).signature() == 'plan({"first": Step {"then"?: [Step, ...] = []}})'


def test_the_function_gets_python_values():
    text = '{"drugs": [{"name": "digoxin", "mg": 1}], "stay": {"since": "2024-02-29"}}'
    expected = "[Drug(name='digoxin', mg=1.0)] Stay(since=datetime.date(2024, 2, 29))"
    assert called(review, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{\n  "age": 72,\n  "sex": "female"\n}\n```',
        'egfr({"age": 72, "sex": "female"})',
        'I will call it.\n{"age": 72, "sex": "female"}\nThen I will read {the result}.',
        '{"name": "egfr", "arguments": {"age": 72, "sex": "female"}}',
        '{"age": 72.0, "sex": "female"}',
    ],
)
def test_arguments_are_read_as_models_write_them(text):
    assert tool(egfr).read_arguments(text) == {"age": 72, "sex": "female"}


@pytest.mark.parametrize(
    ("function", "text", "message"),
    [
        (egfr, "", '"age" is a required property'),
        (egfr, "a woman of 72", 'one JSON object: {"age": integer'),
        (egfr, '{"age": 72, "sex": "fem', "not valid at"),
        (egfr, '{"age": true, "sex": "male"}', 'age: true is not of type "integer"'),
        (egfr, '{"age": "72", "sex": "male"}', 'age: "72" is not of type "integer"'),
        (egfr, '{"age": 9, "sex": "male"}', "age: 9 is less than the minimum of 18"),
        (egfr, '{"age": 72, "sex": "F"}', 'sex: "F" is not "female" | "male"'),
        (egfr, '{"age": NaN}', "NaN is not a finite number"),
        (egfr, '{"age": 1e999}', "1e999 is not a finite number"),
        (egfr, '{"age": 1' + "0" * 5000 + "}", "is not a finite number"),
        (egfr, '{"age": 72, "age": 27}', 'the key "age" is given twice'),
        (egfr, '{"age": 72, "sex": "male", "units": 1}', "(the keys: age, sex, unit)"),
        (egfr, '{"age": 72, "sex": "male"}\n{"age": 27, "sex": "male"}', "several JSON objects"),
        (egfr, '[{"age": 72, "sex": "male"}]', "this is a list"),
        (egfr, '{"age": ' + "[" * 5000, "nested over 32 deep"),
        (review, '{"drugs": [], "note": "\\ud800"}', "half of a surrogate pair"),
        (review, '{"drugs": [{"name": "a", "mg": 1, "kg": 2}]}', 'drugs[0]: "kg" is no key'),
        (review, '{"drugs": [{"name": "a", "mg": false}]}', "drugs[0].mg: false is not of type"),
        (review, '{"drugs": [{"name": "Lanoxin", "mg": 1}]}', "give the generic name"),
        (review, '{"drugs": [], "stay": {"since": "2023-02-29"}}', "string as YYYY-MM-DD"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_wrong_call_says_what_to_mend(function, text, message):
    with pytest.raises(BadCall) as refusal:
        tool(function).read_arguments(text)
    assert message in str(refusal.value) and "\n" not in str(refusal.value)


def test_a_damaged_call_is_refused_or_valid_and_any_note_arrives_whole():
    chance = random.Random(0)
    made = tool(review)
    for _ in range(1000):
        note = "".join(chance.choices('{}[]"\\`\n:, é肾', k=8))
        arguments = {"drugs": [{"name": "digoxin", "mg": 0.25}], "note": note}
        text = json.dumps(arguments, indent=chance.choice([None, 2]))
        assert made.read_arguments(f"```json\n{text}\n```\nDone.") == arguments
        place = chance.randrange(len(text))
        try:
            read = made.read_arguments(text[:place] + chance.choice('{}[]"-e,') + text[place + 1 :])
        except BadCall:
            continue
        assert all(drug["mg"] > 0 for drug in read["drugs"])


class Ward:
    def bed(self, number: int, /, *, schema: str = "a"):
        return f"{number}{schema}"

    async def __call__(self, number: int):
        return number + 1


def chart(patient: str, section: str):
    return f"{patient}/{section}"


async def later(value: "float"):
    await asyncio.sleep(0)
    return {"value": np.float32(value), "on": date(2024, 1, 2)}


def test_any_kind_of_callable_serves():
    assert called(Ward().bed, '{"number": 3, "schema": "b"}') == "3b"
    assert called(Ward(), '{"number": 3}') == "4"
    assert called(later, '{"value": 0.5}') == '{"value": 0.5, "on": "2024-01-02"}'
    assert called(partial(later, 2), "()") == '{"value": 2.0, "on": "2024-01-02"}'
    assert as_tool(SHELF) is SHELF


def test_the_model_cannot_override_what_a_partial_has_bound():
    own = partial(chart, patient="bed 12")
    assert tool(own).signature() == 'chart({"section": string})'
    assert called(own, '{"section": "labs"}') == "bed 12/labs"
    with pytest.raises(BadCall, match='"patient" is no key'):
        called(own, '{"section": "labs", "patient": "bed 13"}')


def test_a_decorated_function_is_still_a_function():
    @tool(name="twice", needs_approval=True)
    def double(number: int):
        return 2 * number

    assert (double(2), double.name, double.needs_approval) == (4, "twice", True)
    assert tool(double, name="other").needs_approval


def test_a_blocking_function_runs_in_a_thread_with_the_callers_context():
    user = ContextVar("user")
    user.set("nurse")

    def who():
        return [user.get(), threading.current_thread() is threading.main_thread()]

    assert called(who, "") == '["nurse", false]'


@pytest.mark.parametrize("error", [ValueError("no\nsuch bed"), SystemExit(2), StopIteration()])
def test_any_failure_comes_back_on_one_line(error):
    def fail():
        raise error

    with pytest.raises(ToolFailure, match=rf"^{type(error).__name__}(: no such bed|: 2)?$"):
        called(fail, "{}")


def test_a_long_result_has_a_line_for_each_item_and_an_empty_one_says_so():
    def labs():
        return {"bed": 12, "labs": [{"day": day, "potassium": 4} for day in range(30)]}

    assert called(labs, "").splitlines()[:2] == ["bed: 12", 'labs: {"day": 0, "potassium": 4}']
    assert "returned nothing" in called(egfr, '{"age": 72, "sex": "male"}')


def test_a_long_description_is_cut_with_a_warning(capsys):
    assert tool(egfr, description="word " * 1000).description.endswith("[…]")
    assert "first 1,000 characters of the description of the tool egfr" in capsys.readouterr().err


def untyped(age): ...
def unnamed(*ages: int): ...
def unholdable(lock: threading.Thread): ...
def unknown(age: "Years"): ...  # noqa: F821


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (untyped, "age of the tool untyped has no type"),
        (unnamed, "Name each of its arguments"),
        (unholdable, "a type that JSON cannot hold"),
        (unknown, "name 'Years' is not defined"),
        (Ward.bed, "bed is a method"),
        (lambda: 1, "one word"),
        (Ward, "is not a tool"),
        ([egfr], "Unpack a list"),
    ],
)
def test_what_cannot_be_a_tool_is_refused_with_the_remedy(given, message):
    with pytest.raises(TcragError, match=message):
        as_tool(given)


CALCULATORS = """
from __future__ import annotations
from dataclasses import dataclass

@dataclass
class Body:
    kg: float

seen = []

def weigh(body: Body):
    seen.append(body.kg)

def last():
    return seen[-1]
"""


def test_a_recipe_names_functions_in_files_and_modules(tmp_path, monkeypatch):
    (tmp_path / "calculators.py").write_text(CALCULATORS)
    (tmp_path / "ward_module.py").write_text("def beds():\n    return 12")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    addresses = ["calculators.py:weigh", "calculators.py:last", "ward_module:beds"]
    tools = open_recipe_tools(ToolSettings(functions=addresses, needs_approval="weigh"))
    del sys.modules["ward_module"]
    weigh, last, beds = tools
    called(weigh, '{"body": {"kg": 18}}')
    assert (called(last, ""), called(beds, "")) == ("18.0", "12")
    assert [each.needs_approval for each in tools] == [True, False, False]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"functions": "egfr"}, "Write module:function"),
        ({"functions": "absent.py:egfr"}, "absent.py:egfr cannot be loaded.*No such file"),
        ({"functions": "math:egfr"}, "no attribute 'egfr'"),
        ({"functions": "math:pi"}, "is not a function"),
        ({"needs_approval": "order"}, "tools.needs_approval names 'order'"),
    ],
)
def test_a_wrong_recipe_is_refused(settings, message):
    with pytest.raises(TcragError, match=message):
        open_recipe_tools(ToolSettings(**settings))
