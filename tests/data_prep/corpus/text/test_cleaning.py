import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.corpus.matching.units import Units
from data_prep.corpus.text.cleaning import clean
from data_prep.corpus.text.identifiers import mask
from data_prep.corpus.text.quality import faults

VALUES = [
    *("5.0×10⁹/L", "1.73 m²", "<60 mL/min", "ALT <ULN and Hb >90", "a<b and c>d", "½ tablet"),
    *("10**9/L or 10**12/L", "５ｍｇ", "37.5℃", "µg", "0.5 mg/kg", "250-500-1000 mg", "2*3*4 cm"),
    *("1200000 IU", "E11.9", "I25.110", "ICD-10 F32.901", "120/80 mmHg", "2024-03-15", "+1 +2 +3"),
    *("NDC 0071-0155-97", "13500000000 copies", "rs13800138000", "R&D; 5&6"),
    *("this patient no 1000 mg dose", "250-500-1000 mcg", "每日2片希望对您有帮助"),
    *("血小板100-300×10^9/L", "每日3次，每次2片"),
]
WRAPPED = "额颞叶痴呆是非阿尔茨海默病型痴呆的重要原因，仅次于路易体痴呆"


@given(
    st.lists(st.sampled_from(VALUES), min_size=1, max_size=8, unique=True),
    st.sampled_from(["Give {}.", "<p>予以 {} ，观察</p>", "{}"]),
)
def test_no_dose_unit_exponent_or_code_is_altered(values, frame):
    result = mask(clean("\n".join(frame.format(value) for value in values)), Counter())
    assert all(value in result for value in values)


@given(st.text())
def test_any_text_cleans_to_something_that_can_be_hashed(text):
    cleaned = clean(text)
    assert "\x01" not in cleaned and cleaned == cleaned.strip()
    assert len(faults([cleaned], Units([cleaned]))) == 1


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        (
            '<div class="x">WBC 5×10<sup>9</sup>/L<br>GFR &lt;60&nbsp;mL</div>',
            "WBC 5×10⁹/L\nGFR <60 mL",
        ),
        ("Usual dose 5\x9610 mg, or 5\x1e10 mg", "Usual dose 5–10 mg, or 5-10 mg"),
        ("<tr><td>Dose mg<td>5<td>10", "Dose mg | 5 | 10"),
        ('5×10<span style="vertical-align:super">9</span>/L', "5×10⁹/L"),
        ("© 2019 BMJ. Avoid in pregnancy.", None),
        ("卧床休息，希望家属协助翻身。", None),
        ("<tr><td>5</td><td>10</td></tr>", "5 | 10"),
        (
            "Take<script>if (a<b) go()</script> **one** [tablet](https://x.org/a).",
            "Take one tablet.",
        ),
        ("cafe\u0301\u200b  au\u3000lait", "café au lait"),
        ("Rest.\n© 2020 Health Inc. All rights reserved.\nShare this article", "Rest."),
        ("多休息。\n责任编辑：小李", "多休息。"),
        ("建议多休息，感谢您的咨询，希望我的回答对您有帮助，祝您早日康复！", "建议多休息。"),
        ("希望每日服用5毫克有帮助。", "希望每日服用5毫克有帮助。"),
        ("太疼了！！！！！！！！", "太疼了！！！"),
        ("This line was pasted twice.\nThis line was pasted twice.", "This line was pasted twice."),
        ("Dose\n5\n5\n6\n7\nmg", "Dose\n5\n5\n6\n7\nmg"),
        (
            "Glucose ........ 110\nSodium ........ 140\nDone",
            "Glucose ... 110\nSodium ... 140\nDone",
        ),
        ("One.\nPage 3 of 10\nTwo.\n第 4 页", "One.\nTwo."),
        (
            "患者：我最近总是头痛头晕而且晚上睡不着觉怎么办\n医生：建议你先去量一下血压然后再做一个心电图\n患者：好",
            None,
        ),
    ],
)
def test_what_cleaning_does(raw, cleaned):
    assert clean(raw) == (cleaned or raw)


def test_wrapped_chinese_is_joined_across_a_page_number_but_two_numbers_never_are():
    lines = [WRAPPED, WRAPPED[::-1], "12", WRAPPED[1:] + "6.1", "3‰。", "二、病理"]
    assert clean("\n".join(lines)) == f"{WRAPPED}{WRAPPED[::-1]}{WRAPPED[1:]}6.1\n3‰。\n二、病理"


@pytest.mark.parametrize("unit", ["毫克", "×10⁹/L", "°C", "milligrams"])
def test_a_number_on_its_own_line_stays_before_its_unit(unit):
    assert f"12\n{unit}" in clean("\n".join([WRAPPED, WRAPPED[::-1], "12", unit + WRAPPED, "止。"]))


@pytest.mark.parametrize(
    "row",
    ["Hb\n{}\ng/dL", "Day\n{}", "Administer cisplatin intravenously on day {}", "Week ... {}"],
)
def test_values_that_happen_to_count_up_are_no_page_numbers(row):
    text = "\n".join(f"{row.format(n)}\n{'A remark. ' * 50}{n}." for n in range(9, 15))
    assert clean(text.replace("...", "." * 9)).split() == text.split()


def test_wrapped_english_is_joined_and_loses_only_a_hyphen_that_the_wrap_added():
    raw = (
        "The treatment is given daily to adults, and this treat-\n"
        "ment is combined with one of the newer and safer anti-\n"
        "inflammatory drugs, at a dose that is in the range 5-\n"
        "10 mg for as long as the symptoms are found to persist\n"
        "in the joints.\n• A new item"
    )
    assert clean(raw).split("\n")[1:] == ["• A new item"]
    assert all(
        word in clean(raw)
        for word in ("this treatment is", "anti-inflammatory", "5-10 mg", "persist in")
    )


def test_page_numbers_running_heads_and_contents_go_but_numbered_headings_stay():
    contents = [f"Chapter {c} .......... {3 * n}" for n, c in enumerate("ABCDEF")]
    pages = [
        line
        for n in (7, 8, 9)
        for line in (
            f"Guidelines on the Prevention of Infection {n}",
            f"Day {n}",
            *(f"Fact {n}{c} {'is so ' * 10}." for c in "abcdefg"),
            str(n + 100),
        )
    ]
    kept = clean("\n".join(["Contents", *contents, *pages])).split("\n")[1:]
    assert kept == [line for line in pages if re.match("Day|Fact", line)]


def test_the_faults_of_documents():
    texts = {
        "高血压患者应当低盐饮食，并且规律服药，定期监测血压。": "",
        "Na 140, K 4.1, Cl 101, HCO3 24, BUN 12, Cr 0.9, Glu 98, Ca 9.4": "",
        "……": "empty",
        "点击购买特效药，" * 30: "repetition",
        "Ws 320-ˉ2010 D)iagⅡostic ¨I11 范围锟斤拷": "garbled",
        "~|^ ;:' a #@! %^& *() _+{ }|: <>? b ~`= -[] \\;' ,./ !@# $%^": "garbled",
    }
    assert faults(list(texts), Units(list(texts))) == list(texts.values())


def test_the_rows_of_a_laid_out_table_are_not_joined_like_wrapped_lines():
    rows = "\n".join(f"表 1 常用的降压药 — 药品: 药{n}; 每天剂量: {n}0 毫克" for n in range(1, 9))
    assert clean(rows, is_laid_out=True) == rows
