"""The service's keys: their secrets, which come from the environment, and what each is bound to."""

import hashlib
import hmac
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.tools import FunctionTool
from configs.schema import KeySettings, ServiceSettings
from knowledge.filter_parsing import filter_of
from knowledge.filters import require_known_keys
from knowledge.tool import BlockingTool, Tool
from service.binding import Binding
from tcrag_core.errors import TcragError
from tcrag_core.system.network import api_key

PLAIN_KEY_NAME = "TCRAG_API_KEY"  # The audit log calls the key of that variable so.


@dataclass(frozen=True)
class Key:
    name: str
    binding: Binding
    digest: bytes = field(repr=False)  # of the secret


class Keys:
    """False if there are none. A mistake in any of them raises, and so stops the start."""

    def __init__(self, settings: ServiceSettings, plain_secret: str | None = None) -> None:
        self._keys: list[Key] = []
        if plain_secret:
            self._keys.append(Key(PLAIN_KEY_NAME, Binding(), _digest(plain_secret.encode())))
        for name, of_key in settings.keys.items():
            self._add(_named_key(name, of_key))

    def __bool__(self) -> bool:
        return bool(self._keys)

    def named_by(self, authorization: bytes) -> Key | None:
        """The key in this header. The time taken tells nothing of any secret, or of its length."""
        scheme, _, secret = authorization.partition(b" ")
        given = _digest(secret.strip())
        matches = [key for key in self._keys if hmac.compare_digest(key.digest, given)]
        if scheme.lower() == b"bearer" and matches:
            return matches[0]
        return None

    def require_fit(self, tools: Sequence[Tool | FunctionTool]) -> None:
        """Refuse a binding that names a tool, or a metadata key, that the service lacks."""
        for key in self._keys:
            try:
                _require_fit(key.binding, tools)
            except TcragError as error:
                raise TcragError(f"service.keys.{key.name}: {error}") from None

    def _add(self, key: Key) -> None:
        for other in self._keys:
            if other.name == key.name:
                raise TcragError(f"service.keys.{key.name}: that name is taken. Choose another.")
            if other.digest == key.digest:
                raise TcragError(
                    f"The keys {other.name} and {key.name} have the same secret, so their callers "
                    "could not be told apart. Give each its own."
                )
        self._keys.append(key)


def _named_key(name: str, settings: KeySettings) -> Key:
    # The variable's name is not repeated, since it may be a secret that was put in its place.
    place = f"service.keys.{name}"
    secret = api_key(settings.variable)
    if not secret:
        raise TcragError(
            f"{place}.variable names an environment variable that is not set, or is empty. "
            "Put the secret into that variable, and never into the recipe."
        )
    if settings.filter == {}:
        raise TcragError(f"{place}.filter is empty. Give it a condition, or leave it out.")
    try:
        only = None if settings.filter is None else filter_of(settings.filter)
    except TcragError as error:
        raise TcragError(f"{place}.filter: {error}") from None
    tools = None if settings.tools is None else frozenset(settings.tools)
    return Key(name, Binding(tools=tools, only=only), _digest(secret.encode()))


def _digest(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()


def _require_fit(binding: Binding, tools: Sequence[Tool | FunctionTool]) -> None:
    by_name = {tool.name: tool for tool in tools}
    for name in sorted(binding.tools or ()):
        tool = by_name.get(name)
        if tool is None:
            offered = ", ".join(by_name) or "none"
            raise TcragError(f"There is no tool {name!r}. The tools are: {offered}.")
        if not binding.allows(tool):
            raise TcragError(f"The tool {name} takes no filter, so a key with one cannot have it.")
        if binding.only and isinstance(tool, BlockingTool):
            require_known_keys(binding.only, tool.metadata_keys(), tool=name)
    if binding.only is None:
        return
    keys_of_searches = [
        tool.metadata_keys()
        for tool in tools
        if isinstance(tool, BlockingTool) and binding.allows(tool)
    ]
    require_known_keys(binding.only, set().union(*keys_of_searches))
    if keys_of_searches and not any(map(binding.can_search, keys_of_searches)):
        raise TcragError("No collection has all the keys of its filter.")
