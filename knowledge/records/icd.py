"""ICD codes, and their translation from ICD-10-CM to ICD-9-CM (section 8.7.2)."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tcrag_core.errors import TcragError

_ICD9 = re.compile(r"(?:\d{3}|V\d\d)(?:\.\d{0,2})?|E\d{3}(?:\.\d?)?")
_ICD10 = re.compile(r"[A-Z]\d[0-9A-Z](?:\.[0-9A-Z]{0,4})?")


class _Option(NamedTuple):
    """An ICD-9 code that an ICD-10 code may become. The least option is the best."""

    is_approximate: bool
    needs_second_code: bool
    minus_uses: int
    icd9: str


def dotted_version(code: str) -> int | None:
    """Which ICD a code with its dot belongs to. E980.2 is ICD-9, and E87.1 is ICD-10."""
    if _ICD9.fullmatch(code):
        return 9
    if _ICD10.fullmatch(code):
        return 10
    return None


def stated_version(cell: str) -> int:
    """The version that MIMIC-IV's `icd_version` column states."""
    return 10 if cell == "10" else 9


def category(icd9: str) -> str:
    return icd9[:4] if icd9.startswith("E") else icd9[:3]


def stem(code: str, version: int) -> str:
    """The part of a code that stands before its dot."""
    return category(code) if version == 9 else code[:3]


def with_dot(code: str, version: int) -> str:
    before = stem(code, version)
    after = code[len(before) :]
    return f"{before}.{after}".rstrip(".")


def restore_zeros(codes: Sequence[str], source: str) -> list[str]:
    """Undo a spreadsheet's loss of leading zeros: `389` is 038.9 or 389, and `42` is 004.2 or 042.

    The mapping is published in the order of its codes. So each code gets the least of its
    possible forms that does not sort before the code above it.
    """
    numeric = [code for code in codes if code.isdecimal()]
    has_zeros = any(code.startswith("0") for code in numeric)
    needs_none = all(len(code) > 2 for code in numeric) and numeric == sorted(numeric)
    if has_zeros or needs_none:
        return list(codes)

    widths_differ = len({len(code) for code in numeric}) > 1
    was_sorted_by_value = widths_differ and numeric == sorted(numeric, key=int)
    restored = []
    previous = "001"
    for code in codes:
        if not code.isdecimal():
            restored.append(code)
            continue
        forms = [code.zfill(width) for width in (3, 4, 5) if width >= len(code)]
        fitting = [form for form in forms if form >= previous]
        if was_sorted_by_value or not fitting:
            raise TcragError(
                f"{source} has lost the leading zeros of its ICD-9 codes and their original "
                f"order, so {code} is ambiguous. Use the mapping as CMS publishes it."
            )
        previous = min(fitting)
        restored.append(previous)
    return restored


def icd10_to_icd9(gem: Sequence[tuple[str, str, str]], used: Mapping[str, int]) -> dict[str, str]:
    """Reverse (ICD-9, ICD-10, flags) rows, for whole ICD-10 codes and for their prefixes."""
    # 1. Choose an ICD-9 code for each ICD-10 code. An exact match wins, then one that needs no
    #    second code, then the one most `used` in the records.
    options: dict[str, list[_Option]] = defaultdict(list)
    for icd9, icd10, flags in gem:
        approximate, no_map, combination = [digit == "1" for digit in flags.zfill(5)[:3]]
        if no_map or icd10.upper() == "NODX":
            continue
        option = _Option(
            is_approximate=approximate,
            needs_second_code=combination,
            minus_uses=-used.get(icd9, 0),
            icd9=icd9,
        )
        options[icd10.upper()].append(option)
    whole_codes = {icd10: min(choices).icd9 for icd10, choices in options.items()}

    # 2. Gather the ICD-9 codes that lie under each prefix of an ICD-10 code.
    under_prefix: dict[str, list[str]] = defaultdict(list)
    for icd10, icd9 in whole_codes.items():
        for length in range(3, len(icd10)):
            under_prefix[icd10[:length]].append(icd9)

    # 3. A prefix gets the start that those codes share, or their commonest category if longer.
    prefixes = {}
    for prefix, codes in under_prefix.items():
        shared_start = os.path.commonprefix(codes)  # noqa: RUF071
        categories = Counter(category(code) for code in codes)
        commonest, _ = categories.most_common(1)[0]
        prefixes[prefix] = max(shared_start, commonest, key=len)
    return prefixes | whole_codes


def translate(icd10: str, table: Mapping[str, str]) -> str | None:
    """A code that the mapping lacks falls back on the category of its longest known prefix."""
    if icd10 in table:
        return table[icd10]
    for length in range(len(icd10) - 1, 2, -1):
        prefix = icd10[:length]
        if prefix in table:
            return category(table[prefix])
    return None
