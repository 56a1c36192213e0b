"""The agent's requests that a draft is distilled on, and where their questions come from.

`stage.py` has the steps in their order. `draft_model` trains on the file that they write.
"""

from tcrag.workflows.distillation.stage import run_distillation
from tcrag.workflows.distillation.traced import traced_requests

__all__ = ["run_distillation", "traced_requests"]
