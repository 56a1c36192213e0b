"""What a model's config.json says of its size, and of the ways in which it can be split."""

from typing import Any

Config = dict[str, Any]


def splits_over(config: Config, gpus: int) -> bool:
    """Whether tensor parallelism can divide the attention heads among that many GPUs."""
    if _query_heads(config) % gpus != 0:
        return False
    key_heads = _key_heads(config)
    # Where there are fewer key heads than GPUs, vLLM copies each to several of them.
    return key_heads % gpus == 0 or gpus % key_heads == 0


def cached_numbers(config: Config) -> int:
    """How many numbers one token's keys and values take in the KV cache."""
    key_width = _key_heads(config) * _head_size(config)
    return int(2 * config.get("num_hidden_layers", 0) * key_width)


def matrix_parameters(config: Config) -> int:
    """The size of a model like Qwen or Llama, for when its weights are not here yet."""
    # Every matrix has rows of `hidden_size` numbers, so count the rows.
    query_and_output_rows = 2 * _query_heads(config) * _head_size(config)
    key_and_value_rows = 2 * _key_heads(config) * _head_size(config)
    feed_forward_rows = 3 * config.get("intermediate_size", 0)
    layer_rows = query_and_output_rows + key_and_value_rows + feed_forward_rows
    rows = config.get("num_hidden_layers", 0) * layer_rows
    return int(rows * config.get("hidden_size", 0)) + embedding_parameters(config)


def embedding_parameters(config: Config) -> int:
    """The size of the input and output embeddings, which quantisation leaves as they are."""
    matrices = 1 if config.get("tie_word_embeddings") else 2
    return int(matrices * config.get("vocab_size", 0) * config.get("hidden_size", 0))


def _query_heads(config: Config) -> int:
    return int(config.get("num_attention_heads", 1))


def _key_heads(config: Config) -> int:
    return int(config.get("num_key_value_heads") or _query_heads(config))


def _head_size(config: Config) -> int:
    return int(config.get("head_dim") or config.get("hidden_size", 0) // _query_heads(config))
