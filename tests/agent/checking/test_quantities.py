"""The judge here accepts everything, so each refusal is that of the figures."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.checking.quantities.comparing import Figures
from agent.checking.quantities.reading import read_quantities
from agent.checking.texts import sentences_of
from tests.support.judges import verify


@pytest.mark.parametrize(
    ("text", "kind", "low", "high"),
    [
        ("0.5 g", "mass", 500, 500),
        (".5 mg", "mass", 0.5, 0.5),
        ("1,200 mcg", "mass", 1.2, 1.2),
        ("二百五十微克", "mass", 0.25, 0.25),
        ("２５０ＭＧ", "mass", 250, 250),
        ("500 mg to 1 g", "mass", 500, 1000),
        ("80～120万单位", "units", 8e5, 1.2e6),
        ("每公斤体重15毫克", "mass/weight", 15, 15),
        ("5 μg/(kg·min)", "mass/weight/time", 7.2, 7.2),  # 5 µg × 1,440 minutes is 7.2 mg a day.
        ("between 4 and 8 mmol/L", "substance/volume", 0.004, 0.008),
        ("two weeks", "time", 14, 14),
        ("a six-month trial", "time", 182.625, 182.625),
        ("两三天", "time", 2, 3),
        ("−2.5", "", -2.5, -2.5),
        ("a score of -1.5", "", -1.5, -1.5),
        ("kept at -18 °C", "celsius", -18, -18),
        ("aspirin -75 mg", "mass", 75, 75),
        ("2 mg of codeine per kilogram", "mass/weight", 2, 2),
        ("0,375 mg", "mass", 0.375, 0.375),
        ("7,5 mg", "mass", 7.5, 7.5),
        ("12 500 units", "units", 12500, 12500),
        ("2\u2009000 mg", "mass", 2000, 2000),
        ("5 μg·kg⁻¹·min⁻¹", "mass/weight/time", 7.2, 7.2),
        ("3.5×10⁹/L", "cells/volume", 3.5e6, 3.5e6),  # The base unit is the millilitre.
        ("14 consecutive days", "time", 14, 14),
        ("a quarter of an hour", "time", 1 / 96, 1 / 96),
        ("三刻钟", "time", 1 / 32, 1 / 32),
        ("50 mg per square meter", "mass/surface", 50, 50),
        ("每平方米体表面积50毫克", "mass/surface", 50, 50),
        ("每升2毫摩尔", "substance/volume", 0.002, 0.002),
        ("at 2- to 4-week intervals", "times a day", 1 / 28, 1 / 14),
        ("每季度一次", "times a day", 4 / 365.25, 4 / 365.25),
        ("每天早中晚各", "times a day", 3, 3),
        ("一天三回", "times a day", 3, 3),
        ("q8h", "times a day", 3, 3),
        ("b.i.d.", "times a day", 2, 2),
        ("每4～6小时一次", "times a day", 4, 6),
        ("2次/d", "times a day", 2, 2),
        ("every other day", "times a day", 0.5, 0.5),
        ("一周一次", "times a day", 1 / 7, 1 / 7),
    ],
)
def test_a_quantity_is_read_in_its_base_unit(text, kind, low, high):
    [quantity] = read_quantities(text)
    assert (quantity.kind, quantity.low, quantity.high) == (kind, *map(pytest.approx, (low, high)))


def test_a_chinese_comma_parts_two_numbers():
    assert [each.written[0] for each in read_quantities("评分7，5 mg")] == [7, 5]


def test_a_number_in_a_name_is_no_quantity():
    assert read_quantities("B12, IL-6, CYP3A4 and COVID-19") == []


@given(
    st.lists(st.sampled_from([*"0159.,-–/ 一两十半万点次每日()×", "mg", "kg", " to ", "q", "h"]))
)
def test_any_text_is_read_into_quantities_that_lie_in_it_in_order(pieces):
    text = "".join(pieces)
    end = 0
    for quantity in read_quantities(text):
        assert end <= quantity.place.start < quantity.place.end <= len(text)
        assert quantity.text == quantity.place.of(text)
        end = quantity.place.end


ATROPINE = (
    "Give atropine intravenously. The adult dose is 0.6 mg. For a child of 5 to 12 years the dose "
    "is 0.4 mg, and for a child under 5 years it is 0.25 mg."
)
IBUPROFEN = "A child takes ibuprofen 10 mg/kg every 8 hours, at most 30 mg/kg a day."
WEEKLY = "Alendronate is taken once a week, at 70 mg. Folic acid 1 mg is taken once a day."
CAPPED = "A child takes azithromycin 10 mg/kg, up to a maximum of 500 mg."
LIMIT = "Stop dabigatran when the clearance is below 30 mL/min."
DIVIDED = "阿莫西林每日1.5 g，分3次口服。"
LEVEL = "地高辛的有效浓度为0.8～2.0 ng/mL。"
TABLE = "| Drug | Oral | IV |\n|---|---|---|\n| Furosemide | 40 mg | 20 mg |\n"
TABLE += "| Bumetanide | 1 mg | 2 mg |"
TABBED = "Drug\tOral\tIV\nFurosemide\t40 mg\t20 mg"
LOADING = "Loading dose 12 mg/kg; maintenance 6 mg/kg every 12 hours."
CAP = "Take 400 mg every 8 hours. Do not exceed 1.2 g a day."
CHILD = "What is the atropine dose for a child of 3?"
WEIGHED = "How much does a child of 14 kg take?"


@pytest.mark.parametrize(
    ("question", "passage", "right", "wrong"),
    [
        (CHILD, ATROPINE, "The dose is 0.25 mg.", "The dose is 25 mg."),
        (CHILD, ATROPINE, "The dose is 250 micrograms.", "The dose is 250 mg."),
        (CHILD, ATROPINE, "The dose is 0.25 mg.", "The dose is 0.6 mg."),
        (CHILD, ATROPINE, "The dose is 0.25 mg.", "The dose is 0.4 mg."),
        (CHILD, ATROPINE, "Give 0.25 mg IV.", "Give 0.25 mg IM."),
        (CHILD, ATROPINE, "The dose is 0.25 mg.", "The dose is 0.25 mg/kg."),
        (CHILD, ATROPINE, "Under 5 years it is 0.25 mg.", "The adult dose is 0.6 mg."),
        ("3岁儿童用多少阿托品？", ATROPINE, "阿托品0.25毫克。", "阿托品0.25克。"),
        (WEIGHED, IBUPROFEN, "140 mg (10 mg/kg × 14 kg).", "160 mg (10 mg/kg × 14 kg)."),
        (WEIGHED, IBUPROFEN, "At most 420 mg a day.", "420 mg every 8 hours."),
        (WEIGHED, IBUPROFEN, "140 mg three times a day.", "140 mg four times a day."),
        ("A child of 60 kg: how much?", CAPPED, "500 mg.", "600 mg."),
        ("How is alendronate taken?", WEEKLY, "70 mg weekly.", "70 mg daily."),
        ("How is alendronate taken?", WEEKLY, "Once a week, at 70 mg.", "Once a day, at 70 mg."),
        ("How much is taken?", WEEKLY, "Folic acid 1 mg.", "Alendronate 1 mg."),
        ("When is it stopped?", LIMIT, "Stop below 30 mL/min.", "Stop above 30 mL/min."),
        ("阿莫西林怎么吃？", DIVIDED, "每次500毫克，每日3次。", "每次1.5克，每日3次。"),
        ("有效浓度是多少？", LEVEL, "0.8至2 μg/L。", "0.8至2.5 ng/mL。"),
        ("How much?", TABLE, "The IV dose of furosemide is 20 mg.", "The IV dose is 40 mg."),
        ("How much?", " ".join(TABLE.split()), "Oral bumetanide: 1 mg.", "Oral bumetanide: 2 mg."),
        ("How much?", TABBED, "The IV dose of furosemide is 20 mg.", "The IV dose is 40 mg."),
        ("How much?", TABLE, TABLE, TABLE.replace("Oral | IV", "IV | Oral")),
        ("最多用多少？", "布洛芬一日剂量不超过1.2g。", "每天最多1.2克。", "单次最多1.2克。"),
        ("What now?", "Lower the dose by 20%.", "Reduce it by 20%.", "Reduce it to 20%."),
        ("如何调整？", "剂量减至5 mg。", "剂量降至5 mg。", "剂量减少5 mg。"),
        ("When?", "Take 5 mg once daily at night.", "5 mg qhs.", "5 mg every morning."),
        ("When?", "Give it on days 2 and 9.", "On days 2 and 9.", "On days 2–9."),
        ("How much?", LOADING, "Maintain with 6 mg/kg q12h.", "Give 12 mg/kg q12h."),
        (WEIGHED, f"{IBUPROFEN} The syrup has 100 mg/5 mL.", "Give 7 mL.", "Give 14 mL."),
        ("How?", "Give 12 mg IV.", "Give 12 mg i.v.", "Give 12 mg IT."),
        ("How much?", CAP, "400 mg q8h (max. 1.2 g in 24 hours).", "1.2 g q8h."),
        ("How much?", LOADING, "12 mg/kg and then 6 mg/kg q12h.", "12 mg/kg and then 6 mg/kg q6h."),
        ("How fast?", "Infuse 2 g per hour.", "Infuse 2 g hourly.", "Infuse 2 g daily."),
        ("How many drinks?", "Up to two drinks a day.", "Two a day.", "Two a week."),
        (
            "How many drinks?",
            "Up to two drinks a day.",
            "Two drinks in a day.",
            "Two drinks in a week.",
        ),
        ("How much?", "Give 5 mg a day.", "Give 5 mg a day of it.", "Give 5 mg a week of it."),
        ("怎么用？", "每次1滴，每日1次。", "每天点1滴。", "每天早晚各点1滴。"),
        ("多久一次？", "每次20 mg，每12个月1次。", "每年20毫克。", "每季度20毫克。"),
        ("最多多少？", "每日3次，最大剂量为每日9 mg。", "全天不超过9毫克。", "每周不超过9毫克。"),
        ("Can I give 0.25 mg to a child of 3?", ATROPINE, "Yes.", "Yes, give 2.5 mg."),
    ],
)
def test_a_figure_passes_only_as_its_source_gives_it(question, passage, right, wrong):
    assert verify(question, right, passage).supported
    assert not verify(question, wrong, passage).supported


def test_a_dose_is_not_right_because_the_question_proposed_it():
    question = "Can I give 250 mg to a child of 3?"
    assert not verify(question, "Yes.", ATROPINE).supported
    assert not verify(question, "The dose is 250 mg.", ATROPINE).supported


def test_a_wrong_figure_is_named_with_the_sentence_that_has_the_right_one():
    [claim] = verify(CHILD, "The dose is 25 mg.", ATROPINE).claims
    assert (claim.verdict, claim.support) == ("contradicted", ())
    assert "25 mg" in claim.reason and "0.25 mg" in claim.against[0].sentence


def test_a_dose_is_not_taken_from_a_passage_that_never_names_the_drug():
    passages = ["Digoxin is given at 0.125 mg.", "Zorbane is given at 2 mg."]
    assert verify("How much?", "Digoxin is given at 0.125 mg.", *passages).supported
    assert not verify("How much?", "Digoxin is given at 2 mg.", *passages).supported


def test_a_route_inside_a_frequency_is_still_shown_to_the_judge():
    sources = sentences_of("肌内注射，每周1次。")
    [claim] = sentences_of("每周静注一次。")
    assert "静注" in Figures(sources, question=[]).compare(claim).restated


def test_a_line_that_breaks_inside_a_chinese_unit_changes_no_dose():
    assert verify("用多少？", "每次5毫克。", "每次5毫\n克。").supported
