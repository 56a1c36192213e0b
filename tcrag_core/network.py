"""Rules for the URLs that tcrag is given."""

import ipaddress
from urllib.parse import urlsplit

from tcrag_core.errors import TcragError


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise TcragError(f"{url} is not a URL such as http://127.0.0.1:8000.")
    return url.rstrip("/")


def uses_proxy(url: str) -> bool:
    """HTTP_PROXY must not carry text that is meant for this machine off it."""
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host != "localhost"
