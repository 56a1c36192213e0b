"""Read a model's tokenizer, chat template and special tokens from its folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tcrag_core import models
from tcrag_core.errors import explained
from tcrag_core.model_files import read_text

_TEMPLATE_FILES = ("chat_template.jinja", "additional_chat_templates/default.jinja")


@dataclass(frozen=True)
class TokenizerFiles:
    """All that makes a ChatTokenizer. The server hands this to its clients as JSON."""

    tokenizer: str
    chat_template: str
    bos_token: str
    eos_token: str
    end_ids: list[int]
    other_tokens: dict[str, str] = field(default_factory=dict)  # such as `pad_token`

    @property
    def variables(self) -> dict[str, str]:
        """The special tokens, by the names under which the template knows them."""
        return {**self.other_tokens, "bos_token": self.bos_token, "eos_token": self.eos_token}

    @classmethod
    def read(cls, folder: Path) -> "TokenizerFiles":
        config = models.read_config(folder, "tokenizer_config.json")
        older_config = models.read_config(folder, "special_tokens_map.json")
        fault = f"{folder / 'tokenizer_config.json'} has a malformed token or chat template"
        with explained(fault, "Download or copy it again.", LookupError, TypeError):
            tokens = _special_tokens(older_config) | _special_tokens(config)
            template = _chat_template(folder, config)
        end_ids = models.read_config(folder, "generation_config.json").get("eos_token_id") or []
        if not isinstance(end_ids, list):
            end_ids = [end_ids]
        return cls(
            tokenizer=models.tokenizer_json(folder),
            chat_template=template,
            bos_token=tokens.pop("bos_token", ""),
            eos_token=tokens.pop("eos_token", ""),
            end_ids=end_ids,
            other_tokens=tokens,
        )


def _special_tokens(config: dict[str, Any]) -> dict[str, str]:
    extra = config.get("extra_special_tokens")
    named = config | extra if isinstance(extra, dict) else config
    tokens = {}
    for name, token in named.items():
        # Settings such as `add_bos_token` have such a name too.
        is_token = name.endswith("_token") and isinstance(token, str | dict)
        if is_token:
            tokens[name] = models.special_token(named, name)
    return tokens


def _chat_template(folder: Path, config: dict[str, Any]) -> str:
    """It is in a file of its own, or in the config, where it may be one of several with names."""
    for name in _TEMPLATE_FILES:
        if (folder / name).is_file():
            return read_text(folder / name)
    stored = config.get("chat_template") or ""
    if isinstance(stored, list):
        stored = {named["name"]: named["template"] for named in stored}
    if isinstance(stored, dict):
        return str(stored.get("default", ""))
    return str(stored)
