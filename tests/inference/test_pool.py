import asyncio
import gc
import socket
import ssl

import pytest

from inference.pool import NoReply, Pool
from tests.support.commands import wait_for
from tests.support.mock_vllm import MockVllm


def is_closed(connection):
    try:
        return connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
    except OSError:
        return True


@pytest.fixture
def pool():
    return Pool(None, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


def test_a_loop_that_ends_closes_its_connections_without_a_word(pool, caplog):
    with MockVllm() as server:
        for _ in range(2):
            assert asyncio.run(pool.post(server.url, b"{}", {})).status == 200
        wait_for(lambda: all(map(is_closed, server.connections)), 10)
    gc.collect()
    assert len(server.connections) == 2 and not caplog.records


def test_a_cancelled_request_hangs_up_so_that_the_server_can_stop_its_work(pool):
    async def cancel(server):
        posting = asyncio.create_task(pool.post(server.url, b"{}", {}))
        await asyncio.to_thread(wait_for, lambda: server.requests, 10)
        posting.cancel()
        await asyncio.to_thread(wait_for, lambda: is_closed(server.connections[0]), 10)

    with MockVllm() as server:
        server.answering.clear()
        asyncio.run(cancel(server))


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks5h"])
@pytest.mark.parametrize("said", [b"", b"HTTP/1.1 407 Log in\r\nContent-Length: 0\r\n\r\n", b"\0?"])
def test_a_broken_proxy_is_no_reply_and_its_password_is_not_shown(scheme, said):
    async def hang_up(reader, writer):
        await reader.read(1000)
        writer.write(said)
        writer.close()

    async def post():
        async with await asyncio.start_server(hang_up, "127.0.0.1") as proxy:
            address = f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            await Pool(f"{scheme}://me:secret@{address}", tls).post(f"https://{address}", b"", {})

    with pytest.raises(NoReply) as failure:
        asyncio.run(post())
    assert str(failure.value) and "secret" not in str(failure.value)
