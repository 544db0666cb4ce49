"""Limits on how often someone may ask. They are kept in memory, and never stored."""

import math
import time
from collections import OrderedDict

from starlette.exceptions import HTTPException

_MOST_KEYS = 20_000


class RateLimit:
    """A token bucket for each key: a `burst` of requests at once, and then so many a second."""

    def __init__(self, burst: int, per_second: float) -> None:
        self._burst, self._rate = burst, per_second
        self._buckets: OrderedDict[int, tuple[float, float]] = OrderedDict()

    def spend(self, name: str) -> None:
        """Count a request of this address or token, or raise the refusal 429."""
        now, key = time.monotonic(), hash(name)
        left, then = self._buckets.pop(key, (self._burst, now))
        left = min(left + (now - then) * self._rate, self._burst)
        self._buckets[key] = left - (left >= 1), now
        if len(self._buckets) > _MOST_KEYS:
            self._buckets.popitem(last=False)
        if left < 1:
            wait = str(math.ceil((1 - left) / self._rate))
            raise HTTPException(429, "These are too many requests.", {"Retry-After": wait})
