"""Tell a brand such as 韦瑞德 from a person, by the words around it."""

import re

from data_prep.corpus.text.identifiers.spans import one_of
from tcrag_core.text.language import HAN

_GIVING = """服 吃 喝 用 予 予以 开 停 加 涂 抹 贴 含 输 买 注射 静滴 静推 泵入 雾化 吸入 外敷 改为
    改成 换成 换为 继续 联合 带药 用药 药物 方案 处方 医嘱 治疗
    商品名 通用名 药品名称 药名 药品 别名"""
_ITEM = rf"[{HAN}]{{2,8}}[ \da-zA-Zμ./]{{0,16}}(?:[、和或及与+]|(?<=[a-z]),)"
_BEFORE = re.compile(
    rf"{one_of(_GIVING)}(?<!说服)(?<!参加)(?:[了过着上的点些是: ]{{0,3}})(?:{_ITEM}){{0,4}}\Z"
)
_USES = """口服 静滴 静推 静脉滴注 泵入 皮下注射 肌注 雾化 外用 每日 每天一 一天一 一天两 一天三
    的副作用 副作用 的剂量 的用量 的说明书 的效果 的疗效 效果 加量 减量 停药 多少钱 能吃 能一起
    可以吃 怎么吃 能长期 可以长期 还能吃 还要吃 管用 有用 这个药 这种药 是新药 是什么药 是一种
    治疗效果 已输 已停 已用 缓释 胶囊 软膏 滴眼液 是什么 能不能吃 能不能空 能不能长 能空腹 能治
    可治 可以治 属于 有什么副 有副作用 的不良反应 联合 合用 联用 同服 的半衰期 的作用 的用法
    主要用于 用于 适用于 可用于 改为 换成 导致 引起 每天两 每天三 每次 ,每次 ,每日 ,一次 ,一日"""
_DOSE = r" ?[\d.半一两]{1,6} ?(?:[mμu]?g|ml|i?u|毫[克升]|[克片粒袋支]|单位)(?![a-z])"
_AFTER = re.compile(
    rf"{_DOSE}|{one_of(_USES)}(?!(?:(?<=口服|静滴|静推|泵入|肌注|雾化|外用|注射|滴注))[{HAN}]{{2}})"
    rf"|[和与跟][{HAN}]{{2,8}}(?:一起[吃服用]|同服|合用|联用)|\([{HAN}]{{2,10}}\){_DOSE}",
    re.IGNORECASE,
)
_DOSED = re.compile(_DOSE, re.IGNORECASE)
_LOOK_BACK = 60


def is_dosed(text: str, end: int) -> bool:
    return _DOSED.match(text, end) is not None


def is_a_remedy(text: str, start: int, end: int) -> bool:
    """Whether the word is taken, prescribed or dosed, also as one of a list of drugs."""
    is_an_allergen = text.endswith("对", 0, start) and text.startswith("过敏", end)
    return is_an_allergen or bool(
        _AFTER.match(text, end) or _BEFORE.search(text, max(0, start - _LOOK_BACK), start)
    )
