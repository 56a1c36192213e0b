"""A ward assistant with instructions, a patient's chart, a calculator and a knowledge base.

tcrag index tcrag/sample_notes --kb kb
python examples/assistant.py http://127.0.0.1:8000 kb
"""

import sys
from typing import Literal

from tcrag import Agent, open_engine, open_tools

INSTRUCTIONS = "You write for ward doctors. Work out the eGFR before you advise on a drug."
CHART = "Woman, 72. Type 2 diabetes, on metformin. Creatinine 2.1 mg/dL. Penicillin allergy."


def egfr(age: int, sex: Literal["female", "male"], creatinine_mg_dl: float) -> str:
    """An adult's eGFR from a steady serum creatinine, by CKD-EPI 2021."""
    if not 18 <= age <= 120:
        raise ValueError("CKD-EPI is for adults, aged 18 to 120 years.")
    if not 0.1 <= creatinine_mg_dl <= 25:
        raise ValueError("Give a creatinine of 0.1 to 25 mg/dL. Divide µmol/L by 88.4.")
    kappa, alpha, factor = (0.7, -0.241, 1.012) if sex == "female" else (0.9, -0.302, 1.0)
    ratio = creatinine_mg_dl / kappa
    rate = 142 * min(ratio, 1) ** alpha * max(ratio, 1) ** -1.2 * 0.9938**age * factor
    return f"{rate:.0f} mL/min/1.73 m2"


if __name__ == "__main__":
    url, kb = sys.argv[1:]
    agent = Agent(open_engine(url=url), [*open_tools(kb), egfr], instructions=INSTRUCTIONS)
    result = agent.ask("Can she stay on metformin?", context=CHART)
    print(f"{result.status}: {result.error or result.answer}")
    for citation in result.citations:
        print(f"[{citation.number}] {citation.origin}: {citation.source}")
    for notice in result.notices:
        print(f"Notice: {notice}")
