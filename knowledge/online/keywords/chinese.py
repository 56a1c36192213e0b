"""The terms of a query that are written in Chinese. The lists are model-written."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tcrag_core.text.language import HAN
from tcrag_core.text.terms.term import Kind, Term

# A letter or a number belongs to the name in 2型糖尿病, 维生素K, B细胞 and 21三体.
_RUN = re.compile(
    f"(?:[{HAN}]|(?<![A-Za-z0-9])(?:[0-9]{{1,2}}|[A-Z]|[IV]{{2,3}})-?(?=型|期|级|细胞|三体|族)"
    "|(?<=维生素)[A-K][0-9]{0,2}(?![A-Za-z]))+"
)
_FILLERS = frozenset(
    """的 了 是 有 吗 呢 啊 吧 呀 和 与 或 及 我 你 您 她 它 请 问 会 能 要 在 该 吃 用 对 把 被 给
    让 就 都 也 还 很 又 再 不 没 时 后 因 查 伴 等 为 从 到 做 得 患 这 那 想 男 女 岁 号 个 应 需
    患者 病人 医生 大夫 请问 你好 您好 谢谢 是否 能否 可以 可否 能不能 不能 需要 应该 应当 怎么办
    有没有 没有 服用 使用 应用 口服 正在 目前 长期 既往 病史 入院 住院 出院 就诊 门诊 出现 发现 进行
    知道 感觉 觉得 期间 时候 男性 女性 先生 女士 最近 一下 一起 同时 情况 问题 合并 患有 考虑 建议
    服 现 主诉 现病史 可能 一直 有点 什么样 多久 多少 多大 方法 医院 导致 引起 很多 许多
    比较 爸爸 妈妈 父亲 母亲 爷爷 奶奶 儿子 女儿 老公 老婆 妻子 丈夫 朋友""".split()  # noqa: SIM905
)
_ASPECTS = frozenset(
    """治疗 剂量 用量 用法 用药 药物 症状 诊断 病因 原因 副作用 不良反应 相互作用 禁忌 禁忌症 禁忌证
    适应症 适应证 并发症 预防 预后 指南 检查 停用 停药 调整 减量 安全 风险 机制 作用 标准 表现 首选
    方案 效果 疗效 注意 注意事项 最大 影响 临床 筛查 监测""".split()  # noqa: SIM905
)
# These are jieba's tags for pronouns, conjunctions, adverbs, times, amounts and the like.
_FILLER_TAGS = ("r", "c", "p", "d", "t", "f", "u", "y", "e", "o")
_AMOUNT = re.compile("[一二两三四五六七八九十几半多].*[年月日天周次片粒个些点种度下]$")
_DRUG = re.compile(
    "(?:霉素|西林|沙星|环素|他汀|沙坦|普利|洛尔|地平|双胍|列净|列汀|沙班|加群|肝素|岛素|单抗|替尼|唑"
    "|韦|洛芬|匹林|法林|格雷|瑞洛|西泮|西汀|司他|莫司|昔芬|鲁肽|塞米|噻嗪|米松|尼松|吗啡|卡因|高辛"
    "|法辛|碘酮|蝶呤|嘌醇|仙碱|基酚|培南|铂|疫苗|胶囊|颗粒"
    "|糖浆|[^图照]片|..[药丸酊膏]|..(?<!维生)素|...[液散剂汤])$|^头孢.."
)
_CONDITION = re.compile(
    "(?:[病症炎癌瘤疹痛癣疮]|综合[征症]|衰竭|不全|梗死|梗塞|栓塞|血栓|出血|感染|中毒|溃疡|结石|硬化"
    "|骨折|贫血|哮喘|癫痫|痛风|卒中|中风|[高低]血[压糖脂]|房颤|心衰|肾衰|[甲乙丙]肝|结核|休克|昏迷"
    "|过敏|缺乏|障碍|失常|黄疸|甲亢|甲减|流感|感冒|腹泻|发热|咳嗽|疏松|水肿|抑郁|失眠|狼疮"
    "|紫癜|损伤|脱位|阻滞|畸形|异常|梗阻|惊厥)$"
)
_MEDICAL = re.compile(
    "[肝肾肺胃肠脑胆胰脾骨血尿孕娠腺酶菌]|哺乳|儿童|患儿|婴儿|新生儿|老年|透析|手术|维生素|心[脏肌率]"
)
# Other drugs are spelt by their sound, mostly with these characters: 左乙拉西坦.
_SOUND = re.compile(
    "[阿胺奥巴苯吡布达啶尔伐非芬呋氟格磺甲卡喹拉莱利林氯罗洛美咪米莫那奈尼诺哌匹普嗪曲瑞噻沙司斯酸坦特"
    "替酮妥西昔硝依乙酯唑钠钾钙醇酚苷碱肽汀吲哚嘧腈酰烷溴羟氨纳]"
)
_GOES_ON = re.compile("(?:性|型|氏|期|级|细胞|功能|^非.?)$")  # 急性, 2型 and 唐氏 end no name.
# Here a filler character is part of a name: 他汀, 噻吗洛尔, 对乙酰氨基酚, 心律不齐.
_INSIDE_A_NAME = re.compile(
    f"[他吗那得]{_SOUND.pattern}|他[克喷]|对[乙氨]|不[全良齐足孕育耐稳张宁]|(?<=[卡待洛啡妥])因"
    f"|(?<={_SOUND.pattern})[那得]|(?<=获)得"
)
TAKING = ("服", "用", "吃")
_HAVING = ("患", "有", "得了", "诊断为", "确诊", "治疗")
_LONGEST_NAME = 12


class Piece(NamedTuple):
    """A word of jieba's dictionary, or one character of a word that it does not know."""

    text: str
    tag: str
    start: int


def pieces(text: str, *, guess: bool) -> Iterator[Piece]:
    """With `guess`, jieba also joins unknown characters. It finds people so, and garbles drugs."""
    import rjieba  # Its dictionary takes a moment to load.

    start = 0
    for word, tag in rjieba.tag(text, guess):
        yield Piece(word, tag, start)
        start += len(word)


def kind_of(word: str) -> Kind:
    if word in _ASPECTS:
        return Kind.ASPECT
    if _DRUG.search(word):
        return Kind.DRUG
    if _CONDITION.search(word):
        return Kind.CONDITION
    return Kind.MEDICAL if _MEDICAL.search(word) else Kind.UNKNOWN


def is_filler(piece: Piece) -> bool:
    if piece.text in _FILLERS or (piece.tag == "m" and _AMOUNT.match(piece.text)):
        return True
    is_unknown_word = len(piece.text) > 1 and kind_of(piece.text) is Kind.UNKNOWN
    return is_unknown_word and piece.tag.startswith(_FILLER_TAGS)


def chinese_terms(text: str) -> list[Term]:
    """jieba cuts 二甲双胍 into three, so pieces are joined again until they make a name."""
    terms: list[Term] = []
    for run in _RUN.finditer(text):
        for name in _names(run[0]):
            written = "".join(piece.text for piece in name)
            if not written:
                continue
            start = run.start() + name[0].start
            kind = _kind_in_place(written, text, start)
            if kind is Kind.UNKNOWN and terms and _is_medical_up_to(terms[-1], start):
                kind = Kind.MEDICAL  # It is the rest of a longer name, as in 皮肤 白喉.
            if len(written) > 1 or kind_of(written) is Kind.MEDICAL:
                terms.append(Term(written, kind, start))
    return terms


def _is_medical_up_to(term: Term, position: int) -> bool:
    return term.kind is Kind.MEDICAL and term.start + len(term.text) == position


def _kind_in_place(name: str, text: str, start: int) -> Kind:
    """A name that no list knows may be spelt as a drug is, or be taken or had by the patient."""
    kind = kind_of(name)
    if kind is not Kind.UNKNOWN:
        return kind
    if len(name) > 3 and len(_SOUND.findall(name)) >= 2:
        return Kind.DRUG
    return Kind.MEDICAL if text.endswith(TAKING + _HAVING, 0, start) else Kind.UNKNOWN


def _names(run: str) -> Iterator[list[Piece]]:
    name: list[Piece] = []
    for piece in pieces(run, guess=False):
        is_pronoun = piece.text == "他" and not name
        is_in_a_name = len(piece.text) == 1 and _INSIDE_A_NAME.match(run, piece.start)
        if (is_pronoun or is_filler(piece)) and not is_in_a_name:
            yield name
            name = []
        elif name and _starts_anew(name, piece):
            yield name
            name = [piece]
        else:
            name.append(piece)
    yield name


def _starts_anew(name: list[Piece], piece: Piece) -> bool:
    so_far = "".join(each.text for each in name)
    its_kind = kind_of(piece.text)
    is_complete = kind_of(so_far) in (Kind.DRUG, Kind.CONDITION, Kind.ASPECT)
    if is_complete or its_kind is Kind.ASPECT or len(so_far) >= _LONGEST_NAME:
        # One more character may still belong to it: 奥司他 韦, 高血压 病, 感染 性.
        is_ending = its_kind in (Kind.DRUG, Kind.CONDITION) or _SOUND.match(piece.text)
        return not (len(piece.text) == 1 and (is_ending or piece.text in "性片"))
    has_a_lone_character = len(name[-1].text) == 1 or len(piece.text) == 1
    if _GOES_ON.search(so_far) or piece.text.startswith("性") or has_a_lone_character:
        return False
    # Two words of the dictionary are one name only if the second ends it: 克拉 霉素, 心力 衰竭.
    is_an_ending = its_kind in (Kind.DRUG, Kind.CONDITION) and name[-1].tag.startswith(("n", "b"))
    is_a_group = kind_of(name[-1].text) is Kind.MEDICAL and len(piece.text) > 2
    return not is_an_ending or is_a_group
