"""Making no call on a Redis that could evict it.

An unsettled call's key has no expiry, so the `volatile-*` policies leave it alone. Nothing is
safe from the `allkeys-*` policies.
"""

import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

from redis.exceptions import RedisClusterException, RedisError

from nextact.dialogue.errors import NextactError

_TRUSTED_SECONDS = 60

logger = logging.getLogger(__name__)


class EvictionGuard:
    def __init__(
        self, memory_settings: Callable[[], Awaitable[list[dict[str, Any]]]], is_allowed: bool
    ) -> None:
        self._memory_settings = memory_settings
        self._is_allowed = is_allowed
        self._trusted_until = 0.0
        self._refusal = self._warning = ""

    async def check(self) -> None:
        """Raise `store_evicts` if calls could be lost. The next check sees a mended Redis."""
        if self._refusal or time.monotonic() >= self._trusted_until:
            await self._look()
        if self._refusal:
            raise NextactError("store_evicts", self._refusal)

    async def _look(self) -> None:
        try:
            servers = await self._memory_settings()
        except (RedisError, RedisClusterException, OSError) as error:
            cause = type(error).__name__
            return self._warn(f"Redis's maxmemory-policy could not be read ({cause}).")
        self._trusted_until, self._refusal = time.monotonic() + _TRUSTED_SECONDS, ""
        warning = ""
        for server in servers:
            if (policy := server.get("maxmemory_policy", "noeviction")) == "noeviction":
                continue
            drops_calls = not policy.startswith("volatile-")
            lost = "calls that are not settled" if drops_calls else "dialogues that are under way"
            warning = f"Redis's maxmemory-policy is {policy}, so when it is full it drops {lost}."
            warning += " Set it to noeviction."
            # With no limit on its memory, it is never full.
            if drops_calls and str(server.get("maxmemory")) != "0" and not self._is_allowed:
                self._refusal = f"{warning} Until then no call is made, without --allow-eviction."
        return self._warn(self._refusal or warning)

    def _warn(self, message: str) -> None:
        if message and message != self._warning:
            logger.warning("%s", message)
        self._warning = message
