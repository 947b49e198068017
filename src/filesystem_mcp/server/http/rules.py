"""Who may call the server, from its settings. An unsafe combination is refused at start."""

from __future__ import annotations

import hashlib
import hmac
import os
import re
from ipaddress import IPv4Address, IPv6Address
from urllib.parse import urlsplit

from filesystem_mcp.errors import StartupError
from filesystem_mcp.settings.options import Settings

_MIN_KEY_LENGTH = 16
_LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})
_AUTHORITY = r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]{1,5})?"
_SCHEME = "[a-z][a-z0-9+.-]*://"
_HOST = re.compile(_AUTHORITY)
_ORIGIN = re.compile(_SCHEME + _AUTHORITY)
_LISTED = re.compile(f"(?:{_SCHEME})?{_AUTHORITY}/?")
_URL = re.compile(f"(?i)https?://{_AUTHORITY}(/[!$-;=@-Z_a-z~]*)?")


class Rules:
    def __init__(self, settings: Settings, bound_to: IPv4Address | IPv6Address) -> None:
        key = None if settings.api_key is None else settings.api_key.strip()
        if key is not None and len(key) < _MIN_KEY_LENGTH:
            raise StartupError(f"the API key must have at least {_MIN_KEY_LENGTH} characters")
        if key is None and not bound_to.is_loopback:
            raise StartupError(f"other machines can reach {settings.http_host!r}, so FS_API_KEY must be set")
        self._key = key and _digest(os.fsencode(key))
        self._hosts = _allowed_hosts(settings, bound_to)
        self._origins = _hostnames("FS_ALLOWED_ORIGINS", settings.allowed_origins) or _LOOPBACK_NAMES
        self._public_url = settings.public_url
        if self._public_url and not _URL.fullmatch(self._public_url):
            raise StartupError("FS_PUBLIC_URL must be a URL such as https://files.example.com/mcp")

    @property
    def needs_key(self) -> bool:
        return bool(self._key)

    def admits_host(self, header: str) -> bool:
        return self._hosts is None or _hostname(_HOST, header) in self._hosts

    def admits_origin(self, header: str) -> bool:
        return _hostname(_ORIGIN, header) in self._origins

    def admits_bearer(self, header: str) -> bool:
        if not self._key:
            return True
        scheme, _, token = header.partition(" ")
        is_key = hmac.compare_digest(_digest(token.strip(" ").encode("latin-1")), self._key)
        return is_key and scheme.lower() == "bearer"

    def resource_url(self, scheme: str, host: str) -> str | None:
        """The server's own URL, for RFC 9728. A Host header that nothing has checked is never repeated."""
        if not self._key:
            return None
        return self._public_url or (None if self._hosts is None else f"{scheme}://{host}/mcp")


def metadata_url(resource: str, well_known: str) -> str:
    parts = urlsplit(resource)
    return f"{parts.scheme}://{parts.netloc}{well_known}{parts.path.rstrip('/')}"


def _digest(key: bytes) -> bytes:
    """Of one length, so that the time a comparison takes says nothing of the key's."""
    return hashlib.sha256(key).digest()


def _allowed_hosts(settings: Settings, bound_to: IPv4Address | IPv6Address) -> frozenset[str] | None:
    if settings.allowed_hosts:
        return _hostnames("FS_ALLOWED_HOSTS", settings.allowed_hosts)
    if not bound_to.is_unspecified:
        own = frozenset({settings.http_host.strip("[]").lower()})
        return own | _LOOPBACK_NAMES if bound_to.is_loopback else own
    if settings.allow_unrestricted_hosts:
        return None
    raise StartupError(
        f"to listen on {settings.http_host!r}, list the server's names in FS_ALLOWED_HOSTS"
        " (or set FS_ALLOW_UNRESTRICTED_HOSTS, if a proxy checks them)"
    )


def _hostnames(variable: str, entries: tuple[str, ...]) -> frozenset[str]:
    """Only the name counts, so a scheme or port in an entry is passed over."""
    names = set()
    for entry in entries:
        if not (name := _hostname(_LISTED, entry) or _hostname(_HOST, f"[{entry}]")):
            raise StartupError(f"{variable}: {entry!r} is not a host name")
        names.add(name)
    return frozenset(names)


def _hostname(form: re.Pattern[str], text: str) -> str | None:
    match = form.fullmatch(text.lower())
    return (match["address"] or match["name"]) if match else None
