"""Stands in for benchmarks.gpu.contestants. SCRIPT maps "job contestant" to what goes wrong."""

import json
import os
import signal
import sys
from pathlib import Path

contestant, fields, figures_file, cause_file = sys.argv[1:]
job = json.loads(fields)["name"]
fault = json.loads(os.environ["SCRIPT"]).get(f"{job} {contestant}")
print(f"the log of {job} {contestant}")
if fault == "hangs":
    signal.pause()
if fault == "is killed":
    os.kill(os.getpid(), signal.SIGKILL)
if fault == "exits":
    sys.exit(3)
if fault == "raises":
    Path(cause_file).write_text("OutOfMemoryError: CUDA out of memory.")
    sys.exit(1)

# A step takes 1 s, or 2 s for the stock Trainer. The warm-up and one later step take longer.
times = [0, 50, 60, 61, 62, 70, 71] if contestant == "ours" else [0, 9, 12, 14, 16, 18, 20]
figures = {
    "losses": [9, 8, 7, 6, 5, 4.4 if fault == "drifts" else 4],
    "times": times,
    "flops": [989e12 / 2] * 6,
    "tuning": {"Liger kernels": False},
    "peak_bytes": 2 << 30,
    "card": "NVIDIA H100 80GB HBM3",
}
Path(figures_file).write_text(json.dumps(figures))
