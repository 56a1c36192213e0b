"""Keep what identifies a patient out of metadata, which is listed and shown in citations.

That means record numbers, birth dates, addresses, phone numbers and e-mail addresses, and a name
beside any of these or beside a sex. It goes by key names and patterns, so it is no
de-identification.
"""

import re
from collections import Counter
from functools import lru_cache

from data_prep.corpus.text.identifiers import mask
from data_prep.readers.metadata import Metadata

_IDENTIFYING_KEY = re.compile(
    r"(?:^|_)(?:mrn|ssn|dob|dod|birth(?:day|date)?(?!_?weight)|surname|address|street|postcode|zip"
    r"|zipcode|phone|telephone|mobile|e_?mail|passport|nhs_(?:no|number)|next_of_kin"
    r"|(?:first|last|full|given|family|middle|maiden|person|patient|pt)_?name"
    r"|(?:patient|subject|person|hadm|stay|icustay|encounter|visit|admission|hospital|record"
    r"|account|national|insurance|bed)\w*?(?:id|no|number))(?:_|$)"
    r"|^(?:patient|uniquepid|bed|患者|病人)$"
    r"|姓名|身份证|住院号|病[历案例]号|门诊号|就诊卡|医保|社保|床号|电话|手机|住址|地址|邮箱|出生日|生日"
    r"|(?:患者|病人)(?:id|编号)"
)
_SEX = frozenset(("sex", "gender", "性别"))  # A table of doses has an age too, but seldom a sex.
_NAMES = frozenset(("name", "title", "名称", "名字"))
_PUBLIC_NUMBERS = ("doi", "pmid", "set_id")


def personal_keys(metadata: Metadata, is_record: bool) -> list[str]:
    """A drug has a `name` too, so that counts only beside a person's other details."""
    found = {key for key, value in metadata.items() if _identifies(key, value)}
    is_of_a_person = any(map(_is_identifying_key, found)) or not _SEX.isdisjoint(metadata)
    if is_of_a_person:
        found |= _NAMES if is_record else _NAMES - {"title"}
    return [key for key in metadata if key in found]


@lru_cache(maxsize=4096)
def _identifies(key: str, value: str) -> bool:
    if key in _PUBLIC_NUMBERS or key == "supersedes":
        return False
    return _is_identifying_key(key) or mask(value, Counter(), titles=False) != value


@lru_cache(maxsize=4096)
def _is_identifying_key(key: str) -> bool:
    return _IDENTIFYING_KEY.search(key) is not None
