"""Requests a minute from each address, in fixed windows."""

import math
import time
from dataclasses import dataclass

from cachetools import TTLCache

_WINDOW_SECONDS = 60
_MAX_ADDRESSES = 100_000
_MAX_ADDRESS_LENGTH = 64


@dataclass(slots=True)
class _Window:
    ends: float
    requests: int = 0


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._windows: TTLCache[str, _Window] = TTLCache(_MAX_ADDRESSES, _WINDOW_SECONDS)

    def count(self, address: str) -> int:
        """Count a request. Return 0 if it may go ahead, or else the seconds until one may."""
        address, now = address[:_MAX_ADDRESS_LENGTH], time.monotonic()
        window = self._windows.get(address)
        if window is None:
            window = self._windows[address] = _Window(now + _WINDOW_SECONDS)
        window.requests += 1
        return 0 if window.requests <= self.per_minute else max(math.ceil(window.ends - now), 1)
