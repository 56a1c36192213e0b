import stat

import pytest
import torch

from pretrain.trainer.saving.tensor_files import write_tensors


@pytest.mark.parametrize(("of_folder", "of_file"), [(0o755, 0o644), (0o700, 0o600)])
def test_whoever_may_read_the_folder_may_read_the_weights(tmp_path, of_folder, of_file):
    tmp_path.chmod(of_folder)
    write_tensors({"weight": torch.ones(2)}, tmp_path / "model.safetensors")
    assert stat.S_IMODE((tmp_path / "model.safetensors").stat().st_mode) == of_file
