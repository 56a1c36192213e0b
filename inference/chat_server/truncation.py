"""Notice a server that drops the start of a long prompt and answers anyway, as Ollama does.

What it drops may be the patient's allergy. Its `usage` counts only the tokens that it kept, but
our own count is an estimate, so a low figure proves nothing. A prompt of known length does.
"""

import math
import secrets
from collections.abc import Awaitable, Callable

from inference.chat_server.client import Refused
from inference.engine import EngineError
from tcrag_core.output.progress import warn

_FILLER = " the"  # This is one token in every vocabulary.
_SHORT_FILLER = 32
_ALWAYS_READ = 256
_SMALLEST_CONTEXT = 2048  # No server has a smaller default.


class TruncationWatch:
    def __init__(
        self, url: str, context: int, *, is_told: bool, count: Callable[[str], Awaitable[int]]
    ) -> None:
        """`count` sends one message, and gives the server's count of the prompt's tokens.

        `is_told` says that `context` is the server's own word.
        """
        self._url = url
        self._context = context
        self._is_told = is_told
        self._count = count
        self._held: float = _ALWAYS_READ  # The server is known to read so many tokens.
        self._is_its_limit = False  # It read no more than that when it was sent more.

    async def require_whole(self, estimated: int, counted: int) -> None:
        """Of a prompt that has been answered: its tokens by our estimate, and by `usage`."""
        looks_cut = 0 < counted < estimated // 2
        may_be_cut = estimated > _SMALLEST_CONTEXT and not self._is_told
        if estimated <= self._held or not (looks_cut or may_be_cut):
            return
        if not self._is_its_limit:
            # Twice the length spares the next, longer prompts another measurement.
            await self._measure(max(min(2 * estimated, self._context), estimated))
        if estimated > self._held:
            raise EngineError(
                f"{self._url} cuts long prompts without saying so: it reads only about "
                f"{self._held:,} tokens, and this one has up to {estimated:,}. Give the server a "
                "longer context (for Ollama, OLLAMA_CONTEXT_LENGTH), or set "
                f"serve.context_length={self._held}."
            )

    async def _measure(self, tokens: int) -> None:
        try:
            short = await self._count_filler(_SHORT_FILLER)
            long = await self._count_filler(tokens)
        except Refused:
            self._held = math.inf  # A server that refuses a long prompt does not cut it.
            return
        if long > short:
            self._held = max(self._held, long)
            self._is_its_limit = long < tokens
        elif self._held != math.inf:
            self._held = math.inf
            warn(f"{self._url} does not count a prompt's tokens, so a cut would go unnoticed")

    async def _count_filler(self, tokens: int) -> int:
        # The random start misses the cache, whose tokens some servers do not count.
        return await self._count(secrets.token_hex(4) + _FILLER * tokens)
