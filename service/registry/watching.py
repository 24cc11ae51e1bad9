"""Keeping a worker's domains and policies in step with the disk, off the event loop."""

import asyncio
import logging

from nextact.dialogue.errors import NextactError
from nextact.service.metrics import Metrics
from nextact.service.registry.loader import Loader, Stamps
from nextact.service.registry.snapshot import Loaded

# Less than the store's deadline, so that a long reload is not blamed on the store.
_CATCH_UP_SECONDS = 1.0

logger = logging.getLogger(__name__)


class Registry:
    def __init__(self, loader: Loader, every_seconds: float, metrics: Metrics) -> None:
        self._loader = loader
        self._every_seconds = every_seconds
        self._metrics = metrics
        self._looking: asyncio.Future[None] | None = None
        self._last_seen: tuple[Stamps, Stamps] | None = None

    @property
    def loaded(self) -> Loaded:
        """A turn reads this once, and so sees all of a reload or none of it."""
        return self._loader.loaded

    async def watch(self) -> None:
        while self._every_seconds:
            await asyncio.sleep(self._every_seconds)
            await self._look(wait_for_writers=True)

    async def catch_up(self) -> None:
        """For a request that refers to what another worker may have loaded before this one."""
        if not self._every_seconds:
            return
        try:
            async with asyncio.timeout(_CATCH_UP_SECONDS):
                if self._looking:
                    await asyncio.shield(self._looking)
                await self._look(wait_for_writers=False)
        except TimeoutError:
            raise NextactError("reloading", "New files are loading. Nothing was applied.") from None

    async def _look(self, wait_for_writers: bool) -> None:
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(asyncio.to_thread(self._reload, wait_for_writers))
        await asyncio.shield(self._looking)

    def _reload(self, wait_for_writers: bool) -> None:
        try:
            stamps = self._loader.stamps()
        except OSError as error:
            return self._report("the folders", error)
        settled, self._last_seen = stamps == self._last_seen, stamps
        if not self._loader.is_stale(stamps) or (wait_for_writers and not settled):
            return None
        before = _contents(self.loaded)
        self._loader.reload(stamps, self._report)
        if _contents(self.loaded) != before:
            self._metrics.reloads("done").inc()
            versions = {name: policy.version for name, policy in self.loaded.policies.items()}
            fields = {"policies": versions, "domains": list(self.loaded.domains)}
            logger.info("Reloaded.", extra={"fields": fields})
        return None

    def _report(self, what: str, error: Exception) -> None:
        self._metrics.reloads("failed").inc()
        log_failure(what, error)


def log_failure(what: str, error: Exception) -> None:
    cause = error.detail if isinstance(error, NextactError) else repr(error)
    logger.error("Could not load %s, and carried on with the rest. %s", what, cause)


def _contents(loaded: Loaded) -> object:
    versions = {name: policy.version for name, policy in loaded.policies.items()}
    return list(loaded.domains.values()), versions, loaded.split
