"""The masking takes out what identifies a person, and nothing else."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_prep.corpus.text.identifiers import find, mask

# These notes are model-written, one to a line. Each identifier stands between « and ».
NOTES = Path(__file__).with_name("notes.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize(
    ("raw", "masked"),
    [
        ("请打13812345678或010-65296114。", "请打[PHONE]或[PHONE]。"),
        (
            "Call (415) 555-0132, 415.555.0133 or +44 20 7946 0958.",
            "Call [PHONE], [PHONE] or [PHONE].",
        ),
        (
            "电话：13812345678 65岁，13912345678/13712345678 单位：某厂",
            "电话：[PHONE] 65岁，[PHONE]/[PHONE] 单位：某厂",
        ),
        (
            "Phone: 212-555-1234 / call 212 555 1235, (010)12345678",
            "Phone: [PHONE] / call [PHONE], [PHONE]",
        ),
        ("NHS number: 943 476 5919 10 mg daily", "NHS number: [ID] 10 mg daily"),
        ("姓 名：阿依古丽·买买提，姓名 张三 性别 男", "姓 名：[NAME]，姓名 [NAME] 性别 男"),
        ("Patient Name: José García", "Patient Name: [NAME]"),
        ("Name: Metformin Hydrochloride\nfor the patient", None),
        ("电话：65296114", "电话：[PHONE]"),
        ("邮箱a.b@example.org，谢", "邮箱[EMAIL]，谢"),
        ("号码11010519491231002X，SSN 078-05-1120", "号码[ID]，SSN [ID]"),
        ("姓名：王小明性别：男 住院号：ZY2024001", "姓名：[NAME]性别：男 住院号：[RECORD]"),
        ("我叫李华，今年30岁。我叫他吃药。", "我叫[NAME]，今年30岁。我叫他吃药。"),
        ("Patient name: Smith, John MRN: 0048213", "Patient name: [NAME] MRN: [RECORD]"),
        ("Name: Jane Q. Doe\nAge: 40", "Name: [NAME]\nAge: 40"),
        ("My name is Ann Lee. Mrs. Jones sent me.", "My name is [NAME]. Mrs. [NAME] sent me."),
        ("Name: Atorvastatin\nThe patient takes it. Generic name: Aspirin", None),
        ("药品名称：阿司匹林。Crohn's disease, Dr. Alzheimer", None),
    ],
)
def test_what_is_masked(raw, masked):
    counts = Counter()
    assert mask(raw, counts) == (masked or raw)
    assert counts.total() == (masked or "").count("[")


