"""The grammar of days and spans of days. What is left unsaid is the next that fits."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta, weekdays

from nextact.dialogue.domain.parsers.terms import Month, Number, Ordinal, Term, Weekday
from nextact.dialogue.domain.quantities import canonical

# "Next Friday" on a Monday, or "Friday" on a Friday: the likelier day, and the other.
_LIKELIER, _LESS_LIKELY = 0.6, 0.4
_IN_DIGITS = re.compile(r"(\d\d?)([./-])(\d\d?)(?:\2(\d{4}|\d\d))?\.?")
_DAY_TO_DAY = re.compile(r"(\d\d?)-(\d\d?)")
# A locale rewrites a holiday as `@12-25`, `@easter-2` or `@11-22+3`, the Thursday from then on.
_HOLIDAY = re.compile(r"@(?:easter([+-]\d+)|(\d\d)-(\d\d)(?:\+(\d))?)")
# How many weeks or months ahead each of these puts the one that it stands before.
_AHEAD: dict[Term, int] = {"last": -1, "this": 0, "next": 1}
_UNITS = ("day", "week", "month", "year")
_WEEK, _SATURDAY = timedelta(7), 5


class Days(NamedTuple):
    """One day, or a span of days, and how likely it is to be what was meant."""

    first: date
    last: date
    probability: float = 1.0


class Calendar(NamedTuple):
    today: date
    # What "the day after" counts from: the date under review, or one said just before.
    held: date | None = None
    # "dmy" or "mdy". With neither, 4/5 has two readings.
    order: str | None = None

    def read(self, terms: Sequence[Term]) -> list[Days]:
        """The rival readings, the likeliest first. There are none for 30 February."""
        try:
            return self._named(terms) or self._span(terms) or self._counted(terms)
        except (ValueError, OverflowError):
            return []

    def _named(self, terms: Sequence[Term]) -> list[Days]:
        today = self.today
        match terms:
            case ["today" | "tomorrow" | "yesterday" as word]:
                return _one(today + timedelta(("yesterday", "today", "tomorrow").index(word) - 1))
            case [Weekday(day)] if day == today.weekday():
                # Whoever means today mostly says so.
                return _one(today + _WEEK, _LIKELIER) + _one(today, _LESS_LIKELY)
            case [Weekday(day)] | ["this" | Number(1), Weekday(day)] | [Weekday(day), "this"]:
                return _one(today + relativedelta(weekday=day))
            case ["next", Weekday(day)] | [Weekday(day), "next"]:
                coming, later = today + relativedelta(weekday=day), self._monday(1) + timedelta(day)
                if coming in (today, later):
                    return _one(later)
                return _one(later, _LIKELIER) + _one(coming, _LESS_LIKELY)
            case ["last", Weekday(day)] | [Weekday(day), "last"]:
                return _one(today + relativedelta(days=-1, weekday=weekdays[day](-1)))
            case [Weekday(day), "week"] | [Weekday(day), "after", "next"]:
                return _one(today + relativedelta(days=1, weekday=day) + _WEEK)
            case [Weekday(day), Number(number)] | [Weekday(day), Ordinal(number)]:
                return self._on_weekday(day, self._named([Ordinal(number)]))
            case [Ordinal(day)] | ["this" | "next", Ordinal(day)]:
                months = (today + relativedelta(months=n, day=day) for n in range(3))
                return _one(min((d for d in months if d.day == day and d >= today), default=None))
            case [Ordinal(day) | Number(day), Month(month) | Ordinal(month), *year] | [
                Month(month), Ordinal(day) | Number(day), *year,
            ] if day <= 31:  # fmt: skip
                return self._yearly(f"@{month:02}-{day:02}", year)
            case [str(word), *year] if word[0] == "@":
                return self._yearly(word, year)
            case ["this" | "next", str(word)] if word[0] == "@":
                return self._yearly(word, [])
            case [str(word)] if word[0].isdigit():
                return self._in_digits(word)
        return self._within_a_span(terms)

    def _within_a_span(self, terms: Sequence[Term]) -> list[Days]:
        """ "Monday next week", "the 3rd of next month", "the last Friday in May"."""
        match terms:
            case [Ordinal() | "last" as which, Weekday() | "day" | "weekend" as kind, *rest]:
                # This month's may have passed.
                later: list[list[Term]] = [["next", "month"]] if rest == ["month"] else []
                for month in [rest, *later]:
                    found = [_nth(which, kind, span.first) for span in self._span(month)]
                    if found and found[0] and found[0].last >= self.today:
                        return [found[0]]
            case [Weekday(day), *rest] | [*rest, Weekday(day)] if rest and (
                spans := self._span(rest)
            ):
                found_day = spans[0].first + relativedelta(weekday=day)
                return _one(found_day) if (spans[0].last - spans[0].first) < _WEEK else []
            case [Weekday(day), *rest] | [*rest, Weekday(day)] if rest and (
                named := self._named(rest)
            ):
                return self._on_weekday(day, named)
            case [Ordinal(day) | Number(day), *rest] if rest[-1:] == ["month"]:
                return [d for span in self._span(rest) for d in _one(span.first.replace(day=day))]
            case ["tomorrow" | "today", *rest] if named := self._named(rest):
                return named if named[0].first == self._named(terms[:1])[0].first else []
        return []

    def _span(self, terms: Sequence[Term]) -> list[Days]:
        first_of_month = self.today.replace(day=1)
        match terms:
            case ["week" | "weekend" | "month" as unit]:
                ahead = 0
            case [which, "week" | "weekend" | "month" as unit] if which in _AHEAD:
                ahead = _AHEAD[which]
            case ["week" | "weekend" | "month" as unit, "after", "next"]:
                ahead = 2
            case [Month(month)] | ["this" | "next", Month(month)]:
                unit, ahead = "month", (month - self.today.month) % 12
            case [Month(month), Number(year)] if year > 1000:
                unit, ahead = "month", 12 * (year - self.today.year) + month - self.today.month
            case ["early" | "middle" | "late" as third, *rest] if spans := self._span(rest):
                first, length = spans[0].first, spans[0].last - spans[0].first
                start = first + length / 3 * ("early", "middle", "late").index(third)
                return [Days(start, spans[0].last if third == "late" else start + length / 3)]
            case [str(word), Month() as month, *year] if found := _DAY_TO_DAY.fullmatch(word):
                ends = [d for n in found.groups() for d in self._named([Ordinal(n), month, *year])]
                is_in_order = len(ends) == 2 and ends[0] < ends[1]
                return [Days(ends[0].first, ends[1].last)] if is_in_order else []
            case ["whole", "week", *rest] if named := self._named(rest):
                monday = named[0].first - timedelta(named[0].first.weekday())
                return [Days(monday, monday + timedelta(6))]
            case ["next", Number(count), "day" | "week" as unit]:
                return [Days(self.today, self.today + _length(count, unit))]
            case _:
                return []
        if unit == "month":
            first = first_of_month + relativedelta(months=ahead)
            return [Days(first, first + relativedelta(day=31))]
        monday = self._monday(ahead)
        return [Days(monday + timedelta(_SATURDAY * (unit == "weekend")), monday + timedelta(6))]

    def _counted(self, terms: Sequence[Term]) -> list[Days]:
        """ "In three days", "a week on Friday", "the day before", "the Monday after Easter"."""
        step: relativedelta
        match terms:
            case [*base, "in", Number(count), str(unit)] if unit in _UNITS:
                step, base = _length(count, unit), base or ["today"]
            case [Number(count), str(unit), "ago"] if unit in _UNITS:
                step, base = _length(-count, unit), ["today"]
            case [Number(count), str(unit), "after" | "before" as way, *base] if unit in _UNITS:
                step = _length(count if way == "after" else -count, unit)
            case [Number(count), "week", *base] if base:
                step = _length(count, "week")
            case ["day" | "week" as unit, *rest] if rest:
                return self._counted([Number(1), unit, *rest])
            case ["next", "day"]:
                step, base = _length(1, "day"), []
            case [Weekday(day), "after" | "before" as way, *base]:
                sign = 1 if way == "after" else -1
                step = relativedelta(days=sign, weekday=weekdays[day](sign))
            case _:
                return []
        starts = self.read(base) if base else _one(self.held or self.today)
        days = [own for own in starts if own.first == own.last]
        return [each for own in days for each in _one(own.first + step, own.probability)]

    def _monday(self, weeks_ahead: int) -> date:
        return self.today + timedelta(7 * weeks_ahead - self.today.weekday())

    def _on_weekday(self, weekday: int, named: Sequence[Days]) -> list[Days]:
        """A weekday that contradicts its date leaves two readings, and neither leads."""
        if not named or (agreeing := [d for d in named if d.first.weekday() == weekday]):
            return _one(agreeing[0].first) if named else []
        day = named[0].first
        return _one(day, _LESS_LIKELY) + _one(nearest_weekday(day, weekday), _LESS_LIKELY)

    def _yearly(self, holiday: str, year: Sequence[Term]) -> list[Days]:
        now = self.today.year
        match year:
            case []:
                days = (_in_year(holiday, each) for each in range(now, now + 5))
                return _one(next((day for day in days if day and day >= self.today), None))
            case ["this" | "next" as which, "year"]:
                return _one(_in_year(holiday, now + (which == "next")))
            case [Number(number)] if number > 1000:
                return _one(_in_year(holiday, number))
            case [Number(19 | 20 as century), Number(number)] if 9 < number < 100:
                return _one(_in_year(holiday, 100 * century + number))
            case [Number(number)] if 31 < number < 100:
                return _one(_in_year(holiday, 1900 + number))
        return []

    def _in_digits(self, word: str) -> list[Days]:
        if written := canonical("date", word):
            return _one(date.fromisoformat(written))
        if not (found := _IN_DIGITS.fullmatch(word)):
            return []
        # Nobody who writes dates with dots puts the month first.
        orders = ["dmy"] if found[2] == "." else [self.order] if self.order else ["dmy", "mdy"]
        # Of two digits, 27 is 2027. A later year, such as 80, is that of a birth.
        year = [Number(int(found[4]) + 2000 * (int(found[4]) < 32))] if found[4] else []
        pairs = (found.group(3, 1) if order == "dmy" else found.group(1, 3) for order in orders)
        days = {d.first: 0 for m, n in pairs for d in self._yearly(f"@{m:0>2}-{n:0>2}", year)}
        return [Days(day, day, 1 / len(days)) for day in days]


def nearest_weekday(day: date, weekday: int) -> date:
    return day + timedelta((weekday - day.weekday() + 3) % 7 - 3)


def _one(day: date | None, probability: float = 1.0) -> list[Days]:
    return [Days(day, day, probability)] if day else []


def _length(count: int, unit: str) -> relativedelta:
    return relativedelta(**{f"{unit}s": int(count)})


def _nth(which: Term, kind: Term, month: date) -> Days | None:
    """The second Tuesday, the last day or the first weekend of a month."""
    count = which if isinstance(which, int) else -1
    if kind == "day":
        day = month + relativedelta(day=31) if count < 0 else month.replace(day=count)
    else:
        weekday = weekdays[kind if isinstance(kind, int) else _SATURDAY](count)
        day = month + relativedelta(day=31 if count < 0 else 1, weekday=weekday)
    return Days(day, day + timedelta(kind == "weekend")) if day.month == month.month else None


def _in_year(holiday: str, year: int) -> date | None:
    if not (found := _HOLIDAY.fullmatch(holiday)):
        return None
    if found[1]:
        sunday: date = easter(year)
        return sunday + timedelta(int(found[1]))
    try:
        day = date(year, int(found[2]), int(found[3]))
    except ValueError:
        return None
    return day + relativedelta(weekday=int(found[4])) if found[4] else day
