"""The methods that the agent is compared with, among them the twelve of section 8.7.4.

Each file is one baseline, and says where it departs from its own paper. To add one:

1. Write one file here, such as `rewrite_rag.py`:

       from evaluation.baselines.toolkit import Attempt, Baseline, PromptText

       _REWRITE = PromptText(
           en="Write a search query for this: {{ question }}",
           zh="为这个问题写一条检索语句：{{ question }}",
       )

       async def solve(attempt: Attempt) -> str:
           request = attempt.render(_REWRITE, question=attempt.question)
           prompt = attempt.prompt([("user", request)])
           query = await attempt.write(prompt, "Query:", attempt.line_sampling())
           passages = await attempt.search(query.text)
           return await attempt.answer(passages)

       BASELINE = Baseline(solve)

2. Add the line `"rewrite-rag",` to `_NAMES` below.

Nothing else needs to change. `tcrag eval --method rewrite-rag` runs it, and so does `--method all`.
`Attempt` has what a baseline can do, and `Baseline` has what it can say about itself.
"""

from importlib import import_module

from evaluation.baselines.toolkit import Baseline

# Reports list the baselines in this order. A name is that of its file, with `-` for `_`.
_NAMES = (
    "base",
    "cot",
    "sr-rag",
    "fl-rag",
    "fs-rag",
    "cok",
    "sure",
    "hykge",
    "react",
    "self-rag",
    "flare",
    "dragin",
    "ma-rag",
)


def _load(name: str) -> Baseline:
    module = import_module(f"{__name__}.{name.replace('-', '_')}")
    baseline: Baseline = module.BASELINE
    return baseline


BASELINES = {name: _load(name) for name in _NAMES}
