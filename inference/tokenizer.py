"""A model's tokenizer and chat template, with no need for torch or transformers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tcrag_core import models
from tcrag_core.errors import TcragError

Message = tuple[str, str]  # (role, content)
# The template is rendered with a numbered slot in place of each message. That gives a frame, in
# which every control token is the template's own. The messages are then encoded as plain text.
_SLOT = "\ue000{}\ue001"
_SLOTS = re.compile("\ue000(\\d+)\ue001")
_MATCHES_NOTHING = "(?!)"
_CACHED_TEXTS = 256
_CACHED_CHARACTERS = 8192  # Only texts shorter than this are cached.


@dataclass(frozen=True)
class TokenizerFiles:
    """All that makes a ChatTokenizer. The server hands this to its clients as JSON."""

    tokenizer: str
    chat_template: str
    bos_token: str
    eos_token: str
    end_ids: list[int]

    @classmethod
    def read(cls, folder: Path) -> "TokenizerFiles":
        config = models.read_config(folder, "tokenizer_config.json")
        template = _chat_template(folder, config)
        end_ids = models.read_config(folder, "generation_config.json").get("eos_token_id") or []
        if not isinstance(end_ids, list):
            end_ids = [end_ids]
        return cls(
            tokenizer=models.tokenizer_json(folder),
            chat_template=template,
            bos_token=models.special_token(config, "bos_token"),
            eos_token=models.special_token(config, "eos_token"),
            end_ids=end_ids,
        )


def _chat_template(folder: Path, config: dict[str, Any]) -> str:
    """It is in a file of its own, or in the config, where it may be one of a named list."""
    path = folder / "chat_template.jinja"
    if path.is_file():
        return path.read_text(encoding="utf-8")
    stored: str | list[dict[str, str]] = config.get("chat_template") or ""
    if not isinstance(stored, list):
        return stored
    for named in stored:
        if named["name"] == "default":
            return named["template"]
    return ""


class ChatTokenizer:
    """Only the template can produce control tokens. In any text they are spelled out."""

    def __init__(self, files: TokenizerFiles) -> None:
        self._files = files
        self._tokenizer = models.plain_tokenizer(files.tokenizer)
        added = self._tokenizer.get_added_tokens_decoder()
        self._control_ids = {token.content: id_ for id_, token in added.items() if token.special}
        self._control_pattern = _any_of(self._control_ids)
        # A model trained on documents may end with <|endoftext|> even in a chat.
        named_ends = map(self._tokenizer.token_to_id, (files.eos_token, "<|endoftext|>"))
        self.end_ids = frozenset(files.end_ids) | {id_ for id_ in named_ends if id_ is not None}
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self._template = environment.from_string(
            files.chat_template,
            {"raise_exception": _refuse, "strftime_now": datetime.now().strftime},
        )
        # Every question has the same instructions, so their ids are worth keeping.
        self._cached_ids = lru_cache(_CACHED_TEXTS)(self._ids)

    def encode(self, text: str) -> list[int]:
        if len(text) < _CACHED_CHARACTERS:
            return list(self._cached_ids(text))
        return list(self._ids(text))

    def _ids(self, text: str) -> tuple[int, ...]:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def control(self, name: str) -> list[int]:
        """The control token of that name, or nothing if the model has none."""
        return [self._control_ids[name]] if name in self._control_ids else []

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(ids), skip_special_tokens=False))

    def chat(self, messages: Sequence[Message], *, open_end: bool = False) -> list[int]:
        """The conversation, ready for the assistant's next words.

        With `open_end` it stops at the end of the last message's text, which the model continues.
        """
        frame = self._frame(messages)
        if open_end:
            before, last_slot, _ = frame.partition(_SLOT.format(len(messages) - 1))
            frame = before + last_slot
        return self._fill(frame, messages)

    def turn_marks(self) -> tuple[list[int], list[int]]:
        """The tokens that pass the turn to the user, and those that pass it to the assistant."""
        frame = self._frame([("user", ""), ("assistant", ""), ("user", "")])
        # The split ends with the text before the last slot, that slot's number, and the text after.
        *_, to_user, _, to_assistant = _SLOTS.split(frame)
        return self._fill(to_user, ()), self._fill(to_assistant, ())

    def _frame(self, messages: Sequence[Message]) -> str:
        if not self._files.chat_template:
            raise TcragError("This model has no chat template. Use its Chat or Instruct variant.")
        slots = [{"role": role, "content": _SLOT.format(i)} for i, (role, _) in enumerate(messages)]
        try:
            return self._template.render(
                messages=slots,
                add_generation_prompt=True,
                bos_token=self._files.bos_token,
                eos_token=self._files.eos_token,
            )
        except TemplateError as error:
            raise TcragError(f"The model's chat template failed: {error}") from error

    def _fill(self, frame: str, messages: Sequence[Message]) -> list[int]:
        def content(slot: re.Match[str]) -> str:
            _, text = messages[int(slot[1])]
            return text

        ids = []
        for index, piece in enumerate(self._control_pattern.split(frame)):
            is_control = index % 2 == 1  # The split gives text and control tokens in turn.
            if is_control:
                ids.append(self._control_ids[piece])
            elif piece:
                ids += self.encode(_SLOTS.sub(content, piece))
        return ids


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    """A pattern that captures any of the names, and the longest one where several match."""
    longest_first = sorted(names, key=len, reverse=True)
    alternatives = "|".join(map(re.escape, longest_first))
    return re.compile(f"({alternatives or _MATCHES_NOTHING})")


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
