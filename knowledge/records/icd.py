"""ICD codes, and their translation from ICD-10-CM to ICD-9-CM (section 8.7.2)."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from tcrag_core.errors import TcragError

_ICD9 = re.compile(r"(?:\d{3}|V\d\d)(?:\.\d{0,2})?|E\d{3}(?:\.\d?)?")
_ICD10 = re.compile(r"[A-Z]\d[0-9A-Z](?:\.[0-9A-Z]{0,4})?")


def dotted_version(code: str) -> int | None:
    """Which ICD a code with its dot belongs to. E980.2 is ICD-9, and E87.1 is ICD-10."""
    return 9 if _ICD9.fullmatch(code) else 10 if _ICD10.fullmatch(code) else None


def category(icd9: str) -> str:
    return icd9[:4] if icd9.startswith("E") else icd9[:3]


def with_dot(code: str, version: int) -> str:
    stem = category(code) if version == 9 else code[:3]
    return f"{stem}.{code[len(stem) :]}".rstrip(".")


def restore_zeros(codes: Sequence[str], source: str) -> list[str]:
    """Undo a spreadsheet's loss of leading zeros: `389` is 038.9 or 389, and `42` is 004.2 or 042.

    The mapping is published in the order of its codes, so each is the first that can follow.
    """
    numeric = [code for code in codes if code.isdecimal()]
    if any(code.startswith("0") for code in numeric):
        return list(codes)
    if all(len(code) > 2 for code in numeric) and numeric == sorted(numeric):
        return list(codes)
    by_value = any(len(a) != len(b) for a, b in pairwise(numeric))
    by_value &= numeric == sorted(numeric, key=int)
    restored, previous = [], "001"
    for code in codes:
        if code.isdecimal():
            widths = range(max(3, len(code)), 6)
            fitting = [padded for n in widths if (padded := code.zfill(n)) >= previous]
            if by_value or not fitting:
                raise TcragError(
                    f"{source} has lost the leading zeros of its ICD-9 codes and their original "
                    f"order, so {code} is ambiguous. Use the mapping as CMS publishes it."
                )
            code = previous = min(fitting)
        restored.append(code)
    return restored


def icd10_to_icd9(gem: Sequence[tuple[str, str, str]], used: Mapping[str, int]) -> dict[str, str]:
    """Reverse (ICD-9, ICD-10, flags) rows, for whole ICD-10 codes and for their prefixes.

    Of several ICD-9 codes an exact match wins, then one that needs no second code, then the one
    most `used` in the records. A prefix gets what its codes share, or their commonest category.
    """
    options: dict[str, list[tuple[bool, bool, int, str]]] = defaultdict(list)
    for icd9, icd10, raw in gem:
        approximate, no_map, combination = (flag == "1" for flag in raw.zfill(5)[:3])
        if not no_map and icd10.upper() != "NODX":
            options[icd10.upper()].append((approximate, combination, -used.get(icd9, 0), icd9))
    whole = {icd10: min(choices)[-1] for icd10, choices in options.items()}
    below: dict[str, list[str]] = defaultdict(list)
    for icd10, icd9 in whole.items():
        for length in range(3, len(icd10)):
            below[icd10[:length]].append(icd9)
    prefixes = {}
    for prefix, codes in below.items():
        commonest = Counter(map(category, codes)).most_common(1)[0][0]
        prefixes[prefix] = max(os.path.commonprefix(codes), commonest, key=len)  # noqa: RUF071
    return prefixes | whole


def translate(icd10: str, table: Mapping[str, str]) -> str | None:
    """A code that the mapping lacks falls back on the category of its longest known prefix."""
    if icd10 in table:
        return table[icd10]
    known = (icd10[:n] for n in range(len(icd10) - 1, 2, -1) if icd10[:n] in table)
    return next((category(table[prefix]) for prefix in known), None)
