"""How a URL is reached: directly, or through the proxy that the environment names."""

import ipaddress
import os
import socket
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass_environment  # type: ignore[attr-defined]

import httpx
from socksio import SOCKSError

from tcrag_core.errors import TcragError
from tcrag_core.system.network import checked_url, is_loopback

# httpx lets the error of a SOCKS proxy that hangs up, or that is no SOCKS proxy, pass as it is.
HTTP_ERRORS = (httpx.HTTPError, SOCKSError)
_SCHEMES = ("http", "https", "socks5", "socks5h")
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


@dataclass(frozen=True)
class Route:
    url: str  # It has no closing slash.
    proxy: str | None = field(repr=False)  # It may hold a password.
    note: str  # This ends the message of any failure. Without a proxy it is empty.

    def client_options(self) -> dict[str, Any]:
        """The keywords for a client of httpx or httpx2. They take 20 ms to make, so share them."""
        # The client is kept from the environment, so the context has to heed SSL_CERT_FILE.
        return {"proxy": self.proxy, "trust_env": False, "verify": httpx.create_ssl_context()}


def route_to(url: str) -> Route:
    """Refuses what is no URL, and a proxy that cannot be used."""
    url = _connectable(checked_url(url))
    proxy = _proxy_for(url)
    if proxy and not _is_usable(proxy):
        raise TcragError(
            f"{url} cannot be reached, since a proxy's URL must be like http://HOST:PORT or "
            f"socks5://HOST:PORT.{proxy_note(url)}"
        )
    return Route(url=url, proxy=proxy, note=proxy_note(url))


def proxy_note(url: str) -> str:
    """Sentences that name the URL's proxy, with a space before them. Empty if it has none."""
    proxy = _proxy_for(url)
    if not proxy:
        return ""
    scheme, _, rest = proxy.partition("://")
    address = rest.rpartition("@")[2]  # The user's name and password are left out.
    return (
        f" Requests to it go through the proxy {scheme}://{address}, from {_variable_for(url)}. "
        f"Check that proxy, or add {urlsplit(url).hostname} to no_proxy."
    )


def is_this_machine(host: str) -> bool:
    """By the name or the address alone: nothing is looked up, and nothing is sent."""
    name = host.lower().removesuffix(".")
    own_name = socket.gethostname().lower()
    is_own_name = name in (own_name, own_name.partition(".")[0])
    return is_own_name or is_loopback(name) or name.endswith(".localhost") or _is_own_address(name)


def _is_own_address(host: str) -> bool:
    """A socket can be bound only to an address of this machine."""
    try:
        found = socket.getaddrinfo(host, 0, type=socket.SOCK_DGRAM, flags=socket.AI_NUMERICHOST)
        family, kind, _, _, address = found[0]
        if ipaddress.ip_address(address[0]).is_unspecified:
            return True
        with socket.socket(family, kind) as probe:
            probe.bind(address)
    except (OSError, ValueError):
        return False
    return True


def _connectable(url: str) -> str:
    """A server that listens on 0.0.0.0 prints that, but is asked under its loopback address."""
    parts = urlsplit(url)
    for everywhere, loopback in _LOOPBACK_FOR.items():
        if parts.hostname == everywhere.strip("[]"):
            return parts._replace(netloc=parts.netloc.replace(everywhere, loopback)).geturl()
    return url


def _proxy_for(url: str) -> str | None:
    """Text that is meant for this machine must not leave it, whatever no_proxy says."""
    parts = urlsplit(url)
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or is_this_machine(parts.hostname or "") or _is_exempt(url, proxies.get("no", "")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_exempt(url: str, no_proxy: str) -> bool:
    """An entry of no_proxy is `*`, or a host, a domain or a network, perhaps with a port."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    for written in no_proxy.split(","):
        entry = written.strip().removeprefix(f"{parts.scheme}://")
        is_named = proxy_bypass_environment(f"{host}:{parts.port or ''}", {"no": entry})
        if is_named or _lies_in(host, entry):
            return True
    return False


def _lies_in(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False


def _variable_for(url: str) -> str:
    scheme = urlsplit(url).scheme
    for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY", "all_proxy", "ALL_PROXY"):
        if os.environ.get(name):
            return name
    return "the system's settings"


def _is_usable(proxy: str) -> bool:
    try:
        parts = httpx.URL(proxy)
    except httpx.InvalidURL:
        return False
    has_valid_port = parts.port is None or 0 < parts.port < 65536
    return parts.scheme in _SCHEMES and bool(parts.host) and has_valid_port
