"""SentencePiece puts a space before each text. A text that continues another must have none."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tokenizers import Tokenizer

_SPACES = ("▁", "Ġ")  # as SentencePiece and byte-level BPE write a space


@dataclass(frozen=True)
class Spacing:
    unspaced: Tokenizer  # the same tokenizer, but adding no space
    after_controls: bool  # whether the space is added after each control token too


def spacing_of(tokenizer: Tokenizer) -> Spacing:
    spelled = "".join(tokenizer.encode("a", add_special_tokens=False).tokens)
    if not spelled.startswith(_SPACES):
        return Spacing(tokenizer, after_controls=False)
    spec = json.loads(tokenizer.to_str())
    after_controls = True
    for step in _steps([spec["normalizer"], spec["pre_tokenizer"]]):
        if step["type"] == "Prepend":
            step["prepend"] = ""
        elif step["type"] == "ByteLevel":
            step["add_prefix_space"] = False
        elif step["type"] == "Metaspace":
            after_controls = step["prepend_scheme"] != "first"
            step["prepend_scheme"] = "never"
    unspaced = Tokenizer.from_str(json.dumps(spec))
    unspaced.encode_special_tokens = tokenizer.encode_special_tokens
    return Spacing(unspaced, after_controls)


def _steps(parts: list[dict[str, Any] | None]) -> Iterator[dict[str, Any]]:
    """Each normalizer and pre-tokenizer, also those inside a sequence of them."""
    for part in parts:
        if part:
            yield part
            yield from _steps(part.get("normalizers") or part.get("pretokenizers") or [])
