import os

import pytest


@pytest.fixture
def one_gpu(tmp_path, monkeypatch):
    """Puts an nvidia-smi on PATH that reports one GPU of 80 GiB, with the given GiB free."""

    def pretend(free_gib):
        smi = tmp_path / "bin" / "nvidia-smi"
        smi.parent.mkdir(exist_ok=True)
        smi.write_text(
            f'#!/bin/sh\ncase "$1" in *free) echo "0, GPU-a, {free_gib * 1024}";;\n'
            '*) echo "0, GPU-a, 81920";; esac\n'
        )
        smi.chmod(0o755)
        monkeypatch.setenv("PATH", f"{smi.parent}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    return pretend
