"""Which column names the rows, and what a row is called."""

import re
from collections.abc import Sequence

from nextact.dialogue.domain.wishes import NAME
from nextact.importer.columns import Column
from nextact.importer.shapes.days import day_named
from nextact.importer.words import header_words, in_english, is_a, mentions

_LONGEST_NAME = 60
_ENGLISH = (NAME, "title", "description")
_HOURS = re.compile(r"\d[\d:.]* ?\w{0,3} ?(?:[-\u2013]|to) ?\d[\d:.]* ?\w{0,3}")
_CODE = re.compile(r"[A-Za-z]{0,4}[-_.]?\d{2,}\w?")
_PLURAL_ENDINGS = (("(?<=[cnrtd])ies", "y"), ("(?<=sh|ch|ss)es", ""), ("(?<![su])s", ""))


def guess_name(columns: Sequence[Column]) -> tuple[Column, str] | None:
    """With the reason."""
    for column in columns:
        if column.slot == NAME:
            return column, "its header says so"
    texts = sorted(filter(_could_name, columns), key=_holds_codes)
    # `name_en` names the row itself more often than `owner_name` does.
    named = sorted(
        filter(_says_name, texts),
        key=lambda each: not (is_a("name", each.words[0]) or in_english("nouns", each.words[0])),
    )
    # Of "Course" and "Dish", the one with more values is the name.
    nouns = sorted(
        (each for each in texts if in_english("nouns", each.title) and not _holds_codes(each)),
        key=lambda each: -len(each.counts),
    )
    others = [
        each
        for each in texts
        # A list of teachers or of rooms begins with them.
        if in_english("labels", each.title) in (None, *("teacher", "room") * (each is columns[0]))
        if not (_describes(each) or _holds_codes(each))
    ]
    # `origin_airport_name` names something else.
    own_names = [each for each in named if len(each.words) <= 2]
    is_timetable = any(column.type == "time" for column in columns)
    is_on_offer = is_timetable or any(column.is_price for column in columns)
    # A timetable begins with what is on, unless it begins with the day.
    first = [each for each in texts if not all(day_named(day) for day in each.counts)][:1]
    sessions = [each for each in first if is_timetable and each in others and _says_what(each)]
    own = "the first text that nearly every row has its own of"
    tries: list[tuple[Sequence[Column], float, str]] = [
        ([each for each in named if is_a("name", each.title)], 0.5, "its header says so"),
        (nouns, 0.5, "its header says so"),
        (named, 0.5, "its header says so, and most rows differ in it"),
        (nouns if is_timetable else (), 0, "its header says so"),
        (others, 0.9, own),
        (texts, 0.9, own),
        ([*nouns, *own_names] if is_on_offer else (), 0, "its header says so"),
        (others[:1] if is_on_offer else (), 0.5, "the first text, in which most rows differ"),
        (sessions if _has_days(columns) else (), 0, "the first text of a timetable"),
    ]
    for candidates, distinct, reason in tries:
        for column in candidates:
            if len(column.counts) >= max(distinct * column.rows, min(column.rows, 2)):
                return column, reason
    return None


def _could_name(column: Column) -> bool:
    if (
        column.hidden
        or column.raw.has_lists
        or (column.raw.purpose == "fact" and mentions("days", column.title))
        or column.is_list
        or column.is_contact
        or column.type != "choice"
    ):
        return False
    if all(_HOURS.fullmatch(value) for value, _ in column.counts.most_common(3)):
        return False
    is_full = column.filled >= 0.9 * column.rows
    return is_full and column.mean_length <= _LONGEST_NAME and not column.looks_like_dates


def _holds_codes(column: Column) -> bool:
    return all(map(_CODE.fullmatch, column.counts))


def _says_name(column: Column) -> bool:
    by_word = is_a("name", column.words[0]) or is_a("name", column.words[-1])
    return by_word or bool(re.search(r"^(name|title)|(name|title)$", column.slot))


def _says_what(column: Column) -> bool:
    return not (mentions("time", column.title) or mentions("where_or_who", column.title))


def _has_days(columns: Sequence[Column]) -> bool:
    """Opening hours alone make no timetable."""
    firsts = (next(iter(column.counts), "") for column in columns)
    return any(c.type == "date" for c in columns) or any(map(day_named, firsts))


def _describes(column: Column) -> bool:
    return mentions("description", column.title)


def guess_noun(domain: str, names: Column | None, is_shop: bool) -> tuple[str, str]:
    """The singular and the plural. A guess that the domain file lets a person mend."""
    in_header = [word for word in names.words if not is_a("name", word)] if names else []
    in_file = [
        word
        for word in header_words(domain.lower())
        if not (is_a("file", word) or any(map(str.isdigit, word)))
    ]
    noun = _known_noun(in_header) or ("product" if is_shop else None)
    # "Shoe" says what its rows are, and "Stylist", which repeats, does not.
    own = (
        in_header[0]
        if names and len(in_header) == 1 and not (names.repeats or _describes(names))
        else None
    )
    if not noun and names and names.words[-1] == NAME:
        noun = own
    plural = " ".join(in_file)
    if not noun and _singular(plural) != plural and not _known_noun(in_file[-1:]):
        return _singular(plural), plural
    # A file that is named in another language has no English noun to give.
    is_foreign = names and (not in_header or _describes(names)) and names.words[-1] not in _ENGLISH
    noun = noun or _known_noun(in_file) or own or ("" if is_foreign else plural) or "item"
    return noun, _plural(noun)


def _known_noun(words: Sequence[str]) -> str | None:
    return next(
        filter(None, (in_english("nouns", each) for each in (" ".join(words), *words))), None
    )


def _singular(plural: str) -> str:
    for ending, singular in _PLURAL_ENDINGS:
        if re.search(f"{ending}$", plural):
            return re.sub(f"{ending}$", singular, plural)
    return plural


def _plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if re.search("(s|x|sh|ch)$", noun) else f"{noun}s"
