"""Subscriptions: `resources/subscribe` for 2025 clients, and `subscriptions/listen` for 2026 ones."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from mcp.server.session import ServerSession
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    ResourcesListChanged,
    ResourceUpdated,
)
from mcp.shared.exceptions import MCPError
from mcp.types import (
    INVALID_PARAMS,
    SubscribeRequestParams,
    SubscriptionsListenRequestParams,
    SubscriptionsListenResult,
    UnsubscribeRequestParams,
)
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.server.calls import Calls, Context
from filesystem_mcp.server.uris import about_resource, path_of
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.services import Services

if TYPE_CHECKING:
    from filesystem_mcp.server.watching.snapshot import Snapshot
    from filesystem_mcp.server.watching.watcher import Watcher

_MAX_STREAMS = 1024


@dataclass(eq=False, slots=True)
class _Subscription:
    location: Location
    snapshot: Snapshot
    tell: Callable[[], Coroutine[Any, Any, None]]


class Subscriptions:
    """For the event loop's thread. Those who subscribe to one path share its snapshot."""

    def __init__(self, services: Services, calls: Calls) -> None:
        self._services, self._calls = services, calls
        self._active: set[_Subscription] = set()
        self._watcher: Watcher | None = None
        self._by_uri: dict[str, _Subscription] = {}  # a 2025 client's
        self._in_order = asyncio.Lock()
        self._lister: ServerSession | None = None
        self._streams: dict[ListenHandler, InMemorySubscriptionBus] = {}
        self._sending: set[asyncio.Task[None]] = set()
        self._is_closed = False
        services.access.listeners.append(self._drop_unreachable)

    def close(self) -> None:
        """End each stream with its result, and stop watching."""
        self._is_closed = True
        for stream in self._streams:
            stream.close()
        if self._watcher:
            self._watcher.close()

    async def on_subscribe(self, context: Context, params: SubscribeRequestParams) -> Any:
        async with self._in_order:
            if self._by_uri.get(params.uri) not in self._active:
                subscription = await self._prepare(context, params.uri, context.session.send_resource_updated)
                self._begin([subscription])
                self._by_uri[params.uri] = subscription
        return {}

    async def on_unsubscribe(self, _: Context, params: UnsubscribeRequestParams) -> Any:
        async with self._in_order:
            if subscription := self._by_uri.pop(params.uri, None):
                self._end([subscription])
        return {}

    async def on_listen(
        self, context: Context, params: SubscriptionsListenRequestParams
    ) -> SubscriptionsListenResult:
        uris = dict.fromkeys(params.notifications.resource_subscriptions or ())
        self._check_room(len(uris))
        bus = InMemorySubscriptionBus()
        wanted = [
            await self._prepare(context, uri, lambda u: bus.publish(ResourceUpdated(u))) for uri in uris
        ]
        if len(self._streams) >= _MAX_STREAMS:
            raise MCPError(INVALID_PARAMS, f"The server already has {_MAX_STREAMS:,} open streams.")
        self._begin(wanted)
        stream = ListenHandler(bus)
        self._streams[stream] = bus
        if self._is_closed:
            asyncio.get_running_loop().call_soon(stream.close)
        try:
            return await stream(context, params)
        finally:
            del self._streams[stream]
            self._end(wanted)

    def note_lister(self, context: Context) -> None:
        """A 2025 client can't ask to hear of changes to the list, so it does once it has seen the list."""
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS and not self._services.settings.port:
            self._lister = context.session

    def announce_list_change(self) -> None:
        if self._lister:
            self._send(self._lister.send_resource_list_changed())
        for bus in self._streams.values():
            self._send(bus.publish(ResourcesListChanged()))

    async def _prepare(
        self, context: Context, uri: str, tell: Callable[[str], Coroutine[Any, Any, None]]
    ) -> _Subscription:
        with about_resource(uri):
            path = path_of(uri)
            location, snapshot = await self._calls.in_thread(context.method, [path], partial(_look, path))
        return _Subscription(location, snapshot, partial(tell, uri))

    def _begin(self, subscriptions: list[_Subscription]) -> None:
        by_path = {other.snapshot.path: other.snapshot for other in self._active}
        for subscription in subscriptions:
            subscription.snapshot = by_path.setdefault(subscription.snapshot.path, subscription.snapshot)
        self._check_room(len(by_path))
        self._active.update(subscriptions)
        if self._active and not self._watcher and not self._is_closed:
            from filesystem_mcp.server.watching.watcher import Watcher

            later = asyncio.get_running_loop().call_soon_threadsafe
            self._watcher = Watcher(self._services.access, lambda snapshot: later(self._on_change, snapshot))
        self._drop_unreachable()  # a Root may have gone during the first look

    def _end(self, subscriptions: list[_Subscription]) -> None:
        self._active.difference_update(subscriptions)
        if self._watcher:
            self._watcher.watch(subscription.snapshot for subscription in self._active)

    def _check_room(self, paths: int) -> None:
        if paths > (limit := self._services.settings.max_watchers):
            failure = Failure(
                Code.TOO_LARGE,
                f"At most {limit} paths are watched at once (FS_MAX_WATCHERS).",
                "End another subscription, or subscribe to a folder that holds several.",
            )
            raise MCPError(INVALID_PARAMS, str(failure))

    def _drop_unreachable(self) -> None:
        sandbox = self._services.access.sandbox
        self._end([each for each in self._active if not sandbox.can_read(each.location)])

    def _on_change(self, snapshot: Snapshot) -> None:
        for subscription in self._active:
            if subscription.snapshot is snapshot:
                self._send(subscription.tell())

    def _send(self, sending: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(sending)
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)


def _look(path: str, call: Call) -> tuple[Location, Snapshot]:
    from filesystem_mcp.server.watching.snapshot import Snapshot

    location = call.resolve(path)
    with call.about(path):
        call.trail.stat(location)
    snapshot = Snapshot(path)
    snapshot.update(call.sandbox, call.trail, call.job, ())
    return location, snapshot
