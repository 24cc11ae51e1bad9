"""Whose clock says what "tonight" is."""

import time
from datetime import UTC, datetime

import pytest

from tests.conftest import TEA_FILE, serving
from tests.support.logs import lines_in, say


@pytest.mark.parametrize(
    ("machine", "key", "given", "hours"),
    [
        ("UTC", 'region = "JP"', None, {9}),
        ("UTC", 'locale = "de"', None, {1, 2}),
        ("UTC", 'region = "JP"', "Asia/Dubai", {4}),
        ("Asia/Dubai", 'region = "JP"', None, {4}),
        # These leave it open.
        ("UTC", 'region = "US"', None, {0}),
        ("UTC", "", None, {0}),
    ],
)
def test_on_a_utc_machine_the_domains_region_gives_the_time_zone(
    tea_folder, tmp_path, machine, key, given, hours
):
    file = TEA_FILE.replace("format = 1", f"format = 2\n{key}")
    (tea_folder / "teas.domain.toml").write_text(file)
    log = tmp_path / "log"
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", machine)
            time.tzset()
            with serving(tea_folder, timezone=given, decision_log=log) as client:
                say(client, "a", "hello()")
    finally:
        time.tzset()
    clock = datetime.fromisoformat(lines_in(log)[0]["clock"])
    if clock.tzinfo is None:
        ahead = clock - datetime.now(UTC).replace(tzinfo=None)
    else:
        ahead = clock.utcoffset()
    assert round(ahead.total_seconds() / 3600) in hours
