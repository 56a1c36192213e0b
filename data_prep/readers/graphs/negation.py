"""The ways in which a graph says that something is not so.

A row may deny its own edge, as `negated: true` does. Such a row is left out. A relation may also be
negative in itself, as `contraindication` is. Such an edge is a fact, and its wording must survive.

A row denies its edge in one of four ways:
- A flag such as `negated`, `is_negative` or `是否否定` has any value but a plain no.
- A verdict says no, as in `qualifier: NOT`, `polarity: -`, `label: 0` or `frequency: 0/12`.
- Its relation has a prefix, as in SemMedDB's `NEG_TREATS` or the Gene Ontology's `NOT|enables`.
- Another cell only forbids, such as `禁用` or `contraindicated` under `note`.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from data_prep.readers.document import Record
from data_prep.readers.fields import key_of
from data_prep.readers.graphs.rows import cell_line

# In a flag, any value but these denies the row, so that an unknown word never makes a fact.
_FLAG = re.compile(r".*(?:negated|negation|否定).*|(?:is)?(?:negative|negate|neg|not)(?:flag)?")
_EDGE_FLAG = re.compile(r"(?:is)?(?:absent|excluded|refuted|denied|false)|(?:是否)?(?:阴性|排除)")
_UNSET = {
    *("", "false", "f", "no", "n", "0", "0.0", "-", "none", "null", "nan", "na", "n/a", "\\n"),
    *("affirmed", "affirmative", "positive", "pos", "否", "无", "假", "肯定"),
}

# A verdict may hold many things, of which only some deny the row.
_VERDICT = re.compile(r".*(?:qualifiers?|polarity|assertion(?:status|type)?)|极性")
_EDGE_VERDICT = re.compile(
    r"(?:is)?(?:true|valid|positive|present|affirmed|asserted|correct)"
    r"|label|sign|truth|holds|exists|status|certainty|factuality|modality|modifier|frequency"
    r"|(?:是否)?(?:成立|正确|存在|肯定|有效)|标签|状态"
)
_DENYING_VALUE = re.compile(
    r"(?:.*[|,;] ?)?(?:not|no|never|false|neg|negative|negated|absent|refuted|excluded)(?:[\W_].*)?"
    r"|[nf]|0(?:\.0|%|/\d+)?|[-−]1(?:\.0)?|ruled[ _]out"
    r"|hp:0040285"  # The Human Phenotype Ontology gives this frequency to an excluded sign.
    r"|[否无假负]|(?:不(?!良)|[非未]).*|否定|阴性|排除|错误|负向|无效"
)
_SIGNED = ("polarity", "sign", "极性")  # Elsewhere, a dash stands for an empty cell.

# SemMedDB writes NEG_TREATS, and the Gene Ontology writes NOT|enables.
_DENYING_PREFIX = re.compile(r"neg(?:ated)?[_: -]|not\||[!¬~]", re.IGNORECASE)

_PROHIBITION = re.compile(
    r"[禁忌慎停]用|禁忌[症证]?|禁止(?:使用)?|避免(?:使用)?|不(?:推荐|建议|宜|可)(?:使?用)?|无效"
    r"|contra-?indicat(?:ed|ion)|avoid|do not use|ineffective|not (?:recommended|indicated)"
)
_NEGATIVE_RELATION = re.compile(
    r"(?<![a-z])(?:not?|non|never|cannot|without|absent|lacks?|avoids?|negative)(?![a-z])"
    r"|contra-?indicat|[禁忌慎勿无未]|不(?!良)|避免|排除|阴性"
)


class Denial(NamedTuple):
    """The columns with which a table can deny one of its rows."""

    flags: tuple[str, ...]
    verdicts: tuple[str, ...]

    def applies_to(self, record: Record) -> bool:
        for column in self.flags:
            if cell_line(record, column).casefold() not in _UNSET:
                return True
        for column in self.verdicts:
            value = cell_line(record, column).casefold()
            is_minus = value in ("-", "−") and key_of(column) in _SIGNED
            if is_minus or _DENYING_VALUE.fullmatch(value):
                return True
        return False


def node_denial(columns: Iterable[str]) -> Denial:
    """Fewer names count than for edges: an entity's `status` or `label` denies nothing."""
    names = list(columns)
    return Denial(flags=_matching(names, _FLAG), verdicts=_matching(names, _VERDICT))


def edge_denial(columns: Iterable[str]) -> Denial:
    names = list(columns)
    return Denial(
        flags=_matching(names, _FLAG, _EDGE_FLAG),
        verdicts=_matching(names, _VERDICT, _EDGE_VERDICT),
    )


def has_denying_prefix(relation: str) -> bool:
    return _DENYING_PREFIX.match(relation) is not None


def is_prohibition(cell: str) -> bool:
    """Whether a cell only says `禁用` or the like, which turns round the link in its row."""
    return _PROHIBITION.fullmatch(cell.casefold().strip("。. ")) is not None


def is_negative(relation: str) -> bool:
    """Whether a relation warns or denies in its own words, as `phenotype absent` and `忌吃` do."""
    return _NEGATIVE_RELATION.search(relation.casefold()) is not None


def _matching(columns: list[str], *patterns: re.Pattern[str]) -> tuple[str, ...]:
    return tuple(
        column
        for column in columns
        if any(pattern.fullmatch(key_of(column)) for pattern in patterns)
    )
