"""A domain's values, wishes and facts as phrases of one locale, from which replies are made."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date

from nextact.dialogue.domain.capacity import is_capacity
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.spelling import NOT_AVAILABLE, fold
from nextact.dialogue.domain.weekdays import weekdays_of
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Order, Wish
from nextact.dialogue.locales import formats
from nextact.dialogue.phrases.glossary import Term, glossary_of
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.conditions import wishes_in

_PLACEHOLDER = re.compile(r"\{(name|value)\}")
_HAS_AN_ENDING = re.compile(r"\{value\}\w")
_BOUNDS = {
    "number": {"<": "under", "<=": "at_most", ">": "over", ">=": "at_least"},
    "moment": {"<": "before", "<=": "or_earlier", ">": "after", ">=": "or_later"},
}
# A sentence that opens with one of these leaves its spelling alone: "iPhone", not "IPhone".
_AS_SPELT = ("{name}", "{value}", "{options}")


def fill(template: str, value: str, name: str = "") -> str:
    """A slot's own template. In one pass, so that braces in a name or value stay text."""
    filled = _PLACEHOLDER.sub(lambda found: name if found[1] == "name" else value, template)
    return filled[:1].upper() + filled[1:] if template.startswith("{name}") else filled


class Voice:
    """How one reply speaks of one domain.

    `repeats` counts how often the reply was said before, and picks among a sentence's variants.
    """

    __slots__ = ("glossary", "locale", "repeats", "today")

    def __init__(self, domain: Domain | None, locale: str, today: date | None = None) -> None:
        self.glossary = glossary_of(domain, locale)
        self.locale = locale
        self.today = today
        self.repeats = 0

    def part(self, key: str, count: int = 0, **values: str) -> str:
        """The locale's or the domain's words of this name, with their placeholders filled."""
        return self._filled(self._template(key, count), count, values)

    def say(self, key: str, count: int = 0, **values: str) -> str:
        """The same, as a sentence of its own."""
        template = self._template(key, count)
        text = self._filled(template, count, values)
        if template[:1] != "{" or template.startswith(_AS_SPELT):
            return text
        return text[:1].upper() + text[1:]

    def _template(self, key: str, count: int) -> str:
        sentence = self.glossary.sentences[key]
        if isinstance(sentence, str):
            return sentence
        if isinstance(sentence, list):
            variant: str = sentence[self.repeats % len(sentence)]
            return variant
        assert isinstance(sentence, dict)
        return self._by_count(sentence, str(count))

    def _by_count(self, table: dict[str, str], number: str) -> str:
        return table.get(formats.plural_category(self.locale, number), table["other"])

    def _filled(self, template: str, count: int, values: dict[str, str]) -> str:
        if count:
            values["count"] = formats.spoken_number(self.locale, str(count), "amount")
        values["noun"], values["plural"] = self.glossary.noun, self.glossary.plural
        # Templates are checked when they are loaded. `format` never reads a value as one.
        return template.format_map(values)

    def all_of(self, parts: Sequence[str]) -> str:
        return formats.listed(self.locale, parts)

    def one_of(self, parts: Sequence[str]) -> str:
        return formats.listed(self.locale, parts, "or")

    def value(self, term: Term, value: str) -> str:
        """As it is said: a date with its weekday, a number with its unit."""
        slot = term.slot
        if value in term.values:
            return term.values[value]
        if not slot.is_ordered or (own := slot.canonical(value)) is None:
            return value
        if slot.type == "date":
            return formats.spoken_date(self.locale, own, self.today)
        if slot.type == "time":
            days, hour = divmod(int(own[:2]), 24)
            time = formats.spoken_time(self.locale, hour, int(own[3:]))
            return self.part("next_day", value=time) if days and own != "24:00" else time
        if not slot.unit:
            # With no unit to put back, "£40 a night" must stay as it is.
            return formats.spoken_number(self.locale, own, "bare") if own == value else value
        is_money = unicodedata.category(slot.unit[-1]) == "Sc"
        number = formats.spoken_number(self.locale, own, "money" if is_money else "amount")
        key = "money" if is_money else "percent" if slot.unit == "%" else "measure"
        return self.part(key, value=number, unit=slot.unit)

    def own_phrase(self, term: Term, value: str) -> str | None:
        """From the slot's `phrases` or `phrase`, if it has either."""
        if value in term.phrases:
            return term.phrases[value]
        if value in term.places:
            return self.part("value_place", place=term.places[value])
        if not (template := term.phrase):
            return None
        if not isinstance(template, str):
            template = self._by_count(dict(template), value)
        if (
            _HAS_AN_ENDING.search(template)
            and term.slot.vocabulary
            and value not in term.slot.values
        ):
            # The ending fits the slot's own values, and not any word of the user's.
            return None
        return template.replace("{value}", self.value(term, value))

    def phrase(self, term: Term, value: str) -> str:
        """A noun phrase that can follow "with", "has" and "would like"."""
        slot, label = term.slot, term.label
        if value == DONTCARE:
            return self.part("value_any", label=label)
        if own := self.own_phrase(term, value):
            return own
        if slot.vocabulary and (yes_no := slot.vocabulary.yes_no) and value in yes_no:
            return self.part("value_yes" if value == yes_no[0] else "value_no", label=label)
        if _counts(term, value):
            return self.part("value_counted", value=value, label=label)
        key = "value_of" if slot.is_ordered and slot.canonical(value) else "value"
        return self.part(key, value=self.value(term, value), label=label).lstrip()

    def phrases(self, items: Sequence[Item]) -> list[str]:
        terms = self.glossary.terms
        return [self.phrase(terms[slot], value or DONTCARE) for slot, value, _ in items if slot]

    def wishes(self, items: Sequence[Item]) -> str:
        """One phrase for each slot, however many items its condition takes."""
        terms = self.glossary.terms
        wishes = wishes_in(self.lacks_last(items))
        return self.all_of([self._wish(terms[slot], wish) for slot, wish in wishes.items()])

    def lacks_last(self, items: Sequence[Item]) -> list[Item]:
        """In "no parking and internet", the no would seem to cover both."""

        def is_lack(item: Item) -> bool:
            vocabulary = self.glossary.term(item.slot).slot.vocabulary
            return bool(vocabulary and item.value and item.value == vocabulary.find("no"))

        return sorted(items, key=is_lack) if len(items) > 1 else list(items)

    def statement(self, term: Term, name: str, value: str) -> str:
        """Empty unless the slot has a sentence of its own for this value."""
        own = term.statements
        template = own and (own.get(value) or own.get(fold(value)) or own.get("*"))
        return fill(template[:1].upper() + template[1:], value, name) if template else ""

    def wanted(self, items: Sequence[Item]) -> str:
        """What follows "there is no restaurant"."""
        wishes = [item for item in items if item.slot != NAME and item.value != DONTCARE]
        text, others = self.running_on(wishes)
        return text + (self.part("wanted", wishes=self.wishes(others)) if others else "")

    def running_on(self, items: Sequence[Item]) -> tuple[str, list[Item]]:
        """What follows a name, as " from York on Friday" does, and the items that do not."""
        text, others = "", []
        for item in items:
            term, value = self.glossary.terms[item.slot], item.value or DONTCARE
            is_plain = item.op == "=" and value not in (DONTCARE, NOT_AVAILABLE)
            words = term.places.get(value) or term.runs_on
            if words and is_plain and sum(each.slot == item.slot for each in items) == 1:
                text += " " + words.replace("{value}", self.value(term, value))
            else:
                others.append(item)
        return text, others

    def _wish(self, term: Term, wish: Wish) -> str:
        if isinstance(wish, str):
            return self.phrase(term, wish or DONTCARE)
        parts = [self.one_of([self.phrase(term, v) for v in wish.any_of])] if wish.any_of else []
        if bounds := [(b.op, self.value(term, b.value)) for b in (wish.lower, wish.upper) if b]:
            parts.append(self._within(term, dict(bounds)).lstrip())
        if wish.none_of:
            others = self.one_of([self.value(term, value) for value in wish.none_of])
            parts.append(self.part("value_but", label=term.label, values=others))
        return self.all_of(parts)

    def _within(self, term: Term, bounds: dict[str, str]) -> str:
        term = self.glossary.terms[term.slot.numbers] if term.slot.numbers else term
        if [*bounds] == [">="] and term.phrase and is_capacity(term.slot):
            return self.phrase(term, bounds[">="])
        if [*bounds] != [">=", "<="]:
            keys = _BOUNDS["number" if term.slot.scale == "number" else "moment"]
            limits = self.all_of([self.part(keys[op], value=value) for op, value in bounds.items()])
        elif bounds[">="] == bounds["<="]:
            return self.part("value_of", label=term.label, value=bounds[">="])
        else:
            limits = self.part("between", least=bounds[">="], most=bounds["<="])
        return self.part("value_within", label=term.label, bounds=limits)

    def extreme(self, order: Order) -> str:
        term = self.glossary.terms[order.slot]
        is_moment = term.slot.type in ("time", "date")
        keys = ("earliest", "latest") if is_moment else ("lowest", "highest")
        return self.part(keys[order.descending], label=term.label)

    def fact(self, name: str, slot: str, values: Sequence[str], is_first: bool = True) -> str:
        """Unless it `is_first`, the row has just been named."""
        term, cell = self.glossary.terms[slot], values[0]
        further = "" if is_first else "_further"
        if [*values] == [NOT_AVAILABLE]:
            return self.say("fact_unknown", label=term.label, name=name)
        value = self.all_of([self.value(term, each) for each in values])
        if term.answer:
            return fill(term.answer, value, name)
        if statement := self.statement(term, name, value):
            return statement
        if term.runs_on and weekdays_of(term.slot):
            return self.say("open_on", name=name, days=value)
        if is_feature(term, cell):
            feature = self.phrase(term, cell if len(values) == 1 else value)
            return self.say(f"fact_has{further}", name=name, feature=feature)
        return self.say(
            f"fact{further}", label=term.label, name=name, value=value.removesuffix(".")
        )

    def question(self, names: Sequence[str], choices: Sequence[str] = ()) -> str:
        """It asks for one slot or detail, with its choices if there are any, or for two at once."""
        if len(names) == 2:
            return self.both(self.question(names[:1]), self.question(names[1:]))
        term = self.glossary.term(names[0])
        vocabulary = term.slot.vocabulary
        if names[0] in self.glossary.details:
            usual = "detail_request_choice" if vocabulary else "detail_request"
        elif vocabulary and (yes_no := vocabulary.yes_no):
            return term.question or self.say("request_yes_no", wish=self.phrase(term, yes_no[0]))
        else:
            usual = "request"
        question = term.question or self.say(usual, label=term.label)
        if not (choices and term.says_choices and question.endswith("?")):
            return question
        spoken = self.one_of([self.value(term, value) for value in choices])
        return self.part("request_choices", question=question[:-1], choices=spoken)

    def both(self, first: str, second: str) -> str:
        """Two questions in one breath."""
        return self.part("request_both", first=first, second=second[:1].lower() + second[1:])


def is_feature(term: Term, value: str) -> bool:
    """Whether a row is better said to have this value than to be it."""
    slot = term.slot
    yes_no = slot.vocabulary and slot.vocabulary.yes_no
    return bool(
        term.phrase
        or value in term.phrases
        or value in term.places
        or slot.separator
        or yes_no
        or _counts(term, value)
    )


def _counts(term: Term, value: str) -> bool:
    """As in "4 stars"."""
    slot = term.slot
    is_count = slot.type == "number" and not slot.unit and value.isdecimal()
    return is_count and term.label == slot.label and slot.label.endswith("s")
