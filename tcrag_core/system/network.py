"""Rules for the URLs that tcrag is given, and the ports that it opens."""

import ipaddress
import os
import re
import socket
from urllib.parse import urlsplit

from tcrag_core.errors import TcragError

MODEL_KEY = "VLLM_API_KEY"  # The model server and its clients read their key from here.


def checked_url(url: str) -> str:
    if not _is_web_url(url):
        raise TcragError(f"{url} is not a URL such as http://127.0.0.1:8000.")
    return url.rstrip("/")


def _is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return False
    has_address = bool(parts.hostname) and port != 0
    return url.isprintable() and parts.scheme in ("http", "https") and has_address


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def api_key(variable: str) -> str | None:
    """Keys come from the environment, since any user can read a command line."""
    key = os.environ.get(variable, "").strip()
    if key and not re.fullmatch(r"[\x21-\x7e]+", key):
        raise TcragError(f"{variable} may hold only ASCII letters, digits and punctuation.")
    return key or None


def bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def require_key_or_loopback(host: str, section: str, key_variable: str) -> None:
    if not is_loopback(host) and not api_key(key_variable):
        raise TcragError(
            f"{section}.host={host} is open to other machines, so it needs a key. Set "
            f"{key_variable} in the environment, or keep to 127.0.0.1."
        )


def listen(host: str, port: int, section: str, key_variable: str) -> socket.socket:
    """Open a listening socket. One that other machines can reach needs a key."""
    require_key_or_loopback(host, section, key_variable)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise TcragError(
            f"Port {port} of {host} is not free ({error.strerror}). Choose another with "
            f"{section}.port=NUMBER."
        ) from None
    # Connections inherit this. Without it a reply's body waits 40 ms behind its headers.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def local_url(host: str, port: int) -> str:
    """How this machine reaches its own server."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
