"""What the export gate measures: medical and general loss, and whether chat replies end."""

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
        self._learner = learner
        self._validation = validation
        self._medical = medical
        self._reply_tokens = recipe.pretrain.gate.reply_tokens
        files = TokenizerFiles.read(base)
        self._tokenizer = ChatTokenizer(files)
        texts = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
        self._general: list[TokenRow] = []
        for text in texts["general"]:
            ids = self._tokenizer.encode(text)[: recipe.data.sequence_length]
            self._general.append({"input_ids": ids, "lengths": [len(ids)]})
        chats = texts["chat"] if files.chat_template else []
        self._prompts = [self._tokenizer.chat([("user", text)]) for text in chats]

    def __call__(self) -> Record:
        learner = self._learner
        tally = learner.evaluate(self._validation)
        figures = by_source("validation_loss", tally, learner.sources)
        figures["validation_tokens"] = sum(tally.predictions)
        if any(tally.predictions[source] for source in self._medical):
            figures["medical_loss"] = tally.mean(self._medical)
        figures["general_loss"] = learner.evaluate(self._general).mean()
        if self._prompts:
            figures["replies_ended"] = self._count_ended_replies() / len(self._prompts)
        return figures

    @torch.no_grad()
    def _count_ended_replies(self) -> int:
        """Decode greedily. All ranks go on until the last is done, since ZeRO runs in lockstep."""
        learner = self._learner
        device = learner.accelerator.device
        own_prompts = [self._prompts[index] for index in learner.share(range(len(self._prompts)))]
        # A rank that has no prompt of its own decodes the first, and does not count it.
        prompts = own_prompts or self._prompts[:1]
        ids, mask = _padded_on_the_left(prompts, device)
        end_ids = torch.tensor(sorted(self._tokenizer.end_ids), device=device)
        ended = torch.zeros(len(prompts), dtype=torch.bool, device=device)
        cache = DynamicCache()
        with learner.network.unpacked():
            for _ in range(self._reply_tokens):
                positions = (mask.cumsum(1) - 1).clamp(min=0)
                new_tokens = ids.shape[1]
                ids = learner.engine(
                    _likeliest,
                    input_ids=ids,
                    attention_mask=mask,
                    position_ids=positions[:, -new_tokens:],
                    past_key_values=cache,
                    use_cache=True,
                )
                ended |= torch.isin(ids[:, 0], end_ids)
                count = int(learner.total(ended[: len(own_prompts)].sum()))
                if count == len(self._prompts):
                    break
                mask = torch.nn.functional.pad(mask, (0, 1), value=1)
        return count


def _padded_on_the_left(prompts: list[list[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """The ids and the attention mask, each of the shape [prompts, longest prompt]."""
    width = max(map(len, prompts))
    ids = []
    mask = []
    for prompt in prompts:
        padding = [0] * (width - len(prompt))
        ids.append(padding + prompt)
        mask.append(padding + [1] * len(prompt))
    return torch.tensor(ids, device=device), torch.tensor(mask, device=device)


def _likeliest(hidden: Tensor, weight: Tensor) -> Tensor:
    """The likeliest next token of each row."""
    return (hidden[:, -1:] @ weight.T).argmax(-1)
