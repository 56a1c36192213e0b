"""Every dose of a random table comes back with its own drug, patients, column and unit."""

import os
import re

import pytest

from data_prep.readers.reading import read_documents
from tests.support.dose_tables import UNITS, dose_table
from tests.support.table_files import SAVERS

# Set TCRAG_TEST_TABLES=1000 to search further.
SEEDS = range(int(os.environ.get("TCRAG_TEST_TABLES", "60")))
ANY_UNIT = re.compile("|".join(map(re.escape, sorted(UNITS, key=len, reverse=True))))


def rows_read(path):
    """Each row as its pieces: the titles and bands, then one piece for each cell."""
    documents = list(read_documents(path))
    if path.suffix == ".xlsx":
        return [[each.title, *each.text.split("\n")] for each in documents]
    return [re.split(" — |; ", line) for line in documents[0].text.split("\n")]


def found_with(number, rows, words):
    """What a reader would take this number for, with nothing but its own row to go by."""
    whole_number = re.compile(rf"(?<![\d.]){re.escape(number)}(?![\d.])")
    [(row, cell)] = [(row, cell) for row in rows for cell in row if whole_number.search(cell)]
    labels = [piece for piece in row if not re.search(r"\d\d", ANY_UNIT.sub("", piece))]
    context = " ".join([cell, *labels])
    return {
        "drug": {drug for drug in words["drugs"] if drug in context},
        "group": {group for group in words["groups"] if group in context},
        "column": {column for column in words["columns"] if column in cell},
        "unit": set(ANY_UNIT.findall(cell) or ANY_UNIT.findall(context)),
    }


@pytest.mark.parametrize("suffix", SAVERS)
def test_every_dose_keeps_its_drug_group_column_and_unit(tmp_path, suffix):
    for seed in SEEDS:
        table = dose_table(seed)
        path = tmp_path / f"{seed}{suffix}"
        SAVERS[suffix](table, path)
        rows = rows_read(path)
        for dose in table.doses:
            expected = {name: {getattr(dose, name)} for name in ("drug", "group", "column", "unit")}
            assert found_with(dose.number, rows, table.words) == expected, (seed, table.layout)
        struck = sum(style == "struck" for box in table.boxes for _, style in box.runs)
        assert str(rows).count("~~7~~") == struck, seed
