"""The callers' time zone, where neither `--timezone` nor a request's `now` gives it."""

import time
from datetime import date, datetime, tzinfo
from zoneinfo import ZoneInfo

from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.parsers.values import regions_of


def is_machine_on_utc() -> bool:
    """As a container or a rented server is, wherever it stands. So that tells nothing."""
    return time.tzname == ("UTC", "UTC")


def default_timezone(domains: Domains) -> tzinfo | None:
    """That of the domains' regions, if the machine is on UTC and their clocks all agree.

    None stands for the machine's.
    """
    if not is_machine_on_utc():
        return None
    from babel.core import get_global  # Babel is slow to load.

    stated = {region for each in domains.values() if (region := each.wording.region)}
    regions = stated or {r for each in domains.values() for r in regions_of(None, each.locale)}
    names = sorted(name for r in regions for name in get_global("territory_zones").get(r, ()))
    zones = [ZoneInfo(name) for name in names]
    months = [datetime(date.today().year, month, 1) for month in range(1, 13)]
    clocks = {tuple(map(zone.utcoffset, months)) for zone in zones}
    return zones[0] if len(clocks) == 1 else None
