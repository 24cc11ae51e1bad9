"""Reads a date, a time, or both: "the last Friday of the month", "half seven", "1 am tonight"."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from nextact.dialogue.domain.parsers.dates import Calendar, Days
from nextact.dialogue.domain.parsers.terms import Number, Ordinal, Term, terms_of
from nextact.dialogue.domain.parsers.times import DAY, HALF_DAY, Clock, clock_in, minutes_in

# The first and the last minute of each part of the day.
PARTS = {
    "morning": (5 * 60, 12 * 60 - 1),
    "lunchtime": (12 * 60, 14 * 60),
    "afternoon": (12 * 60, 17 * 60 - 1),
    "evening": (17 * 60, DAY - 1),
    "night": (18 * 60, DAY - 1),
}
_SMALL_HOURS = 5 * 60
_MOST_TERMS = 16


class When(NamedTuple):
    # Rival readings of the day, the likeliest first.
    days: Sequence[Days] = ()
    clock: Clock | None = None
    # One of `PARTS`.
    part: str = ""
    # The time zone that was said, such as "America/New_York".
    zone: str = ""

    def settled(self, now: datetime) -> "When":
        """With the clock moved into its part of the day, and into the caller's time zone.

        Either may move the day too: 1 am tonight is tomorrow.
        """
        if self.clock is None:
            return self
        minutes, is_open = self.clock
        if self.part and is_open:
            is_early = self.part == "morning" or (self.part == "night" and minutes < _SMALL_HOURS)
            is_early = is_early or (self.part == "lunchtime" and minutes >= 10 * 60)
            minutes, is_open = minutes + HALF_DAY * (not is_early), False
        minutes += DAY * (self.part in ("evening", "night") and minutes < _SMALL_HOURS)
        if self.zone and now.tzinfo:
            there = datetime.combine(self.days[0].first if self.days else now.date(), time())
            there += timedelta(minutes=minutes)
            here = there.replace(tzinfo=ZoneInfo(self.zone)).astimezone(now.tzinfo)
            minutes += (here.replace(tzinfo=None) - there) // timedelta(minutes=1)
        later = timedelta(minutes // DAY)
        days = [Days(first + later, last + later, p) for first, last, p in self.days]
        return When(days, Clock(minutes % DAY, is_open), zone=self.zone)


class Moment(NamedTuple):
    """What relative dates and times count from."""

    now: datetime
    # The date and the time under review, for "a day later" and "half an hour earlier".
    day: date | None = None
    minutes: int | None = None
    # "dmy" or "mdy", where the region is known.
    order: str | None = None


def read_when(
    text: str, expected: Literal["date", "time"], locale: str, moment: Moment
) -> When | None:
    """None unless every word is read. `expected` decides what a bare "12" or "7.10" is."""
    terms = terms_of(text, locale)
    parts = [term for term in terms if isinstance(term, str) and term in PARTS]
    zones = [term[1:] for term in terms if isinstance(term, str) and term.startswith("~")]
    rest = [t for t in terms if t not in parts and not (isinstance(t, str) and t[0] == "~")]
    if len(set(parts)) > 1 or len(zones) > 1 or len(terms) > _MOST_TERMS:
        return None
    if rest in (["this"], ["last"]) and parts:
        rest = ["today" if rest == ["this"] else "yesterday"]
    if expected == "date" and len(rest) == 1 and isinstance(rest[0], Number) and not parts:
        rest = [Ordinal(rest[0])]
    found = _day_and_clock(rest, expected, moment) if rest else When() if parts else None
    return found and found._replace(part="".join(parts[:1]), zone="".join(zones))


def _day_and_clock(terms: Sequence[Term], expected: str, moment: Moment) -> When | None:
    calendar = Calendar(moment.now.date(), moment.day, moment.order)
    days, clock = calendar.read(terms), clock_in(terms)
    if expected == "time" and isinstance(terms[-1], Number) and len(terms) == 2 and not clock:
        # "Friday at 8" is not Friday the 8th.
        days = []
    if days or clock:
        return When(days) if days and (expected == "date" or not clock) else When(clock=clock)
    for cut in range(1, len(terms)):
        for day, hour in ((terms[:-cut], terms[-cut:]), (terms[cut:], terms[:cut])):
            # "A week", "two weeks" and "for two, 3 days from now" begin with no hour.
            counts = hour == [1] or day[0] in ("week", "month") or isinstance(day[0], Number)
            is_count = counts and day == terms[1:] and isinstance(hour[0], Number)
            if not is_count and (clock := clock_in(hour)) and (days := calendar.read(day)):
                return When(days, clock)
    return _shifted(terms, moment)


def _shifted(terms: Sequence[Term], moment: Moment) -> When | None:
    """ "Now", "in twenty minutes", "an hour later"."""
    now = moment.now
    day, minutes, shift = now.date(), 60 * now.hour + now.minute, None
    match terms:
        case ["now"]:
            shift = 0
        case ["in", *length] | [*length, "after", "now"]:
            shift = minutes_in(length)
        case [*length, "ago"]:
            shift = (count := minutes_in(length)) and -count
        case [*length, "after" | "before" as way] if moment.minutes is not None:
            shift = (count := minutes_in(length)) and (count if way == "after" else -count)
            day, minutes = moment.day or day, moment.minutes
            if shift and 0 <= minutes + shift < DAY:
                return When(clock=Clock(minutes + shift))
    if shift is None or abs(shift) > 7 * DAY:
        return None
    day += timedelta((minutes + shift) // DAY)
    return When([Days(day, day)], Clock((minutes + shift) % DAY))
