"""Find a model's files, on disk or on the Hugging Face hub, without importing torch."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from tcrag_core.downloads import download
from tcrag_core.errors import TcragError, first_line, require_extra
from tcrag_core.model_files import read_json, require_whole_settings, require_whole_weights
from tcrag_core.output.progress import waiting
from tcrag_core.text.given import user_path

_TOKENIZER_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "tokenizer.model",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "merges.txt",
    "chat_template.jinja",
    "generation_config.json",
)
_OLDER_TOKENIZERS = ("vocab.json", "tokenizer.model", "sentencepiece.bpe.model")
_QWEN = {"model_type": "qwen2", "max_position_embeddings": 32768}
# The shipped recipes' models, so that they can be planned and timed with no network.
_KNOWN_CONFIGS: dict[str, dict[str, Any]] = {
    "Qwen/Qwen1.5-32B-Chat": {
        **_QWEN,
        "vocab_size": 152064,
        "hidden_size": 5120,
        "intermediate_size": 27392,
        "num_hidden_layers": 64,
        "num_attention_heads": 40,
        "num_key_value_heads": 8,
    },
    "Qwen/Qwen2.5-1.5B-Instruct": {
        **_QWEN,
        "vocab_size": 151936,
        "hidden_size": 1536,
        "intermediate_size": 8960,
        "num_hidden_layers": 28,
        "num_attention_heads": 12,
        "num_key_value_heads": 2,
        "tie_word_embeddings": True,
    },
}


def model_config(model: str) -> dict[str, Any]:
    """A model's config.json, with no download of its weights."""
    if model in _KNOWN_CONFIGS:
        return dict(_KNOWN_CONFIGS[model])
    return read_config(model_folder(model, weights=False))


def model_folder(model: str, *, weights: bool = True) -> Path:
    """The folder of a local model, or of a hub model once downloaded. Only safetensors load."""
    folder = user_path(model)
    if not folder.is_dir():
        folder = _download(model, weights)
    if weights:
        _require_safetensors(model, folder)
    return folder


def _require_safetensors(model: str, folder: Path) -> None:
    if not any(folder.glob("*.safetensors")):
        raise TcragError(f"{model} has no *.safetensors weights, the only kind that tcrag loads.")
    # An embedder keeps further modules in numbered folders, such as 2_Dense.
    for pickle in folder.glob("[0-9]*/pytorch_model.bin"):
        if not pickle.with_name("model.safetensors").exists():
            raise TcragError(f"{pickle} is a pickle, and tcrag loads safetensors only.")
    require_whole_weights(folder)


def _download(name: str, weights: bool) -> Path:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise TcragError(f"{name} is neither a model folder nor a hub name such as owner/model.")
    try:
        return download(name, weights=weights)
    except Exception as error:  # the hub client raises its HTTP library's errors and its own
        raise TcragError(
            f"{name} is no folder here, and could not be downloaded ({first_line(error)}). "
            f"Check the name and the network, or give a folder that holds the model.{hub_note()}"
        ) from error


def hub_note() -> str:
    """What to add to the message of a failed download: the hub's proxy, if it has one."""
    from huggingface_hub.constants import ENDPOINT

    from tcrag_core.system.proxies import proxy_note

    return proxy_note(ENDPOINT)


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Explain any failure of a library's loader, since each file format has its own errors."""
    try:
        with waiting(f"loading {short_name(folder)}"):
            yield
    except TcragError:
        raise
    except Exception as error:
        require_whole_settings(folder)
        require_whole_weights(folder)
        raise TcragError(
            f"{folder} is not a loadable model ({first_line(error)}). Check that it is whole, and "
            "needs no code of its own: none is ever run."
        ) from error


def short_name(folder: Path) -> str:
    """A folder in the hub's cache goes by its model's name, and any other by its path."""
    cached = re.search(r"/models--([^/]+?)--([^/]+)/snapshots/\w+$", folder.as_posix())
    return f"{cached[1]}/{cached[2]}" if cached else str(folder)


def read_config(folder: Path, name: str = "config.json") -> dict[str, Any]:
    """One of a model's JSON files; empty if the model does not have it."""
    path = folder / name
    if not path.is_file():
        return {}
    config = read_json(path)
    if not isinstance(config, dict):
        raise TcragError(f"{path} is not a valid JSON object: it holds no keys.")
    return config


def tokenizer_json(folder: Path) -> str:
    """The text of a model's tokenizer.json. An older format is converted to it."""
    path = folder / "tokenizer.json"
    if path.is_file():
        spec = read_config(folder, path.name)
        if "model" not in spec or "added_tokens" not in spec:
            raise TcragError(f"{path} is not a tokenizer.")
        return path.read_text(encoding="utf-8")
    if not any((folder / name).is_file() for name in _OLDER_TOKENIZERS):
        raise TcragError(f"{folder} has no tokenizer (tokenizer.json is missing).")
    require_whole_settings(folder)  # transformers would take a pointer for a list of merges
    require_extra("local", f"Converting the tokenizer in {folder}", "transformers")
    from transformers import AutoTokenizer

    with loading(folder):
        converted = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    return str(converted.backend_tokenizer.to_str())


def plain_tokenizer(serialized: str, chat_template: str = "") -> Tokenizer:
    """A tokenizer under which no text can spell a control token such as `<|im_end|>`."""
    spec = json.loads(serialized)
    for token in spec["added_tokens"]:
        # Qwen leaves <tool_call> unmarked, and some Mistral models [INST].
        name = token["content"]
        marks_a_turn = name.startswith("[") and name in chat_template
        token["special"] |= name.startswith("<") or marks_a_turn
    tokenizer = Tokenizer.from_str(json.dumps(spec | {"truncation": None, "padding": None}))
    tokenizer.encode_special_tokens = True
    return tokenizer


def special_token(config: dict[str, Any], name: str) -> str:
    """The text of a token such as `eos_token`, which may be stored as a string or an object."""
    token = config.get(name) or ""
    return str(token["content"] if isinstance(token, dict) else token)


def copy_tokenizer(source: Path, destination: Path) -> None:
    for name in _TOKENIZER_FILES:
        if (source / name).is_file():
            shutil.copyfile(source / name, destination / name)
    (destination / "tokenizer.json").write_text(tokenizer_json(source), encoding="utf-8")


def weight_bytes(folder: Path, size: int) -> int:
    """The memory that the weights take at `size` bytes a number. Quantised ones keep their size."""
    config = read_config(folder)
    file_bytes = sum(path.stat().st_size for path in folder.glob("*.safetensors"))
    if "quantization_config" in config:
        return file_bytes
    dtype = config.get("dtype") or config.get("torch_dtype")
    stored_size = 4 if dtype == "float32" else 2
    return file_bytes * size // stored_size


def rough_parameters(folder: Path) -> int:
    """By the size of the files, so a quantised model counts for less than it has."""
    return weight_bytes(folder, 2) // 2


def weights_fingerprint(folder: Path) -> str:
    """Tell checkpoints apart by 256 samples of 4 KiB from each weight file, not all 65 GB."""
    state = hashlib.blake2b(digest_size=8)
    for path in sorted(folder.glob("*.safetensors")):
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in range(0, size, max(4096, size // 256)):
                file.seek(offset)
                state.update(file.read(4096))
    return state.hexdigest()
