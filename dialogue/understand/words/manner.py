"""The acts that a sentence makes of its wishes, going by its other words and what it answers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import NAMING_TYPES, Act, Item
from nextact.dialogue.understand.words import english
from nextact.dialogue.understand.words.negation import negates_next


class Context(NamedTuple):
    # The system act that the words answer, if it was about this domain.
    prompt: Act
    has_offer: bool
    # How many rows the last list had.
    listed: int

    @property
    def prompted(self) -> str:
        kind, items = self.prompt
        return items[0].slot if items and kind in ("request", "confirm", "select") else ""


class Content(NamedTuple):
    # The item that names the domain, if the sentence does.
    topic: tuple[Item, ...]
    wishes: tuple[Item, ...]
    preference: tuple[Item, ...]
    asked: Sequence[str]


class Manner:
    def __init__(self, rest: str, context: Context, has_content: bool) -> None:
        """`rest` is the sentence without the domain's own words."""
        kind, has_offer = context.prompt.type, context.has_offer
        waits = _meant(english.WAIT, rest)
        rest = english.WAIT.sub("_", rest)
        refuses = kind in (*NAMING_TYPES, "list") and english.REFUSAL.search(rest)
        option = 0 if refuses else _option(rest, context)
        another = (has_offer or kind == "list") and english.ALTERNATIVE.search(rest)
        more = kind == "list" and not has_content and english.MORE_OF_A_LIST.search(rest)
        self._wants_another = not option and bool(refuses or another or more)
        self._wants_list = not (option or self._wants_another) and bool(english.LIST.search(rest))
        self._checks = has_offer and bool(english.CHECKING.search(rest))
        acts = [Act(name) for name, phrase in english.PLAIN_ACTS.items() if phrase.search(rest)]
        if not _meant(english.PLAIN_ACTS["human"], rest):
            acts = [act for act in acts if act.type != "human"]
        has_content = has_content or bool(option) or self._wants_another or self._wants_list
        shrugs = english.DONT_CARE.search(rest) or english.ANYTHING.search(rest)
        if shrugs and context.prompted and not has_content:
            acts.append(Act("inform", (Item(context.prompted, DONTCARE),)))
        elif waits and not has_content:
            acts.append(Act("wait"))
        elif option:
            acts.append(Act("choose", (Item("option", str(option)),)))
        elif not refuses:
            acts = [*_yes_or_no(rest, kind, has_content), *acts]
        if self._wants_another or Act("reqalts") in acts:
            # "No thanks" to an offer is not contentment.
            acts = [act for act in acts if act.type != "thankyou"]
        self._opening = acts

    def acts(self, content: Content) -> list[Act]:
        topic, wishes, preference, asked = content
        acts = list(self._opening)
        if self._checks and (checked := tuple(item for item in wishes if item.slot != NAME)):
            acts.append(Act("confirm", checked))
            wishes = tuple(item for item in wishes if item.slot == NAME)
        if self._wants_another:
            acts.append(Act("reqalts", (*topic, *wishes)))
        elif topic or wishes:
            acts.append(Act("inform", (*topic, *wishes)))
        if preference:
            acts.append(Act("prefer", preference))
        if self._wants_list:
            acts.append(Act("reqlist"))
        elif asked:
            acts.append(Act("request", tuple(map(Item, dict.fromkeys(asked)))))
        return acts


def _meant(phrase: re.Pattern[str], rest: str) -> re.Match[str] | None:
    """Not in "not the second one". The no of "no the second one" answers something else."""
    found = phrase.search(rest)
    before = rest[: found.start()].removeprefix("no ").split() if found else []
    return None if negates_next(before) else found


def _option(rest: str, context: Context) -> int:
    """Counting from 1, and 0 if none is picked. Later in the dialogue, "first" is not enough."""
    kind, items = context.prompt
    count = len(items) if kind == "select" else context.listed
    bare = rest.rstrip(" .!")
    if kind == "list" and bare.isdecimal() and len(bare) < 3:
        return int(bare)
    found = _meant(english.OPTION, rest)
    if not found or not count or not (kind in ("list", "select") or found[2] or found[3]):
        return 0
    return int(found[3]) if found[3] else english.PLACES.get(found[1], count)


def _yes_or_no(rest: str, kind: str, has_content: bool) -> list[Act]:
    if english.YES.search(rest) or (kind == "confirm" and english.FINE.match(rest)):
        return [Act("ack" if kind in NAMING_TYPES else "affirm")]
    if english.NO.search(rest) and not (has_content and kind == "request"):
        return [Act("reqalts" if kind == "offer" and not has_content else "negate")]
    return [Act("ack")] if english.FINE.search(rest) and not has_content else []
