"""Read a query about patients as concepts: its ICD codes and its phrases."""

import json
import re
import sqlite3

from knowledge.records.features import CODE, code_features, word_features
from knowledge.records.icd import dotted_version, translate

Concept = frozenset[str]  # the features of one code or phrase of a query

_MAX_CONCEPTS = 50
_CODE_LIKE = re.compile(r"(?<![0-9A-Za-z.])[A-Za-z]?\d[0-9A-Za-z]*(?:\.[0-9A-Za-z]+)?")
_DOTTED_ICD9 = re.compile(r"\d{3}\.\d\d?")
_ICD_NAME = re.compile(r"(?i)icd[- ]?(?:9|10)(?:-?cm)?\b")
_DENIAL = re.compile(r"(?i)\b(?:without|no|not)\b[^,;，；]*")
_BETWEEN_PHRASES = re.compile(r"(?i)[,;，；]|\b(?:and|with|plus|of|in|for|after)\b")


def query_concepts(query: str, database: sqlite3.Connection) -> list[Concept]:
    # 1. Take out the codes.
    codes, rest = _take_codes(query, database)
    # 2. Drop what the patient is said not to have.
    rest = _DENIAL.sub("", rest)
    # 3. Split what is left into phrases.
    phrases = [word_features(phrase) for phrase in _BETWEEN_PHRASES.split(rest)]
    distinct = dict.fromkeys([*codes, *phrases])
    return [concept for concept in distinct if concept][:_MAX_CONCEPTS]


def _take_codes(query: str, database: sqlite3.Connection) -> tuple[list[Concept], str]:
    """The query's codes, and its text with a comma in the place of each."""
    # A bare number counts as a code only if the query says ICD, or holds nothing but codes.
    has_words = bool(word_features(_CODE_LIKE.sub(" ", query)))
    numbers_are_codes = "icd" in query.lower() or not has_words
    codes: list[Concept] = []

    def replacement(match: re.Match[str]) -> str:
        typed = match[0].upper()
        is_bare_number = typed[0].isdigit() and not _DOTTED_ICD9.fullmatch(typed)
        if is_bare_number and not numbers_are_codes:
            # Keep the digit of `type 2`, but drop a measurement such as `120` or `65y`.
            return match[0] if len(typed) == 1 else " "
        features = _typed_code_features(typed, database)
        if not features:
            return match[0]
        codes.append(frozenset(features))
        return ","

    rest = _CODE_LIKE.sub(replacement, _ICD_NAME.sub(" ", query))
    return codes, rest


def _typed_code_features(typed: str, database: sqlite3.Connection) -> set[str]:
    """The features of a code as a user typed it, or none if it is no code after all."""
    code = typed.replace(".", "")
    if dotted_version(typed) == 9:
        return code_features(code, 9)

    has_dot = "." in typed
    is_known_icd9 = not has_dot and _is_known(f"{CODE}9:{code}", database)
    if is_known_icd9 or code.isdecimal():
        is_measurement = has_dot or len(code) < 3  # such as `7.2` or `65`
        return set() if is_measurement else code_features(code, 9)

    # It can only be ICD-10, which is searched as ICD-9 if the mapping has it.
    prefixes = [code[:length] for length in range(3, len(code) + 1)]
    select = "SELECT * FROM icd10 WHERE code IN (SELECT value FROM json_each(?))"
    to_icd9 = dict(database.execute(select, [json.dumps(prefixes)]))
    icd9 = translate(code, to_icd9)
    if icd9:
        return code_features(icd9, 9)
    return {feature for feature in code_features(code, 10) if _is_known(feature, database)}


def _is_known(feature: str, database: sqlite3.Connection) -> bool:
    """Whether any case has this feature."""
    select = "SELECT 1 FROM features WHERE name = ?"
    return database.execute(select, [feature]).fetchone() is not None
