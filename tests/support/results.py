"""Results that no agent has made, for the code that shows them. Their texts are model-written."""

from agent.result import Citation, Claim, Quote, Result, Usage

NOTE = "The dose of colchicine is 0.5 mg."
WRONG = "The dose of colchicine is 5 mg."
GOUT = Citation(2, "a", NOTE, "/srv/kb/gout.md, Dosing", {"title": "Gout", "date": "2021"})
SUPPORTED = Claim(NOTE, "supported", 0.1, support=(Quote(2, GOUT.source, NOTE),))
CONTRADICTED = Claim(
    WRONG, "contradicted", 1.0, "The sources say otherwise.", against=(Quote(2, GOUT.source, NOTE),)
)


def result_with(**fields):
    """By default, a right answer that has passed."""
    defaults = {
        "question": "What is the dose of colchicine?",
        "answer": f"{NOTE} [2]",
        "status": "converged",
        "state": 0.1,
        "monitor": "verified",
        "sigma": 0.5,
        "citations": (GOUT,),
        "claims": (SUPPORTED,),
        "trace": (),
        "usage": Usage(1, 1, 10, 10, 5, 0.1),
    }
    return Result(**defaults | fields)
