"""Dose tables of random layouts, each with the facts that a reader must find in it again."""

import random
from dataclasses import dataclass, field

WORDS = {
    "en": {
        "drugs": ["Ambrelin", "Corvazide", "Delmoxan", "Ferotide", "Ganeprost", "Hexulamab"],
        "groups": ["Adult", "Child", "Newborn"],
        "columns": ["Starting dose", "Daily limit", "Usual dose", "Top-up"],
        "drug": "Drug",
        "group": "Group",
        "title": "Doses for the ward",
        "in": ", in ",
    },
    "zh": {
        "drugs": ["安博林", "科伐嗪", "德莫生", "非洛肽", "加奈前", "合舒单抗"],
        "groups": ["成人", "儿童", "新生儿"],
        "columns": ["起始剂量", "每日上限", "常用量", "追加"],
        "drug": "药品",
        "group": "人群",
        "title": "病区用药一览",
        "in": "，单位 ",
    },
}
# A run is its text and its style. In the Symbol font, `m` shows as µ.
UNITS = {
    "mg": [("mg", "")],
    "mL": [("mL", "")],
    "µg": [("m", "symbol"), ("g", "")],
    "µg/kg/min": [("m", "symbol"), ("g/kg/min", "")],
    "mg/m²": [("mg/m", ""), ("2", "raised")],
    "× 10⁶ IU": [("× 10", ""), ("6", "raised"), (" IU", "")],
}


@dataclass
class Box:
    row: int
    column: int
    runs: list
    rows: int = 1
    columns: int = 1
    is_header: bool = False


@dataclass(frozen=True)
class Dose:
    number: str
    drug: str
    group: str
    column: str
    unit: str


@dataclass
class DoseTable:
    words: dict
    layout: dict
    boxes: list = field(default_factory=list)
    doses: list = field(default_factory=list)
    height: int = 0
    width: int = 0


def dose_table(seed):
    chance = random.Random(seed)
    layout = {
        "drug": chance.choice(["column", "column", "merged", "blank", "band", "title"]),
        "unit": chance.choice(["cell", "header", "row", "title"]),
        "title": chance.random() < 0.3,
        "bold": chance.random() < 0.5,
        "three_rules": chance.random() < 0.4,
    }
    by_column = layout["drug"] == "column"
    layout["group"] = chance.choice(["above", "second table"]) if by_column else "side"
    table = DoseTable(WORDS[chance.choice(["en", "zh"])], layout)
    _Builder(table, chance).build()
    return table


class _Builder:
    def __init__(self, table, chance):
        self.table = table
        self.chance = chance
        self.layout = table.layout
        self.words = table.words
        count = 1 if self.layout["drug"] == "title" else chance.randint(2, 4)
        self.drugs = chance.sample(self.words["drugs"], count)
        self.groups = chance.sample(self.words["groups"], 2)
        self.columns = chance.sample(self.words["columns"], 2)
        shared_unit = chance.choice(list(UNITS))
        self.units = {
            column: shared_unit if self.layout["unit"] == "title" else chance.choice(list(UNITS))
            for column in self.columns
        }
        self.numbers = iter(chance.sample(range(101, 999, 2), 100))
        self.labels = {
            "column": ["drug"],
            "merged": ["drug", "group"],
            "blank": ["drug", "group"],
            "band": ["group"],
            "title": ["group"],
        }[self.layout["drug"]]
        groups_across = 2 if self.layout["group"] == "above" else 1
        table.width = len(self.labels) + len(self.columns) * groups_across

    def build(self):
        self.title()
        if self.layout["group"] == "side":
            self.header([""])
            for drug in self.drugs:
                self.rows_of(drug)
            return
        parts = [self.groups] if self.layout["group"] == "above" else [[g] for g in self.groups]
        for groups in parts:
            self.header(groups)
            for drug in self.drugs:
                self.put(0, [(drug, "")])
                self.doses(drug, groups)

    def put(self, column, runs, **settings):
        self.table.boxes.append(Box(self.table.height, column, runs, **settings))

    def title(self):
        holds_drug = self.layout["drug"] == "title"
        runs = [(self.drugs[0] if holds_drug else self.words["title"], "")]
        if self.layout["unit"] == "title":
            runs += [(self.words["in"], ""), *UNITS[self.units[self.columns[0]]]]
        if holds_drug or len(runs) > 1 or self.layout["title"]:
            self.put(0, runs, columns=self.table.width)
            self.table.height += 1

    def header(self, groups):
        depth = len(groups)
        start = len(self.labels)
        for column, label in enumerate(self.labels):
            self.put(column, [(self.words[label], "")], rows=depth, is_header=True)
        if depth == 2:
            for index, group in enumerate(groups):
                self.put(start + 2 * index, [(group, "")], columns=2, is_header=True)
            self.table.height += 1
        for index, name in enumerate(self.columns * depth):
            runs = [(name if depth == 2 else f"{groups[0]} {name}".strip(), "")]
            if self.layout["unit"] == "header":
                runs += [(" (", ""), *UNITS[self.units[name]], (")", "")]
            self.put(start + index, runs, is_header=True)
        self.table.height += 1
        if self.layout["unit"] == "row":
            for index, name in enumerate(self.columns * depth):
                self.put(start + index, UNITS[self.units[name]], is_header=True)
            self.table.height += 1

    def rows_of(self, drug):
        if self.layout["drug"] == "band":
            self.put(0, [(drug, "")], columns=self.chance.choice([1, self.table.width]))
            self.table.height += 1
        elif self.layout["drug"] != "title":
            self.put(0, [(drug, "")], rows=2 if self.layout["drug"] == "merged" else 1)
        for group in self.groups:
            self.put(len(self.labels) - 1, [(group, "")])
            self.doses(drug, [group])

    def doses(self, drug, groups):
        places = [(group, name) for group in groups for name in self.columns]
        left_blank = self.chance.randrange(3 * len(places))
        for index, (group, name) in enumerate(places):
            if index == left_blank:
                continue
            number = str(next(self.numbers) / self.chance.choice([1, 10])).removesuffix(".0")
            runs = [(number, "")]
            if self.chance.random() < 0.1:
                runs = [("7", "struck"), (" ", ""), *runs]
            if self.layout["unit"] == "cell":
                runs += [(" ", ""), *UNITS[self.units[name]]]
            self.put(len(self.labels) + index, runs)
            self.table.doses.append(Dose(number, drug, group, name, self.units[name]))
        self.table.height += 1
