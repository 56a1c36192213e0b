import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcrag.workflows.rewriting.checking import fault_of
from tcrag.workflows.rewriting.forms import parts_of, text_of

LABEL = (
    "Zorvexin\nZorvexin treats gout. Adults take 0.5 g twice daily for 10 days. Children take "
    "5 mg/kg once daily. It must not be used in pregnancy."
)
TWO_DRUGS = "Belumid is given as 20 mg every morning. Tarquone is given as 75 mg at bedtime."
WEEKLY = "Methotrexate is started at 7.5 mg weekly, and raised to 15–25 mg. It lowers vitamin B9."
CHINESE = "洛维坦\n洛维坦用于治疗痛风。成人每次0.5 g，每日2次。儿童每次5 mg/kg，每日1次。孕妇禁用。"
ONE_OFF = "Give nitrofurantoin 100 mg twice daily, or a single 3 g dose of fosfomycin."
CAPPED = "Orlavent is an inhaler. The daily total must not exceed 800 mcg."
FOLATE = "孕前开始补充叶酸，每日0.4 mg。生育过畸形患儿的妇女，每日补充4 mg。"
TRIAL = "洛维坦使痛风发作减少30%。用药后至少观察12小时。停药至少4周后复查。"


def reason(rewrite, passage):
    fault = fault_of(rewrite, passage)
    return fault and fault.reason


@pytest.mark.parametrize(
    ("passage", "wording", "right", "wrong"),
    [
        (LABEL, "For gout, adults get {} of zorvexin two times a day.", "500 mg", "5 g"),
        (LABEL, "A child's dose of zorvexin is 5 {} per kg, once a day.", "mg", "mcg"),
        (LABEL, "A course of zorvexin for gout lasts {}.", "ten days", "ten weeks"),
        (LABEL, "The dose of zorvexin for {} is 0.5 g.", "adults", "children"),
        (LABEL, "Question: Who takes {} of zorvexin?\nAnswer: Adults with gout.", "0.5 g", "2 g"),
        (LABEL, "Gout is what zorvexin treats{}.", "", ", in 90% of cases"),
        (WEEKLY, "Patients begin with 7.5 mg of methotrexate a {}.", "week", "day"),
        (WEEKLY, "The dose of methotrexate is later raised to {}.", "15 to 25 mg", "25 mg"),
        (WEEKLY, "Vitamin {} is lowered by methotrexate.", "B9", "B12"),
        (WEEKLY, "Methotrexate lowers {}.", "a vitamin, B9", "five vitamins"),
        (ONE_OFF, "Fosfomycin is given as 3 g{}.", "", " every day"),
        (CAPPED, "Take at most 800 mcg of Orlavent per {}.", "day", "dose"),
        (TWO_DRUGS, "One takes {} of Tarquone.", "75 mg", "20 mg"),
        (TWO_DRUGS, "Question: What is the dose of Belumid?\nAnswer: It is {}.", "20 mg", "75 mg"),
        (TWO_DRUGS, "At bedtime, one takes 75 mg of {}.", "Tarquone", "Belumid"),
        (TRIAL, "服洛维坦的人，痛风发作少了{}。", "百分之三十", "百分之八十"),
        (FOLATE, "问：生过畸形患儿的妇女每天补多少叶酸？\n答：应补充叶酸{}毫克。", "4", "0.4"),
        (TRIAL, "服洛维坦的人，痛风发作少了{}。", "三成", "两成"),
        (TRIAL, "洛维坦的观察时间不能{}十二小时。", "少于", "超过"),
        (TRIAL, "停用洛维坦四周以{}再复查。", "上", "内"),
        (CHINESE, "成人痛风可服洛维坦，一次{}毫克，一天两次。", "五百", "五十"),
        (CHINESE, "洛维坦的成人用法是一{}两次，每次0.5克。", "天", "周"),
        (CHINESE, "问：{}服洛维坦用多少？\n答：每次按每公斤5毫克。", "儿童", "成人"),
    ],
)
def test_a_changed_quantity_is_dropped_and_an_equal_one_is_kept(passage, wording, right, wrong):
    assert fault_of(wording.format(right), passage) is None
    assert reason(wording.format(wrong), passage) == "quantity"


@pytest.mark.parametrize(
    ("passage", "wording", "right", "wrong", "expected"),
    [
        (LABEL, "Gout can be treated with {}.", "zorvexin", "allopurinol", "name"),
        (LABEL, "Gout can be treated with {}.", "zorvexin", "zorvexan", "name"),
        (LABEL, "Pregnant women {} be given zorvexin.", "should never", "can", "opposite"),
        (LABEL, "Gout {} treated by zorvexin.", "is", "is not", "opposite"),
        (CHINESE, "怀孕的妇女{}使用洛维坦。", "不能", "可以", "opposite"),
        (CHINESE, "痛风患者可以用{}治疗。", "洛维坦", "别嘌醇", "name"),
    ],
)
def test_another_drug_or_the_opposite_is_dropped(passage, wording, right, wrong, expected):
    assert fault_of(wording.format(right), passage) is None
    assert reason(wording.format(wrong), passage) == expected


@pytest.mark.parametrize(
    ("passage", "rewrite", "expected"),
    [
        (LABEL, "", "malformed"),
        (LABEL, "Question: What does zorvexin treat?", "malformed"),
        (LABEL, "Question: Is zorvexin safe in pregnancy?\nAnswer: Yes.", "malformed"),
        (LABEL, "Gout is treated with zorvexin.<|im_end|>", "malformed"),
        (LABEL, "I’m sorry, but I cannot give advice on zorvexin.", "refusal"),
        (CHINESE, "抱歉，我无法改写关于洛维坦的内容。", "refusal"),
        (LABEL, "Zorvexin 用于治疗痛风。", "wrong_language"),
        (CHINESE, "洛维坦 is a drug that is used to treat gout.", "wrong_language"),
        (LABEL, LABEL.upper(), "copy"),
        (LABEL, "Zorvexin treats gout.", "copy"),
        (LABEL, "Question: What does the passage say?\nAnswer: It is on gout.", "leans_on_passage"),
        (CHINESE, "问：根据上文，洛维坦治什么？\n答：治疗痛风。", "leans_on_passage"),
        (LABEL, "Question: What does this drug treat?\nAnswer: It treats gout.", "no_subject"),
        (CHINESE, "问：该药用于治疗什么？\n答：用于治疗痛风。", "no_subject"),
        (LABEL, "For gout, adults get 500 mg two times a day.", "no_subject"),
        (LABEL, "Zorvexin is for gout. It will ease symptoms and improve life.", "addition"),
        (WEEKLY, "Methotrexate is started for only a few weeks.", "addition"),
        (CHINESE, "痛风患者用洛维坦治疗几个月。", "addition"),
    ],
)
def test_what_is_no_use_by_itself_is_dropped(passage, rewrite, expected):
    assert reason(rewrite, passage) == expected


def test_words_of_the_passage_itself_are_no_refusal():
    passage = "Patient: I can't sleep on zorvexin.\nDoctor: Insomnia is common with it."
    assert (
        fault_of("'I can't sleep,' says a patient, for zorvexin brings insomnia.", passage) is None
    )


@pytest.mark.parametrize(
    ("reply", "form", "expected"),
    [
        ("Sure! Here is the new text:\n\n**Gout** hurts.", "paraphrase", "Gout hurts."),
        ('"Count 10**9 cells, or 10**6."', "paraphrase", "Count 10**9 cells, or 10**6."),
        ("以下是改写后的内容：痛风很痛。", "paraphrase", "痛风很痛。"),
        ("**Q:** Why?\n\n**A:** Urate.\nQ2: And?", "question", "Question: Why?\nAnswer: Urate."),
        ("问题: 为何痛？答案：因为尿酸。", "question", "问：为何痛？\n答：因为尿酸。"),
        ('Q: "Why?"\nA: "Urate."', "question", "Question: Why?\nAnswer: Urate."),
        ("Gout hurts.", "question", None),
    ],
)
def test_a_reply_is_read_as_models_write_it(reply, form, expected):
    assert text_of(reply, form) == expected


PIECES = ["Question: ", "Answer: ", "问：", "答：", "\n", "?", ". ", "zorvexin ", "not ", "0", "5 "]
PIECES += ["mg ", "每日", "一", "天", "洛维坦", "–", "daily ", "…", "\x0c"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(texts, st.sampled_from([LABEL, CHINESE]) | texts)
def test_any_reply_gets_a_verdict(reply, passage):
    fault_of(reply, passage)
    question = text_of(reply, "question")
    if question:
        assert parts_of(question).question
        fault_of(question, passage)
