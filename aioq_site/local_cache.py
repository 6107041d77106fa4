"""The cache of a site that has no Redis."""

import threading

from django.core.cache.backends.locmem import LocMemCache

_COUNTING = threading.Lock()


class LocalCache(LocMemCache):
    def __init__(self, name: str, params: dict[str, object]) -> None:
        # The default of 300 entries would forget the allowances of a few hundred clients.
        super().__init__(name, {"OPTIONS": {"MAX_ENTRIES": 30_000}, **params})

    def count(self, key: str, now: int, period: int) -> tuple[int, int]:
        """Counts one use in the window that the first use opened. Returns the count and the window's end, in ms."""
        with _COUNTING:
            uses, ends = self.get(key, (0, 0))
            window = (uses + 1, ends) if now < ends else (1, now + period)
            self.set(key, window, period / 1000)
        return window
