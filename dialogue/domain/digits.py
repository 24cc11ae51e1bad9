"""How the digits of a number are parted: 1,250.50 and 1.250,50 are one number."""

import re
from collections.abc import Iterable
from decimal import Decimal

# Digits with any marks between them. `value_of` says whether they are a number.
DIGITS = r"-?(?:\d++(?:[.,]\d++|[' ]\d{3}(?!\d))*+|\.\d++)"
# 1.050 is 1.05 in one country, and 1050 in the next.
AMBIGUOUS = re.compile(r"(?<![\d.,])(?<!\d[' ])[1-9]\d{0,2}([.,])\d{3}(?![.,]?\d)")
_WITH_DECIMALS = {
    ",": re.compile(
        r"-?\d++(?:[. ']\d{3})*+,(?:\d{1,2}|\d{4,})|-?(?:0|\d{4,}),\d++|-?\d++(?:[. ']\d{3})++,\d++"
    ),
    ".": re.compile(
        r"-?\d*+(?:[, ']\d{2,3})*+\.(?:\d{1,2}|\d{4,})|-?(?:0?|\d{4,})\.\d++"
        r"|-?\d++(?:,\d\d(?=,))*+(?:[, ']\d{3})++\.\d++"
    ),
}
_WHOLE = re.compile(r"-?\d++|-?\d{1,3}(?:[.,' ]\d{2,3})*[.,' ]\d{3}")
_EXPONENT = re.compile(r"-?\d(\.\d+)?[eE][-+]\d\d?")
_NARROW = {ord(each) + 0xFEE0: each for each in "0123456789.,-"}
_MILLIONS = re.compile(r"-?\d{1,3}([.,])\d{2,3}\1\d{3}")


def value_of(digits: str, decimal_mark: str = ".") -> Decimal | None:
    """The mark counts only for an ambiguous number. None for a date or a version."""
    mark = decimal_mark if AMBIGUOUS.search(digits) else _own_mark(digits)
    if not (mark or _WHOLE.fullmatch(digits)):
        return None
    return Decimal("".join("." if c == mark else c for c in digits if c == mark or c not in ".,' "))


def marks_shown(texts: Iterable[str]) -> dict[str, str]:
    """The decimal marks that the numbers in these texts show, each with a number that does."""
    shown: dict[str, str] = {}
    for digits in re.findall(DIGITS, "\n".join(texts)):
        # 1.250.000 shows which mark parts thousands, and so which does not.
        thousands = _MILLIONS.fullmatch(digits)
        if mark := ("," if thousands[1] == "." else ".") if thousands else _own_mark(digits):
            shown.setdefault(mark, digits)
    return shown


def readings_of(ambiguous: re.Match[str]) -> tuple[str, str]:
    """Of 1.050, they are 1.05 and 1050."""
    digits, mark = ambiguous.group(0, 1)
    return digits.replace(mark, ".").rstrip("0").rstrip("."), digits.replace(mark, "")


def unambiguous(text: str, decimal_mark: str = ".") -> str:
    """With each ambiguous number written so that it has one reading, as 1.125 has in 1.1250."""

    def settled(found: re.Match[str]) -> str:
        reading = readings_of(found)[found[1] != decimal_mark]
        return f"{reading}0" if AMBIGUOUS.fullmatch(reading) else reading

    return AMBIGUOUS.sub(settled, text)


def in_usual_digits(text: str) -> str:
    """A spreadsheet's 1.25E+03 and a Japanese keyboard's wide digits become 1250."""
    narrow = text.translate(_NARROW)
    if _EXPONENT.fullmatch(narrow):
        return f"{Decimal(narrow).normalize():f}"
    return narrow if re.fullmatch(DIGITS, narrow) else text


def _own_mark(digits: str) -> str | None:
    return next((mark for mark, form in _WITH_DECIMALS.items() if form.fullmatch(digits)), None)
