"""Record a release: python -m tests.released.record NAME"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

from tests.released import agent_runs, outputs, surface, training_runs


def record(folder, scratch):
    def write(name, lines):
        (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    for part in (
        *surface.PARTS,
        surface.manual_commands,
        surface.manual_modules,
        outputs.service_keys,
    ):
        write(f"{part.__name__}.txt", sorted(set(part())))
    with contextlib.chdir(scratch):
        write("command_keys.txt", sorted(set(outputs.command_keys())))
    runs = (agent_runs.record(seed, scratch) for seed in range(agent_runs.RUNS))
    write("agent_runs.jsonl", (json.dumps(run, ensure_ascii=False) for run in runs))
    write("training_runs.json", [json.dumps(training_runs.record(scratch / "training"), indent=1)])


if __name__ == "__main__":
    release = Path(__file__).parent.resolve() / sys.argv[1]
    release.mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        record(release, Path(temporary))
