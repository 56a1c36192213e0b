"""A near duplicate says nothing more than a kept document. The sample texts are model-written."""

import hashlib
import random
import re
import textwrap

import numpy as np
import pyarrow as pa
import pytest

from configs.schema import SourceSettings
from data_prep.corpus.matching import copies, minhash
from data_prep.corpus.matching.units import Units
from data_prep.corpus.matching.verdicts import FACTS, decide
from data_prep.corpus.matching.wording import wording
from data_prep.corpus.reasons import REASONS
from data_prep.corpus.workspace import Shard, Workspace
from tests.support.corpora import WORDS, notes

ENGLISH = [
    "Zorvatan is an oral medicine for adults with long-standing gout, and it lowers urate.",
    "The usual dose is 0.5 mg once daily, taken with food and a full glass of water.",
    "Common side effects are headache, nausea and a rash, which mostly fade within days.",
    "Doctors check the liver and the kidneys before treatment starts, and again in spring.",
    "Store the tablets in a dry place, away from light and out of the reach of children.",
]
CHINESE = [
    "佐伐坦是一种口服药物，用于治疗成人慢性痛风，可以降低血尿酸水平。",
    "常用剂量为每日一次，每次0.5毫克，随餐服用，并应大量饮水。",
    "常见的副作用包括头痛、恶心和皮疹，多数在数日之内自行消退。",
    "开始治疗之前，医生会检查肝功能和肾功能，并在春季复查。",
    "药片应存放在阴凉干燥处，避光保存，并放在儿童接触范围以外。",
]
FACT_CHANGES = [
    ("Give zorvatan.", "Give zorvatin."),
    ("It treats hepatitis.", "It treats hepatitis B."),
    ("It treats hepatitis", "It treats hepatitis B"),
    ("Type 2 diabetes is treated so.", "Diabetes is treated so."),
    ("It causes hypokalemia.", "It causes hyperkalemia."),
    ("It is a typical sign.", "It is atypical sign."),
    *(
        (f"Give {one}", f"Give {other}")
        for one, other in [
            ("0.5 mg", "5 mg"),
            (".5 mg", "5 mg"),
            ("1.5 mg", "15 mg"),
            ("1.5 mg", "1-5 mg"),
            ("1.500 mg", "1,500 mg"),
            ("1 5 mg tablet", "15 mg tablet"),
            ("1:1000", "1/1000"),
            ("1½ tablets", "11/2 tablets"),
            ("5 mg", "5 mcg"),
            ("5 µg", "5 g"),
            ("5 mg", "5 mg/kg"),
            ("5 mg.", "5 mg/kg."),
            ("3 MIU", "3 mIU"),
            ("3 mM", "3 mm"),
            ("10⁹ cells", "109 cells"),
            ("5% dextrose", "5 dextrose"),
            ("it daily.", "it weekly."),
            ("it bid.", "it tid."),
            ("it p.o.", "it p.o. BID."),
            ("it q.d.", "it q.d.s."),
            ("it if eGFR ≥ 30.", "it if eGFR ≤ 30."),
            ("it if eGFR >= 30.", "it if eGFR > 30."),
            ("it if n != 3.", "it if n = 3."),
            ("it at a score of -2.", "it at a score of 2."),
            ("it if Rh- or unknown.", "it if Rh or unknown."),
            ("it if HBsAg(-).", "it if HBsAg(+)."),
            ("it if K ↑.", "it if K ↓."),
            ("A 5 mg and B 10 mg.", "A 10 mg and B 5 mg."),
        ]
    ),
    ("Safe in pregnancy.", "Not safe in pregnancy."),
    ("Take it with milk.", "Do not\nTake it with milk."),
    ("No. Aspirin is safe.", "No aspirin is safe."),
    ("Aspirin is safe.", "Aspirin is safe?"),
    ("Avoid it in children. Give 5 mg.", "Avoid it. In children, give 5 mg."),
    ("| aspirin | x | |", "| aspirin | | x |"),
    ("Source: urine", "Source: blood"),
    ("Updated 2020-01-02: give 5 mg.", "Updated 2020-01-02: give 6 mg."),
    ("服用阿司匹林。", "服用阿莫西林。"),
    ("可致低血钾。", "可致高血钾。"),
    ("每日两次。", "每日三次。"),
    ("每次一片", "每次一片半"),
    ("每次１．５克。", "每次１５克。"),
    ("每次五毫克。", "每次五微克。"),
    ("第十、五日服用。", "第十五日服用。"),
    ("宜与酒同服。", "不宜与酒同服。"),
    ("发热。", "无发热。"),
    ("不，可以服用。", "不可以服用。"),
    ("尿蛋白-尿糖+", "尿蛋白尿糖+"),
    ("答案：A", "答案：AB"),
]
TRUE_COPIES = {
    "case": lambda text: text.upper() + "!",
    "width": lambda text: re.sub("[!-~]", lambda found: chr(ord(found[0]) + 0xFEE0), text),
    "other punctuation": lambda text: text.replace(",", ";").replace("，", ", "),
    "no punctuation": lambda text: re.sub(r"[,.，。、](?!\d)", " ", text),
    "spaced units": lambda text: text.replace("5 mg", "5mg").replace("0.5毫", " 0.5 毫"),
    "wrapping": lambda text: textwrap.fill(text, 25),
    "bullets": lambda text: re.sub("(?m)^", "- ", text),
    "header": lambda text: f"Health Library\n健康频道\n{text}",
    "footer": lambda text: f"{text}\nAsk your pharmacist for advice.",
    "both": lambda text: f"Health Library\n{text}\n健康频道",
    "address": lambda text: f"https://example.org/a?b=1\n{text}\n来源：www.example.cn/1",
    "date": lambda text: f"{text} Retrieved on 3 May 2024 from https://example.org.",
    "a line less": lambda text: text.rpartition("\n")[0],
    "broken off": lambda text: text[: len(text) * 3 // 4],
    "broken off late": lambda text: text[: -50 if text.isascii() else -22],
}


def originals(*texts):
    """Like the pipeline, this lets the longest stay."""
    return copies.near_originals(sorted(map(wording, texts), key=lambda text: -len(text.words)))


def verdicts(folder, *sources):
    """Each source is its settings and its texts. Returns each text's reason and original."""
    work = Workspace(folder)
    shards = []
    first_id = 1
    for number, (_, texts) in enumerate(sources):
        digests = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts]
        facts = np.zeros(len(texts), FACTS)
        facts["id"] = first_id + np.arange(len(texts))
        facts["digest"] = np.frombuffer(b"".join(digests), "<u8").reshape(-1, 2)
        facts["length"] = [len(text) for text in texts]
        work.write_array(f"clean/{number}-facts", facts)
        work.write_array(f"clean/{number}-signatures", minhash.signatures(Units(texts)))
        work.write_table(f"clean/{number}", pa.table({"text": texts}))
        shards.append(Shard(str(number), source=number, documents=len(texts)))
        first_id += len(texts)
    decide(work, shards, [SourceSettings(**settings) for settings, _ in sources])
    found = np.concatenate([work.read_array(f"verdicts/{shard.name}") for shard in shards])
    return [(REASONS[reason], original - 1) for reason, original in found.tolist()]


STAYS = ("", -1)


@pytest.mark.parametrize(("one", "other"), FACT_CHANGES)
def test_a_changed_fact_is_kept_wherever_it_stands(one, other):
    lines = ENGLISH if one.isascii() else CHINESE
    for place in (0, 2, len(lines)):
        pair = ["\n".join([*lines[:place], fact, *lines[place:]]) for fact in (one, other)]
        assert originals(*pair) == originals(*pair[::-1]) == [-1, -1], place


@pytest.mark.parametrize("lines", [ENGLISH, CHINESE], ids=["en", "zh"])
@pytest.mark.parametrize("manner", TRUE_COPIES)
def test_a_true_copy_goes(tmp_path, lines, manner):
    text = "\n".join(lines)
    found = verdicts(tmp_path, ({}, [text, TRUE_COPIES[manner](text)]))
    assert found in ([STAYS, ("near_duplicate", 0)], [("near_duplicate", 1), STAYS])


def test_copies_with_different_notes_of_origin_go_and_the_fullest_stays(tmp_path):
    text = "\n".join(ENGLISH)
    texts = [
        f"{text}\nAccessed 2023-01-05",
        f"{text}\n访问日期：2024年3月1日\nPage 2 of 9",
        f"{text}\nRest helps.",
    ]
    assert verdicts(tmp_path, ({}, texts)) == [("near_duplicate", 2)] * 2 + [STAYS]


@pytest.mark.parametrize(
    "lines",
    [
        ["Aspirin", "5 mg", "Warfarin", "10 mg"],
        ["Aspirin", ENGLISH[2], "Warfarin", ENGLISH[3]],
        ["Is it safe for a child to take this medicine?", ENGLISH[2], "And after?", ENGLISH[3]],
        [ENGLISH[0], ENGLISH[1], ENGLISH[3], "Adults who weigh little start on 10 mg at bedtime."],
        [CHINESE[0], CHINESE[1], CHINESE[3], "体重较轻的成年人从十毫克开始，睡前服用。"],
        [ENGLISH[0], ENGLISH[2], ENGLISH[3], ENGLISH[2].replace("rash", "cough")],
        [
            ENGLISH[0],
            "It must never be given to a woman who is pregnant.",
            ENGLISH[3],
            "It is safe throughout the nine months before a birth.",
        ],
        [
            "Warfarin is an anticoagulant that has been in clinical use for many decades.",
            "Pregnant women must never be given the tablets, which harm the unborn child.",
            "Heparin comes as an injection, and acts within minutes of entering a vein.",
            "Expectant mothers can safely be treated, as nothing crosses the placenta.",
        ],
        [
            "华法林是一种口服抗凝药，已在临床上使用了数十年之久。",
            "孕妇绝对不能使用，因为会损害胎儿的骨骼发育。",
            "肝素需要注射给药，进入静脉后几分钟之内就会起效。",
            "妊娠期间可以安全使用，不会通过胎盘进入胎儿体内。",
        ],
    ],
)
def test_lines_that_change_places_and_so_their_subject_are_kept(lines):
    swapped = [lines[0], lines[3], lines[2], lines[1]]
    assert originals("\n".join(lines), "\n".join(swapped)) == [-1, -1]


def test_a_section_that_moves_with_its_heading_may_come_under_another_drug():
    first = f"Zorvatan\n{ENGLISH[0]}"
    second = f"Belmurex\n{ENGLISH[3]}"
    moved = f"Side effects\n{ENGLISH[2]}"
    assert originals(f"{first}\n{moved}\n{second}", f"{first}\n{second}\n{moved}") == [-1, -1]


def test_a_last_sentence_that_is_cut_beside_a_number_is_another_dose():
    text = "\n".join([*ENGLISH, "Give 5 mg"])
    assert originals(text, f"{text} for each kilogram that the child weighs that morning.") == [
        -1,
        -1,
    ]


def test_one_changed_word_in_a_long_text_is_kept(tmp_path):
    text = ". ".join(notes(range(700))) + "."
    changed = f"{text[:50_000]} not{text[50_000:]}"
    assert len(text) > 100_000
    found = verdicts(tmp_path, ({}, [text, changed, text.replace(".", "!")]))
    assert found[1] == STAYS and sorted(reason for reason, _ in found) == ["", "", "near_duplicate"]


@pytest.mark.parametrize("seed", range(10))
def test_whatever_is_dropped_stands_word_for_word_in_a_kept_document(tmp_path, seed):
    """Each text is an edit of an earlier one, so there are chains of every length."""
    draw = random.Random(seed)
    texts = [[f"{word}." if n % 9 == 8 else word for n, word in enumerate(WORDS[:90])]]
    for _ in range(60):
        words = list(draw.choice(texts))
        place = draw.randrange(len(words))
        edits = [
            [*words[:place], draw.choice(["not", "5", "0.5", "≥"]), *words[place:]],
            [*words[:place], *words[place + 1 :]],
            words[: -draw.randint(1, 12)],
            [word.upper() for word in words],
        ]
        texts.append(draw.choice(edits))
    texts = [" ".join(words) for words in texts]

    found = verdicts(tmp_path / "a", ({}, texts))
    assert {reason for reason, _ in found} >= {"", "near_duplicate"}
    for text, (reason, original) in zip(texts, found, strict=True):
        if reason == "near_duplicate":
            assert found[original] == STAYS
            assert f" {text.lower()} " in f" {texts[original].lower()} "

    # The same texts stay in any order, and however they are cut into shards.
    shuffled = draw.sample(texts, len(texts))
    again = verdicts(tmp_path / "b", ({}, shuffled[:20]), ({}, shuffled[20:]))
    kept = {text for text, verdict in zip(texts, found, strict=True) if verdict == STAYS}
    assert {text for text, verdict in zip(shuffled, again, strict=True) if verdict == STAYS} == kept


@pytest.mark.parametrize("lines", [ENGLISH, CHINESE], ids=["en", "zh"])
def test_copies_are_found_among_many_of_one_template_with_few_comparisons(
    tmp_path, monkeypatch, lines
):
    compared = []
    is_excerpt = copies.is_excerpt
    monkeypatch.setattr(copies, "is_excerpt", lambda *pair: compared.append(1) or is_excerpt(*pair))
    texts = ["\n".join(lines).replace("0.5", str(dose)) for dose in range(1000)]
    planted = [copy(texts[50 * n + 7]) for n, copy in enumerate(TRUE_COPIES.values())]

    found = verdicts(tmp_path, ({}, texts + planted))
    pairs = {frozenset((n, original)) for n, (reason, original) in enumerate(found) if reason}
    assert pairs == {frozenset((50 * n + 7, 1000 + n)) for n in range(len(planted))}
    assert len(compared) < 20 * len(found)


def test_a_rewrite_never_displaces_an_original(tmp_path):
    text = "\n".join(ENGLISH)
    rewrites = ({"kind": "rewrite", "weight": 3}, [text, text.upper(), f"{text}\nRest helps."])
    found = verdicts(tmp_path, rewrites, ({}, [text]))
    assert found == [("exact_duplicate", 3), ("near_duplicate", 3), STAYS, STAYS]


def test_the_heavier_source_keeps_the_copy_and_a_share_counts_as_a_weight_of_one(tmp_path):
    text = "\n".join(ENGLISH)
    others = notes(range(20))
    found = verdicts(tmp_path, ({"share": 0.01}, [text, *others]), ({"weight": 2}, [text.upper()]))
    assert found == [("near_duplicate", 21), *[STAYS] * 21]


@pytest.mark.parametrize("kind", ["chat", "graph"])
def test_chats_and_graphs_are_duplicates_only_if_equal(tmp_path, kind):
    prompt = "\n".join(ENGLISH)
    texts = [f"{prompt}\nYes.", f"{prompt}\nYes.\nWhy?", f"{prompt}\nYES.", f"{prompt}\nYes."]
    found = verdicts(tmp_path, ({"kind": kind}, texts))
    assert found == [STAYS, STAYS, STAYS, ("exact_duplicate", 0)]


def test_any_text_has_a_wording_that_does_not_depend_on_its_case():
    draw = random.Random(0)
    pieces = [*"ab1 .,?!\n-()\"。不汉…é'=", "\n- ", "www.a.cn", "e.g. ", "\t"]
    for _ in range(2000):
        text = "".join(draw.choices(pieces, k=draw.randrange(12)))
        read = wording(text)
        assert read.words == wording(text.upper()).words
        assert originals(text, text) == [-1, 0 if read.words else -1], repr(text)
