"""The judge here accepts anything, unless a test says otherwise. So what fails, code has caught."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from agent.result import result_of
from agent.shaping import require_schema, wanted_fields
from inference.engine import EngineError
from tcrag import Agent, AgentSettings
from tcrag_core.errors import TcragError
from tests.support.judges import Credulous, Everything, JudgingEngine, checked_agent
from tests.support.scripted import FOREVER

QUESTION = "What is the dose of digoxin?"
SOURCE = "The dose of digoxin is 0.15 mg once a day."
ANY_OBJECT = {"type": "object"}


class Dose(BaseModel):
    name: str
    dose_mg: float


class Regimen(BaseModel):
    kind: Literal["regimen"]
    drugs: list[Dose]


class Optional(BaseModel):
    answer: str
    dose_mg: float | None


def ask(*replies, schema=ANY_OBJECT, source=SOURCE, said=None, question=QUESTION, **options):
    """The model searches, concludes, and then writes each of the replies."""
    if not isinstance(schema, dict):
        schema = schema.model_json_schema()
    steps = [("Search documents", "digoxin"), ("Conclusion", said or source)]
    steps += [("", json.dumps(each) if isinstance(each, dict) else each) for each in replies]
    limits = {"max_tokens": options.pop("max_tokens", None)}
    tools = [Everything(source)]
    agent = checked_agent(*steps, tools=tools, entailment=Credulous(), max_steps=2, **options)
    result = agent.ask(question, schema=schema, **limits)
    if result.status != "error":
        assert json.loads(result.answer) == result.data
    return result, agent.engine


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ({"dose_mg": 0.15}, {"dose_mg": 15}),
        ({"doseMcg": 150}, {"doseMcg": 0.15}),
        ({"dose_g": 0.00015}, {"dose_g": 0.15}),
        ({"dose (mg)": "0.15"}, {"dose (mg)": "1.5"}),
        ({"剂量毫克": 0.15}, {"剂量微克": 0.15}),
        ({"dose_per_day_mg": 0.15}, {"dose_per_kg_mg": 0.15}),
        ({"dose": "150 micrograms"}, {"dose": "150 mg"}),
        ({"unit": "mcg", "dose": 150}, {"unit": "mcg", "dose": 0.15}),
        ({"dose": {"value": 0.15, "unit": "mg"}}, {"dose": {"value": 0.15, "unit": "g"}}),
        ({"dose_mg": {"usual": [0.15]}}, {"dose_g": {"usual": [0.15]}}),
        ({"drug": "digoxin", "dose_mg": 0.15}, {"drug": "warfarin", "dose_mg": 0.15}),
        ({"times_per_day": 1}, {"times_per_day": 2}),
        ({"interval_hours": 24}, {"interval_hours": 12}),
        ({"frequency": "once_daily"}, {"frequency": "once_weekly"}),
        ({"dose_mg": 0.15, "maximum_mg": None}, {"dose_mg": 0.15, "maximum_mg": 0}),
        ({"dose_mg": 0.15, "sources": [1]}, {"dose_mg": 0.15, "sources": [7]}),
    ],
    ids=str,
)
def test_a_value_is_checked_with_its_unit(right, wrong):
    passed, _ = ask(right)
    assert (passed.status, passed.data) == ("converged", right)
    assert [citation.text for citation in passed.citations] == [SOURCE]
    failed, _ = ask(wrong)
    assert (failed.status, failed.data) == ("uncertain", wrong)
    assert failed.state >= failed.sigma


def test_a_wrong_figure_is_shown_beside_its_source():
    result, _ = ask({"dose_mg": 15})
    [claim] = result.claims
    assert (claim.text, claim.verdict) == ("dose: 15 mg", "contradicted")
    assert claim.against[0].sentence == SOURCE
    assert result_of(json.loads(json.dumps(result.to_dict()))).data == {"dose_mg": 15}


def test_a_figure_may_be_converted():
    result, _ = ask({"dose_mg": 0.15}, source="The dose of digoxin is 150 micrograms.")
    assert result.status == "converged"


@pytest.mark.parametrize(("dose", "status"), [(150, "converged"), (0.15, "uncertain")])
@pytest.mark.parametrize(
    "description", ["One dose in micrograms", "Dose (mcg)", "剂量，单位：微克"]
)
def test_a_unit_may_stand_in_the_description(description, dose, status):
    class Described(BaseModel):
        dose: float = Field(description=description)

    assert ask({"dose": dose}, schema=Described)[0].status == status


@pytest.mark.parametrize(("doses", "status"), [((0.15, 5), "converged"), ((5, 0.15), "uncertain")])
def test_each_dose_is_held_to_the_drug_of_its_record(doses, status):
    drugs = [{"dose_mg": doses[0], "name": "digoxin"}, {"dose_mg": doses[1], "name": "warfarin"}]
    result, _ = ask(
        {"kind": "regimen", "drugs": drugs},
        schema=Regimen,
        source=f"{SOURCE} The dose of warfarin is 5 mg once a day.",
        question="What are the doses of digoxin and warfarin?",
    )
    assert result.status == status and len(result.claims) == 2


def test_a_name_that_no_source_has_is_a_claim_of_its_own():
    result, _ = ask({"name": "Name", "dose_mg": 0.15})
    assert [claim.text for claim in result.claims] == ["name: Name", "Name, dose: 0.15 mg"]


def test_flags_and_choices_go_to_the_judge():
    source = "Warfarin is not safe in pregnancy. It is given by mouth."
    verdicts = {
        "Warfarin is not safe in pregnancy.": "A 1",
        "not safe in pregnancy": "A 1",
        "safe in pregnancy": "B 1",
        "given: by mouth": "A 2",
    }

    def judged(data):
        steps = [("Search documents", "warfarin"), ("Conclusion", source.partition(" It")[0])]
        engine = JudgingEngine(*steps, ("", json.dumps(data)), verdicts=verdicts)
        agent = Agent(engine, [Everything(source)], AgentSettings(profile="strong"))
        result = agent.ask("Is warfarin safe in pregnancy?", schema=ANY_OBJECT)
        return result.status, [claim.verdict for claim in result.claims]

    right = {"is_safe_in_pregnancy": False, "given": "by_mouth"}
    assert judged(right) == ("converged", ["supported", "supported"])
    wrong = {"safe_in_pregnancy": True, "given": "by_vein"}
    assert judged(wrong) == ("uncertain", ["contradicted", "not_found"])


def test_a_chinese_answer_is_checked_in_chinese():
    options = {"source": "地高辛的剂量为0.15毫克，每日一次。", "question": "地高辛的剂量是多少？"}
    assert ask({"剂量_微克": 150, "每日次数": 1}, **options)[0].status == "converged"
    result, engine = ask({"剂量_毫克": 15}, **options)
    assert [(claim.text, claim.verdict) for claim in result.claims] == [
        ("剂量：15 毫克", "contradicted")
    ]
    assert "整理成 JSON" in engine.tokenizer.decode(engine.prompts[-1])


@pytest.mark.parametrize(
    ("schema", "data"),
    [
        (ANY_OBJECT, {}),
        (Dose, None),
        (Optional, {"answer": "The sources do not give a dose.", "dose_mg": None}),
    ],
)
def test_an_abstention_is_never_turned_into_values(schema, data):
    said = "The sources do not give a dose."
    result, engine = ask({"name": "digoxin", "dose_mg": 0.15}, schema=schema, said=said)
    assert (result.status, result.kind, result.data) == ("no_answer", "abstention", data)
    assert len(engine.steps) == 1  # The model was not asked for the JSON.
    assert said in result.answer + "".join(result.notices)


def test_json_that_says_nothing_does_not_converge():
    result, _ = ask({"dose_mg": None, "warnings": [], "note": ""})
    assert result.status == "no_answer"
    assert "should be empty: warnings" in result.notices[0] and "0.15 mg" in result.notices[1]


def test_right_values_do_not_redeem_a_failed_answer():
    result, _ = ask({"dose_mg": 0.15}, said="The dose of digoxin is 15 mg once a day.")
    assert result.status == "uncertain"
    assert [claim.verdict for claim in result.claims] == ["supported", "contradicted"]


def test_json_that_does_not_fit_goes_back_with_its_faults():
    mended = '```json\n{"name": "digoxin", "dose_mg": 0.15}\n```'
    result, engine = ask(
        "It is 0.15 mg.", {"name": "digoxin", "dose_mg": True}, mended, schema=Dose
    )
    assert result.status == "converged" and result.usage.generations == 5
    assert 'dose_mg: true is not of type "number"' in engine.tokenizer.decode(engine.prompts[-1])


@pytest.mark.parametrize(
    ("replies", "error"),
    [([{}] * 3, '3 tries: "name" is a required'), ([EngineError("It went away.")], "went away")],
)
def test_with_no_valid_json_the_status_is_error_and_the_words_are_kept(replies, error):
    result, _ = ask(*replies, schema=Dose)
    assert (result.status, result.answer, result.data) == ("error", "", None)
    assert error in result.error and "0.15 mg" in result.notices[-1]


def test_a_limit_of_tokens_or_time_gives_no_half_of_an_answer():
    cut, _ = ask({"dose_mg": 0.15, "name": "digoxin"}, max_tokens=6)
    assert (cut.status, cut.data, cut.truncated, cut.limit) == ("no_answer", {}, True, "tokens")
    late, _ = ask(FOREVER, max_seconds=1)
    assert (late.status, late.data, late.limit) == ("no_answer", {}, "seconds")


def test_a_list_or_a_number_can_be_the_whole_answer():
    assert ask('["0.15 mg"]', schema={"type": "array"})[0].status == "converged"
    number = {"type": "number", "description": "The dose in mcg"}
    assert [ask(each, schema=number)[0].status for each in ("150", "0.15")] == [
        "converged",
        "uncertain",
    ]


def test_another_monitor_says_that_it_has_not_checked_the_values():
    result, _ = ask({"dose_mg": 15}, monitor="none")
    assert "were not compared with the sources" in result.notices[-1]


def nested(depth):
    return {"items": nested(depth - 1)} if depth else {}


DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DOUBLING = {str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ("object", "must be a JSON object"),
        ({"type": "float"}, '"float" is not valid'),
        ({"$schema": DRAFT_7, "prefixItems": 0}, "prefixItems cannot be 0"),
        ({"$ref": "other.json"}, r"a \$ref must start with #/"),
        ({"$defs": {"unused": {"$ref": "other.json"}}}, r"a \$ref must start with #/"),
        ({"$ref": "#/$defs/absent"}, "points to nothing"),
        ({"maximum": float("nan")}, "not JSON compliant"),
        ({"description": "x" * 200_000}, "over 100,000 characters"),
        (nested(40), "nested over 32 deep"),
        ({"$ref": "#/$defs/0", "$defs": DOUBLING | {"40": {}}}, "over 20,000 parts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_schema_is_refused(schema, message):
    with pytest.raises(TcragError, match=message):
        require_schema(schema)


def test_the_loop_is_told_what_the_json_will_need():
    assert wanted_fields(Regimen.model_json_schema()) == ["kind", "drugs", "name", "dose mg"]
