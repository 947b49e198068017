"""Finding the real client behind the proxies that FS_TRUST_PROXY names."""

from __future__ import annotations

import math
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

from filesystem_mcp.errors import StartupError
from filesystem_mcp.server.http.messages import Request

_RANGES = {
    "loopback": ("127.0.0.0/8", "::1/128"),
    "linklocal": ("169.254.0.0/16", "fe80::/10"),
    "uniquelocal": ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"),
}


class Proxies:
    """Takes a number of hops, true or false, or a list of addresses, subnets and names of ranges."""

    def __init__(self, setting: str | None) -> None:
        text = (setting or "false").strip().lower()
        self._hops: float = 0
        self._networks: list[IPv4Network | IPv6Network] = []
        if text.isdecimal():
            self._hops = int(text)
        elif text == "true":
            self._hops = math.inf
        elif text != "false":
            names = [name.strip() for name in text.split(",") if name.strip()]
            try:
                self._networks = [
                    ip_network(n, strict=False) for name in names for n in _RANGES.get(name, [name])
                ]
            except ValueError as error:
                raise StartupError(f"FS_TRUST_PROXY: {error}") from None

    def client(self, request: Request) -> str:
        """Go back from the peer while each sender is trusted. Anything further left is the client's word."""
        address = request.peer
        for hop, sender in enumerate(reversed(request.headers.get("x-forwarded-for", "").split(","))):
            if not sender or not self._trusts(address, hop):
                break
            address = _without_port(sender.strip())
        return address

    def scheme(self, request: Request) -> str:
        claimed = request.headers.get("x-forwarded-proto", "").partition(",")[0].strip().lower()
        return "https" if claimed == "https" and self._trusts(request.peer, 0) else "http"

    def _trusts(self, sender: str, hop: int) -> bool:
        if not self._networks:
            return hop < self._hops
        try:
            address = ip_address(sender.removeprefix("::ffff:"))
        except ValueError:
            return False
        return any(address in network for network in self._networks)


def _without_port(sender: str) -> str:
    """Some proxies add the port, which would give each connection a rate limit of its own."""
    if sender.startswith("["):
        return sender[1:].partition("]")[0]
    return sender.partition(":")[0] if sender.count(":") == 1 else sender
