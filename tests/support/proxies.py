"""A proxy on loopback. Whatever host it is asked for, it leads to one other port of loopback."""

import re
import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

_SOCKS_VERSION = b"\x05"


class MockProxy(ThreadingTCPServer):
    """It speaks HTTP and SOCKS5. With `refusal`, it sends those bytes and hangs up."""

    daemon_threads = True

    def __init__(self, target_port=None, *, refusal=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target_port = target_port
        self.refusal = refusal
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.connections = []
        self.hosts = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def refuse(self, refusal):
        """From now on, and also to the clients that are connected."""
        self.refusal = refusal
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, *_):
        """A client may hang up at any time."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def http_refusal(status):
    return f"HTTP/1.1 {status} Refused\r\nConnection: close\r\nContent-Length: 0\r\n\r\n".encode()


class _Handler(BaseRequestHandler):
    def handle(self):
        self.server.connections.append(self.request)
        first = self.request.recv(65536)
        if self.server.refusal is not None:
            self.request.sendall(self.server.refusal)
            return
        with socket.create_connection(("127.0.0.1", self.server.target_port)) as target:
            if first.startswith(_SOCKS_VERSION):
                self._agree_on_socks()
            else:
                target.sendall(self._without_host(first))
            self._relay(target)

    def _agree_on_socks(self):
        self.request.sendall(b"\x05\x00")  # no login
        wanted = self.request.recv(512)
        self.server.hosts.append(wanted[5:-2].decode())
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))

    def _without_host(self, data):
        """A request to an HTTP proxy has the whole URL in its first line."""
        found = re.match(rb"(\w+ )http://([^/:]+)[^/]*", data)
        if not found:
            return data
        self.server.hosts.append(found[2].decode())
        return found[1] + data[found.end() :]

    def _relay(self, target):
        while True:
            for source in select.select([self.request, target], [], [])[0]:
                data = source.recv(65536)
                if not data:
                    return
                if source is target:
                    self.request.sendall(data)
                else:
                    target.sendall(self._without_host(data))
