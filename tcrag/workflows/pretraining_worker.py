"""One process of `tcrag pretrain`, with the gate's exam and the cases of the agent's protocol."""

from pretrain.trainer.distributed import worker
from pretrain.worker import main
from tcrag.workflows.gating import questions_of

if __name__ == "__main__":
    with worker() as (folder, recipe, [base]):
        main(folder, recipe, base, questions_of(recipe, base))
