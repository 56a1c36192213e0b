"""Read `serve.extra_args` as vLLM 0.32's parser will, so that tcrag knows what they say."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from tcrag_core.errors import TcragError

SHORT_FLAGS = {
    "-ac": "--attention-config",
    "-asc": "--api-server-count",
    "-cc": "--compilation-config",
    "-dcp": "--decode-context-parallel-size",
    "-dp": "--data-parallel-size",
    "-ep": "--enable-expert-parallel",
    "-pp": "--pipeline-parallel-size",
    "-q": "--quantization",
    "-sc": "--speculative-config",
    "-tp": "--tensor-parallel-size",
}
_EXAMPLE = "such as [--seed=3, --enforce-eager]. With make, put no space in the list"
_FLAG = re.compile(r"(?P<name>--?[A-Za-z][\w-]*)(\.(?P<key>[\w.+-]+))?(=(?P<value>.*))?", re.DOTALL)
_FLAG_AFTER_A_COMMA = re.compile(r",(--[A-Za-z]|$)")
_LINE_CONTINUATION = re.compile(r"\\(\s+|$)")  # A command that was pasted has these.
_OPTIMIZATION = re.compile(r"-O(=?[0-3])?")
_NEGATIVE_INTEGER = re.compile(r"-\d+")
_FLAG_AND_EQUALS = re.compile(r"(-[^\s=]*=)?")
_SHELL_WORD = re.compile(r"""([^\s'"]|'[^']*'|"[^"]*")+""")


@dataclass(frozen=True)
class Argument:
    flag: str  # This is its long name, with hyphens: `-tp` is `--tensor-parallel-size`.
    key: str  # `--compilation-config.mode` has the key `mode`. Most flags have none.
    values: tuple[str, ...]
    words: tuple[str, ...]  # They go on the command line.


def read_arguments(given: object) -> list[Argument]:
    """`given` is a list as YAML gives it, or one text that holds a whole command line."""
    groups: list[list[str]] = []
    for word in _words(given):
        if "\0" in word:
            raise TcragError("serve.extra_args holds a NUL character, which no command can take.")
        if _is_flag(word):
            groups.append([word])
        elif groups:
            groups[-1].append(word)
        else:
            raise TcragError(
                f"serve.extra_args starts with {word!r}, which is no flag. Give a list of vLLM's "
                f"flags, {_EXAMPLE}. The model is chosen with MODEL or --model."
            )
    return [_argument(group[0], group[1:]) for group in groups]


def value_of(arguments: Sequence[Argument], flag: str) -> str | None:
    """The flag's last value, which is the one that vLLM takes. None if it is not given."""
    matching = [argument for argument in arguments if argument.flag == flag]
    if not matching:
        return None
    last = matching[-1]
    if last.key or len(last.values) != 1:
        raise TcragError(f"{flag} in serve.extra_args takes one value.")
    return last.values[0]


def object_of(arguments: Sequence[Argument], flag: str) -> dict[str, Any] | None:
    """The JSON object of a flag, given whole or as dotted keys. None if it is not given."""
    matching = [argument for argument in arguments if argument.flag == flag]
    if not matching:
        return None
    whole = value_of([argument for argument in matching if not argument.key], flag)
    found = {} if whole is None else json_object(whole, f"{flag} in serve.extra_args")
    for argument in matching:
        if argument.key:
            _set_dotted(found, argument)
    return found


def json_object(given: object, name: str) -> dict[str, Any]:
    """An object from YAML or from JSON text, also after a shell has taken away its quotes."""
    if isinstance(given, str):
        given = _loaded(given)
    if not isinstance(given, dict):
        raise TcragError(f'{name} must be a JSON object, such as {{"key": "value"}}.')
    found = {}
    for key, value in given.items():
        # Without its quotes, {"method":"ngram"} is one key in YAML, with no value.
        start, colon, rest = str(key).partition(":")
        if colon and value is None:
            found[start] = _loaded(rest)
        else:
            found[str(key)] = value
    return found


def _loaded(text: str) -> object:
    """The value that `text` spells in JSON or YAML, or else the text."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError):
        return text


def _set_dotted(found: dict[str, Any], argument: Argument) -> None:
    *outer_keys, last_key = argument.key.removesuffix("+").split(".")
    inner = found
    for key in outer_keys:
        if not isinstance(inner.get(key), dict):
            inner[key] = {}
        inner = inner[key]
    [text] = argument.values
    if argument.key.endswith("+"):  # vLLM then adds to a list.
        earlier = inner.get(last_key)
        inner[last_key] = (earlier if isinstance(earlier, list) else []) + text.split(",")
        return
    try:
        inner[last_key] = json.loads(text)
    except (ValueError, RecursionError):
        inner[last_key] = text


def _words(given: object) -> Iterator[str]:
    if given is None:
        return
    items = given if isinstance(given, list | tuple) else [given]
    for item in items:
        if isinstance(item, str):
            yield from _split(item) if _is_flag(item.strip()) else [item]
        elif isinstance(item, list) and item and _is_flag(str(item[0])):
            yield from _words(item)  # [[--seed, 3], [--enforce-eager]]
        elif isinstance(item, dict):
            if item is given or any(_is_flag(str(key)) for key in item):
                raise TcragError(f"serve.extra_args must be a list with no colons, {_EXAMPLE}.")
            yield json.dumps(json_object(item, "serve.extra_args"), default=str)
        else:
            yield json.dumps(item, default=str)


def _is_flag(word: str) -> bool:
    return word.startswith("-") and not _NEGATIVE_INTEGER.fullmatch(word)


def _split(line: str) -> Iterator[str]:
    """Split as a shell does, except that JSON needs no quotes around it."""
    rest = line.strip()
    while rest:
        flag = _FLAG_AND_EQUALS.match(rest)
        assert flag, "the pattern matches the empty text"
        try:
            if rest.startswith(("{", "["), flag.end()):
                _, end = json.JSONDecoder().raw_decode(rest, flag.end())
                word = rest[:end]
            else:
                shell_word = _SHELL_WORD.match(rest)
                if not shell_word:
                    raise ValueError("a quotation mark is not closed")
                end = shell_word.end()
                [word] = shlex.split(rest[:end])
        except (ValueError, RecursionError) as error:
            # The rest of the line is not quoted here, since it may hold a secret.
            start = re.split(r"[\s=]", line.strip())[0]
            raise TcragError(
                f"serve.extra_args: what follows {start} cannot be read ({error}). Give the flag "
                "and its value as two items of the list."
            ) from None
        is_bare = rest[:end] == word and not word.endswith(("}", "]"))
        if is_bare and _FLAG_AFTER_A_COMMA.search(word):
            raise TcragError(
                f"serve.extra_args has commas between its flags. Make it a list, {_EXAMPLE}."
            )
        yield word
        rest = rest[end:].lstrip()
        if continuation := _LINE_CONTINUATION.match(rest):
            rest = rest[continuation.end() :]


def _argument(word: str, following: list[str]) -> Argument:
    if _OPTIMIZATION.fullmatch(word):
        return Argument("--optimization-level", "", tuple(following), (word, *following))
    spelt = word.partition("=")[0]
    match = _FLAG.fullmatch(word)
    if not match:
        raise TcragError(
            f"serve.extra_args has {spelt!r}, which is no flag. Join a value that starts with a "
            "hyphen to its flag: --flag=VALUE."
        )
    flag = _long_name(match["name"])
    values = following
    words = [word, *following]
    joined = match["value"]
    if joined is not None:
        if following:
            raise TcragError(
                f"{spelt} in serve.extra_args has its value after `=`, and more words follow. "
                "Put a value with spaces in quotes, or give it as an item of its own."
            )
        values = [joined]
        # A saved recipe is read again, and must then split into the same words.
        if re.search(r"""[\s'"\\]|^[{\[]""", joined) and not _is_flag(joined):
            words = [spelt, joined]
    # vLLM would take the next flag for the value, and so remove it from the command.
    if match["key"] and len(values) != 1:
        raise TcragError(f"{spelt} in serve.extra_args takes one value.")
    return Argument(flag, match["key"] or "", tuple(values), tuple(words))


def _long_name(name: str) -> str:
    if name.startswith("--"):
        return name.replace("_", "-")
    if name not in SHORT_FLAGS:
        raise TcragError(
            f"serve.extra_args has {name}. Write that flag's long name, which starts with --."
        )
    return SHORT_FLAGS[name]
