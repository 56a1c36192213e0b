"""What a source of kind `chat` needs of its files and of the model, checked before any packing."""

from collections.abc import Sequence
from pathlib import Path

from data_prep.corpus.sources import Source
from data_prep.readers.chats import holds_traces
from tcrag_core.chat.tokenizer import ChatTokenizer
from tcrag_core.chat.tokenizer_files import TokenizerFiles
from tcrag_core.chat.training import TrainingMessage, encode_chat
from tcrag_core.errors import TcragError
from tcrag_core.storage.manifest import digest

_TRIAL = (TrainingMessage("user", "Hello."), TrainingMessage("assistant", "Hello.", True))
_TRIAL_TOKENS = 100_000


def chat_tokenizer_files(sources: Sequence[Source], folder: Path) -> TokenizerFiles | None:
    """None if no source can hold chats, or if the model in `folder` has no template."""
    if not any(source.settings.kind in ("chat", "rewrite") for source in sources):
        return None
    files = TokenizerFiles.read(folder)
    return files if files.chat_template else None


def chat_inputs(sources: Sequence[Source], folder: Path, model: str) -> dict[str, str]:
    """The model's template is an input only of a corpus that has chats or rewrites."""
    chat_sources = [source for source in sources if source.settings.kind == "chat"]
    for source in chat_sources:
        _refuse_traces(source)

    files = chat_tokenizer_files(sources, folder)
    if files is None and not chat_sources:
        return {}
    if files is None:
        raise TcragError(
            f"The source {chat_sources[0].name} is of kind chat, but {model} has no chat template. "
            "Use the model's Chat or Instruct variant, put a chat_template.jinja into its folder, "
            "or give the source the kind dialogue, which is written as plain text."
        )
    tokenizer = ChatTokenizer(files)
    encode_chat(tokenizer, _TRIAL, _TRIAL_TOKENS)  # A broken template fails now, not in an hour.
    identity = [files.chat_template, files.variables, sorted(tokenizer.end_ids)]
    return {"chat_template": digest(identity)}


def _refuse_traces(source: Source) -> None:
    """Read as questions and answers, they would teach the answers that failed their check too."""
    for file in source.files:
        if holds_traces(file):
            raise TcragError(
                f"{file} holds the agent's traces, which are no chats (source {source.name}). "
                "Name it in pretrain.replay.traces instead, which rebuilds the agent's turns from "
                "the traces whose answers were verified."
            )
