"""Recognise the releases' tables by their columns, and stage the few columns that are used."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from data_prep.readers.document import Unreadable
from data_prep.readers.fields import as_text, key_of
from data_prep.readers.files import file_type, read_lines
from data_prep.readers.reading import holds_records, read_records
from knowledge.store.staging import StagedRow

# The first table whose columns a file has is taken. A staged row is [table, *those columns].
TABLES = {
    "admission": "hadm_id subject_id admittime dischtime hospital_expire_flag",
    "patient3": "subject_id gender dob",
    "patient4": "subject_id gender anchor_age anchor_year",
    "diagnosis3": "hadm_id seq_num icd9_code",
    "diagnosis4": "hadm_id seq_num icd_code icd_version",
    "title3": "icd9_code long_title",
    "title4": "icd_code long_title icd_version",
    "prescription": "hadm_id drug drug_type",
    "stay": "patientunitstayid uniquepid gender age hospitaladmitoffset hospitaldischargeoffset "
    "hospitaldischargestatus apacheadmissiondx",
    "stay_diagnosis": "patientunitstayid diagnosisstring icd9code diagnosispriority",
    "stay_admission": "patientunitstayid admitdxpath admitdxname",
    "gem": "icd9cm icd10cm flags",
}
_GEM_LINE = re.compile(r"([VE]?\d{2,5}) +([A-Z]\w+) +(\d{5})\s*")  # CMS's own I9gem.txt


def parse_records(path: Path) -> Iterator[StagedRow]:
    if not holds_records(path):
        yield from _gem_text(path)
        return
    if "procedure" in path.name.lower():  # MIMIC-III gives these the columns of diagnoses
        raise Unreadable(path, "procedures are not used")
    records = read_records(path)
    if (first := next(records, None)) is None:
        return  # a header alone, as the demo's NOTEEVENTS.csv is
    present = {key_of(column): column for column in first.fields}
    for table, wanted in TABLES.items():
        if all(key_of(column) in present for column in wanted.split()):
            columns = [present[key_of(column)] for column in wanted.split()]
            for record in chain([first], records):
                yield [table, *(as_text(record.fields.get(column)) for column in columns)]
            return
    raise Unreadable(path, "not one of the tables of MIMIC, eICU or the ICD mapping that are used")


def _gem_text(path: Path) -> Iterator[StagedRow]:
    lines = (
        (line for line in read_lines(path) if line.strip()) if file_type(path) == ".txt" else [""]
    )
    for line in lines:
        if not (match := _GEM_LINE.fullmatch(line)):
            raise Unreadable(path, "not a table")
        yield ["gem", *match.groups()]
