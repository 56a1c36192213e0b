"""What the gate measures: medical and general held-out loss, and whether chat replies end."""

from collections.abc import Sequence
from pathlib import Path

import torch
import yaml
from torch import Tensor
from transformers import DynamicCache

from configs import Recipe
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from pretrain.trainer.batches import TokenRow
from pretrain.trainer.learner import Learner
from pretrain.trainer.loop import by_source
from pretrain.trainer.runs import Record


class Probes:
    def __init__(
        self,
        learner: Learner,
        validation: Sequence[TokenRow],
        base: Path,
        recipe: Recipe,
        medical: list[int],
    ) -> None:
        """`medical` are the sources that count towards the medical loss."""
        self._learner, self._validation, self._medical = learner, validation, medical
        self._reply_tokens = recipe.pretrain.gate.reply_tokens
        files = TokenizerFiles.read(base)
        self._tokenizer = tokenizer = ChatTokenizer(files)
        stored = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
        texts = [tokenizer.encode(t)[: recipe.data.sequence_length] for t in stored["general"]]
        self._general = [{"input_ids": ids, "lengths": [len(ids)]} for ids in texts]
        chats = stored["chat"] if files.chat_template else []
        self._prompts = [tokenizer.chat([("user", text)]) for text in chats]

    def __call__(self) -> Record:
        learner = self._learner
        tally = learner.evaluate(self._validation)
        figures = by_source("validation_loss", tally, learner.sources)
        figures["validation_tokens"] = sum(tally.predictions)
        if any(tally.predictions[source] for source in self._medical):
            figures["medical_loss"] = tally.mean(self._medical)
        figures["general_loss"] = learner.evaluate(self._general).mean()
        if self._prompts:
            figures["replies_ended"] = self._ended() / len(self._prompts)
        return figures

    @torch.no_grad()
    def _ended(self) -> int:
        """Greedily. All ranks decode until the last is done, since ZeRO runs in lockstep."""
        learner, device = self._learner, self._learner.accelerator.device
        own = [self._prompts[index] for index in learner.share(range(len(self._prompts)))]
        prompts = own or self._prompts[:1]
        width = max(map(len, prompts))
        ids = torch.tensor([[0] * (width - len(p)) + p for p in prompts], device=device)
        mask = torch.tensor([[0] * (width - len(p)) + [1] * len(p) for p in prompts], device=device)
        ends = torch.tensor(sorted(self._tokenizer.end_ids), device=device)
        ended, cache = torch.zeros(len(prompts), dtype=torch.bool, device=device), DynamicCache()
        with learner.network.unpacked():
            for _ in range(self._reply_tokens):
                positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
                inputs = {"input_ids": ids, "attention_mask": mask, "position_ids": positions}
                ids = learner.engine(_likeliest, **inputs, past_key_values=cache, use_cache=True)
                ended |= torch.isin(ids[:, 0], ends)
                if (count := int(learner.total(ended[: len(own)].sum()))) == len(self._prompts):
                    break
                mask = torch.nn.functional.pad(mask, (0, 1), value=1)
        return count


def _likeliest(hidden: Tensor, weight: Tensor) -> Tensor:
    return (hidden[:, -1:] @ weight.T).argmax(-1)
