"""One process of `tcrag pretrain`, started by torchrun."""

from pathlib import Path

from datasets import load_from_disk
from peft import LoraConfig, get_peft_model
from torch import Tensor, nn

from configs import Recipe
from inference.weights import load_model
from pretrain.batches import Batch, first_tokens
from pretrain.distributed import start_accelerator, trained_weights, worker
from pretrain.loop import train
from tcrag_core.atomic import new_folder
from tcrag_core.models import copy_tokenizer


def next_token_loss(model: nn.Module, batch: Batch) -> dict[str, Tensor]:
    """Eq. 18 describes masked tokens, but the model is causal: predict each from those before."""
    return {"loss": model(**batch, use_cache=False, num_items_in_batch=1).loss}  # so, a sum


def main(folder: Path, recipe: Recipe, base: Path) -> None:
    settings = recipe.pretrain
    accelerator = start_accelerator(recipe, settings)
    pretrained = load_model(base, gpu=recipe.hardware.gpus > 0)
    if settings.activation_checkpointing:
        pretrained.gradient_checkpointing_enable()
    lora = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.lora_rank,
        lora_alpha=2 * settings.lora_rank,
        target_modules="all-linear",
    )
    model = get_peft_model(pretrained, lora, autocast_adapter_dtype=False) if lora.r else pretrained
    corpus = load_from_disk(str(recipe.corpus_dir))
    data = (
        first_tokens(corpus["train"], settings.max_tokens),
        first_tokens(corpus["validation"], settings.max_validation_tokens),
    )
    train(accelerator, model, next_token_loss, data, settings, folder)
    weights = trained_weights(accelerator, model)
    if accelerator.is_main_process:
        with new_folder(folder / ("adapter" if lora.r else "model")) as out:
            model.save_pretrained(str(out), state_dict=weights, max_shard_size="5GB")
            if not lora.r:
                copy_tokenizer(base, out)


if __name__ == "__main__":
    with worker() as (run_folder, run_recipe, paths):
        main(run_folder, run_recipe, *paths)
