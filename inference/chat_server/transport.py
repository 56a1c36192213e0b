"""Send the requests of the `openai` client through our pool, which takes less CPU than its own."""

import httpx2

from inference.pool import NoReply, Pool

# aiohttp writes these itself. It offers only the encodings that it can read.
_OWN_HEADERS = ("accept-encoding", "connection", "content-length", "host")


class PoolTransport(httpx2.AsyncBaseTransport):
    """For POST requests whose reply is read whole."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        assert request.method == "POST"
        url = request.url
        if url.userinfo:  # The client has made a header of it.
            url = url.copy_with(userinfo=b"")
        headers = {key: value for key, value in request.headers.items() if key not in _OWN_HEADERS}
        try:
            reply = await self._pool.post(str(url), request.content, headers)
        except NoReply as error:
            raise httpx2.ConnectError(str(error)) from None
        return httpx2.Response(reply.status, content=reply.content)

    async def aclose(self) -> None:
        await self._pool.aclose()
