"""Cleans a cell of what programs leave in it: markup, control codes and odd forms of digits."""

import html
import re
import unicodedata

from nextact.dialogue.domain.digits import in_usual_digits

_TAG = re.compile(
    r"</?(?:p|br|div|span|ul|ol|li|b|i|em|strong|a|h\d|img|meta|t[abdhr]\w*)\b[^<>]*>", re.I
)
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f]")
_ESCAPED = re.compile(r"&#?\w+;")


def tidied(cells: list[str]) -> list[str]:
    """Each distinct cell is looked at once."""
    tidy = {cell: _tidied(cell) for cell in set(cells)}
    return [tidy[cell] for cell in cells]


def _tidied(cell: str) -> str:
    if "<" in cell and _TAG.search(cell):
        cell = _TAG.sub(" ", cell).replace("\\n", " ")
    if "&" in cell:
        cell = _ESCAPED.sub(lambda found: html.unescape(found[0]), cell)
    return in_usual_digits(unicodedata.normalize("NFC", " ".join(_CONTROL.sub("", cell).split())))
