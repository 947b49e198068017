"""The ASGI application: its routes, and the checks on the way to them."""

from __future__ import annotations

import asyncio
import json
import time

from filesystem_mcp.server.app import NAME, App
from filesystem_mcp.server.http.exchange import exchange
from filesystem_mcp.server.http.messages import EVENT_STREAM, JSON, Receive, Refusal, Request, Scope, Send
from filesystem_mcp.server.http.proxies import Proxies
from filesystem_mcp.server.http.rate_limit import RateLimit
from filesystem_mcp.server.http.rules import Rules, metadata_url

_WELL_KNOWN = "/.well-known/oauth-protected-resource"
_METHODS = "POST, OPTIONS"
_PREFLIGHT = {
    "allow": _METHODS,
    "access-control-allow-methods": _METHODS,
    "access-control-allow-headers": "Authorization, Content-Type, MCP-Protocol-Version, Mcp-Method, Mcp-Name",
    "access-control-max-age": "600",
}
_PER_MINUTE_WITH_KEY, _PER_MINUTE_WITHOUT = 120, 6000


class Site:
    def __init__(self, app: App, rules: Rules) -> None:
        settings = app.services.settings
        self._app, self._rules = app, rules
        self._proxies = Proxies(settings.trust_proxy)
        default = _PER_MINUTE_WITH_KEY if rules.needs_key else _PER_MINUTE_WITHOUT
        self._rate_limit = RateLimit(settings.rate_limit_rpm or default)
        self._started = time.monotonic()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive, send)
        try:
            await self._route(request)
        except Refusal as refusal:
            await request.refuse(refusal)
        except asyncio.CancelledError:  # which uvicorn would log as a crash
            await request.refuse(Refusal(503, "The server is stopping."))

    async def _route(self, request: Request) -> None:
        if not self._rules.admits_host(request.headers.get("host", "")):
            raise Refusal(403, "The Host header names a host that FS_ALLOWED_HOSTS doesn't list.")
        path, is_get = request.path.removesuffix("/"), request.method in ("GET", "HEAD")
        if is_get and path in (_WELL_KNOWN, _WELL_KNOWN + "/mcp") and (resource := self._resource(request)):
            request.reply_headers["access-control-allow-origin"] = "*"
            metadata = {"resource": resource, "bearer_methods_supported": ["header"], "resource_name": NAME}
            return await request.respond(200, json.dumps(metadata).encode())
        self._check_origin(request)
        if is_get and path == "/healthz":
            health = {"status": "ok", "uptime": round(time.monotonic() - self._started, 3)}
            return await request.respond(200, json.dumps(health).encode())
        if path != "/mcp":
            raise Refusal(404, "Nothing is here. The endpoint is /mcp.")
        if request.method == "OPTIONS":
            request.reply_headers |= _PREFLIGHT
            return await request.respond(204)
        self._check_caller(request)
        _check_form(request)
        return await exchange(self._app, request)

    def _check_origin(self, request: Request) -> None:
        request.reply_headers["vary"] = "Origin"
        if (origin := request.headers.get("origin")) is not None:
            if not self._rules.admits_origin(origin):
                raise Refusal(403, "The Origin header names a site that FS_ALLOWED_ORIGINS doesn't list.")
            request.reply_headers["access-control-allow-origin"] = origin
            request.reply_headers["access-control-expose-headers"] = "Retry-After, WWW-Authenticate"

    def _check_caller(self, request: Request) -> None:
        """The rate limit comes first, so that it also slows the guessing of keys."""
        if seconds := self._rate_limit.count(self._proxies.client(request)):
            problem = f"More than {self._rate_limit.per_minute} requests in a minute (FS_RATE_LIMIT_RPM)."
            raise Refusal(429, problem, {"retry-after": str(seconds)})
        if not self._rules.admits_bearer(request.headers.get("authorization", "")):
            details = []
            if resource := self._resource(request):
                details.append(f'resource_metadata="{metadata_url(resource, _WELL_KNOWN)}"')
            if "authorization" in request.headers:
                details.append('error="invalid_token"')
            challenge = {"www-authenticate": f"Bearer {', '.join(details)}".rstrip()}
            raise Refusal(401, "Send the server's API key as Authorization: Bearer KEY.", challenge)

    def _resource(self, request: Request) -> str | None:
        return self._rules.resource_url(self._proxies.scheme(request), request.headers.get("host", ""))


def _check_form(request: Request) -> None:
    if request.method != "POST":
        raise Refusal(405, "Send messages by POST.", {"allow": _METHODS})
    if _media_types(request.headers.get("content-type", "")) != {JSON}:
        raise Refusal(415, f"Content-Type must be {JSON}.")
    accepted = _media_types(request.headers.get("accept", ""))
    if any(
        accepted.isdisjoint((kind, kind.partition("/")[0] + "/*", "*/*")) for kind in (JSON, EVENT_STREAM)
    ):
        raise Refusal(406, f"Accept must list both {JSON} and {EVENT_STREAM}.")


def _media_types(header: str) -> set[str]:
    return {entry.partition(";")[0].strip() for entry in header.lower().split(",")}
