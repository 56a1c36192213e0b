"""A tiny Qwen3 that has learnt one reply by heart, thought and all."""

import json

from tokenizers import Tokenizer

from inference.tokenizer import ChatTokenizer, TokenizerFiles
from tests.support import tiny


def thinking_model(folder, template, messages, reply):
    import torch
    from transformers import Qwen3Config, Qwen3ForCausalLM

    vocabulary = Tokenizer.from_str(tiny.tokenizer_json())
    vocabulary.add_tokens(["<think>", "</think>"])
    vocabulary.save(str(folder / "tokenizer.json"))
    settings = {"eos_token": "<|im_end|>", "chat_template": template}
    settings["tokenizer_class"] = "PreTrainedTokenizerFast"
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    prompt = ChatTokenizer(TokenizerFiles.read(folder)).chat(messages)
    ids = torch.tensor([prompt + vocabulary.encode(f"{reply}<|im_end|>").ids])

    torch.manual_seed(0)
    config = Qwen3Config(
        vocab_size=1024,
        hidden_size=128,
        intermediate_size=128,
        num_hidden_layers=1,
        num_attention_heads=2,
        num_key_value_heads=1,
        head_dim=64,
        max_position_embeddings=2048,
    )
    model = Qwen3ForCausalLM(config)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
    for _ in range(120):
        optimizer.zero_grad()
        model(ids, labels=ids).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    return folder
