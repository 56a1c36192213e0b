import json

import pytest
import torch
from safetensors.torch import save_file

from pretrain.trainer.saving.export import write_model
from tests.support.tiny import tokenizer_json


# Between 1 and 2, bf16 has steps of 1/128. So a change of 1/512 is lost, and 3/512 becomes 4/512.
@pytest.mark.parametrize(
    ("change", "kept", "error", "warns"),
    [
        (1 / 512, "0.0%", "100.0%", True),
        (3 / 512, "133.3%", "33.3%", True),
        (1 / 128, "100.0%", "0.0%", False),
        (0, "100.0%", "0.0%", False),
    ],
)
def test_what_bf16_leaves_of_an_adapter_is_told(tmp_path, capsys, change, kept, error, warns):
    save_file({"up.weight": torch.ones(32, 4).bfloat16()}, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps({}))
    (tmp_path / "tokenizer.json").write_text(tokenizer_json())
    factors = {
        "up.lora_A.default.weight": torch.ones(1, 4),
        "up.lora_B.default.weight": torch.full((32, 1), float(change)),
    }
    (tmp_path / "out").mkdir()
    # Half the share cancels LoRA's scale of 2.
    write_model(tmp_path, factors, tmp_path / "out", precision="bf16", card="", share=0.5)
    said = capsys.readouterr().err
    for text in (said, (tmp_path / "out/README.md").read_text()):
        assert f"keeps {kept} of the change to the weights, and its error is {error}" in text
    assert ("warning" in said) == warns
