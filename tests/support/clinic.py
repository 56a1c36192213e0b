"""A small clinic for the page: its protocols, and a scripted model. All of it is model-written."""

import json
import re

from inference.engine import Token, finish
from service.backend import Backend
from tcrag import AgentSettings
from tests.support.judges import JudgingEngine

WEEKLY = "Methotrexate is taken once a week."
STARTING_DOSE = "The starting dose of methotrexate is 7.5 mg."
OLD_RULE = "Metformin is stopped when the eGFR is below 60."
NEW_RULE = "Metformin is stopped when the eGFR is below 30."
LITHIUM = "碳酸锂维持期的血锂浓度为0.4～0.8 mmol/L。"
_DIABETES = "# Diabetes protocol\n\nEdition {year}.\n\n## Kidneys\n{rule}\n"
PROTOCOLS = {
    "pharmacy/bulletin.md": f"""# Pharmacy bulletin

Edition 2024.

## Methotrexate
It treats rheumatoid arthritis. {WEEKLY} {STARTING_DOSE} Daily dosing has caused deaths.

## Anticoagulants
Heparin is reversed with protamine. Warfarin is reversed with vitamin K.
""",
    "pharmacy/碳酸锂.md": f"# 药学部通讯\n\n## 血药浓度\n须定期抽血。{LITHIUM}妊娠早期禁用。\n",
    "endocrine/diabetes_2012.md": _DIABETES.format(year=2012, rule=OLD_RULE),
    "endocrine/diabetes_2025.md": _DIABETES.format(year=2025, rule=NEW_RULE),
}


class ClinicModel(JudgingEngine):
    """It takes the steps that it `will`. As a judge, it accepts a claim that a source contains."""

    def __init__(self):
        super().__init__()
        self._exam = set(self.verdicts)
        self.whole_question = ""  # It rewrites a follow-up as this.

    def will(self, *steps):
        self.steps = list(steps)

    def will_answer(self, search, answer):
        self.will(("Search documents", search), *[("Conclusion", answer)] * 4)

    @property
    def last_prompt(self):
        return self.tokenizer.decode(self.prompts[-1])

    async def generate(self, prompt, sampling):
        text = self.tokenizer.decode(prompt)
        if re.search("Last message: |最后一句：", text):
            ids = [*self.tokenizer.encode(self.whole_question), min(self.tokenizer.end_ids)]
            return finish(self.tokenizer, [Token(i, -0.1) for i in ids], sampling, 0)
        claim = re.search(r'(?:reply to the question: |这一部分：)(".*")', text)
        if claim and json.loads(claim[1]) not in self._exam:
            self.verdicts[json.loads(claim[1])] = _verdict(claim[1].strip('".。'), text)
        return await super().generate(prompt, sampling)


def _verdict(claim, prompt):
    for number, sentence in re.findall(r"^(\d+)\. ?(.*)$", prompt, re.MULTILINE):
        if claim in sentence:
            return f"A {number}"
    return "C"


def clinic_backend(model, searches, functions=(), **settings):
    settings = {"profile": "strong", "max_steps": 3} | settings
    return Backend(lambda: model, lambda: searches, AgentSettings(**settings), functions=functions)
