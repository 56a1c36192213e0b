"""Names in Chinese characters with no Han surname. The list of their parts is model-written."""

import re
from collections.abc import Iterator

from data_prep.corpus.text.identifiers.chinese import cues
from data_prep.corpus.text.identifiers.chinese.lexicon import (
    FOREIGN_SOUNDS,
    NO_PERSON_AFTER,
    word_length,
)
from data_prep.corpus.text.identifiers.chinese.reading import Place
from data_prep.corpus.text.identifiers.spans import one_of
from tcrag_core.text.language import HAN

# Most Tibetan, Uyghur and Mongolian names are put together from a few such parts.
_PARTS = """扎西 卓玛 次仁 旦增 丹增 格桑 多吉 洛桑 索朗 央金 拉姆 旺堆 顿珠 平措 德吉 卓嘎 达瓦
    普布 巴桑 才让 仁青 曲珍 白玛 尼玛 买买提 麦麦提 阿依古丽 古丽 阿不都 阿卜杜 艾力 艾合买提
    热依汗 吐尔逊 努尔 帕提古丽 玉素甫 巴特尔 其其格 乌云 格日勒 斯琴 高娃 朝鲁 娜仁 图雅 乌兰"""
_OF_PARTS = re.compile(f"{one_of(_PARTS)}{{1,3}}")
# Such a name fills its clause, and the person's sex and age or people come next.
_INTRODUCED = re.compile(
    rf"(?<![{HAN}·])(?:患者|患儿|病人)?([{HAN}]{{2,6}}(?:·[{HAN}]{{1,6}}){{0,3}})"
    rf"[, ]{{1,2}}(?:[男女]性?[, ]{{1,2}}(?:\d{{1,3}} ?岁|[{HAN}]{{1,4}}族)|[{HAN}]{{1,3}}籍[,。])"
)
_NO_NAME = re.compile("患|病|[男女]|[一某该本此]|[老中青少成]年|[岁例儿者人族婚]$")


def minority_names(text: str) -> Iterator[Place]:
    for found in _OF_PARTS.finditer(text):
        start, end = found.span()
        is_whole = word_length(text, start) <= end - start and not NO_PERSON_AFTER.match(text, end)
        has_cue = cues.DETAILS.match(text, end) or cues.VERB.match(text, end)
        if is_whole and (end - start > 2 or has_cue):
            yield start, end
    if "岁" in text or "族" in text or "籍" in text:
        for found in _INTRODUCED.finditer(text):
            name = found[1]
            is_foreign = sum(character in FOREIGN_SOUNDS for character in name) > 1
            is_spelt = is_foreign or not _has_a_word(name)
            if "·" in name or (is_spelt and not _NO_NAME.search(name)):
                yield found.span(1)


def _has_a_word(name: str) -> bool:
    return any(word_length(name, start) for start in range(len(name)))
