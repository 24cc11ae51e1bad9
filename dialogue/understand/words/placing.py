"""Which slot a quantity or a superlative is about."""

from collections.abc import Callable, Sequence, Set

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.quantities import is_unit
from nextact.dialogue.state.acts import Item
from nextact.dialogue.understand.words import english
from nextact.dialogue.understand.words.comparisons import Amount, Extreme
from nextact.dialogue.understand.words.guesses import Rivals, evenly
from nextact.dialogue.understand.words.mentions import Mention
from nextact.dialogue.understand.words.scales import Scale, scales_of, unit_in

# How many words may stand between a label and what follows it: "the price should be under 20".
_NEAR = 2
_MAX_RIVALS = 4
_BOUNDS = tuple(english.BOUNDS)


class Placer:
    """By a label, then a unit or topic, then the question, and last by what fits."""

    def __init__(
        self, words: Sequence[str], mentions: Sequence[Mention], domain: Domain, prompted: str
    ) -> None:
        self._words = words
        self._domain = domain
        self._prompted = prompted
        self._scales = scales_of(domain)
        self._at = {place: each for each in mentions for place in range(each.start, each.end)}
        # Labels, numbers and units that belong to a quantity or a superlative.
        self.claimed: set[int] = set()

    def extreme(self, extreme: Extreme) -> Rivals:
        _, topic = english.EXTREMES[extreme.phrase]
        scales = [scale for scale in self._scales.values() if scale.slot.is_ordered]
        label = self._label_after(extreme.words.stop)
        if label and (named := _narrowed(scales, label)):
            self.claimed.update(range(label.start, label.end))
            scales = [scale for scale in named if scale.topic & topic] or named
        elif extreme.phrase in english.NEEDS_A_LABEL or (label and not topic):
            return []
        elif topic:
            scales = [scale for scale in scales if scale.topic & topic]
        scales = [scale for scale in scales if scale.slot.name == self._prompted] or scales
        return evenly([(scale.extreme(extreme.phrase),) for scale in scales[:_MAX_RIVALS]])

    def amount(self, amount: Amount, comparing: Set[int]) -> Rivals:
        end = amount.numbers.stop
        following = self._words[end] if end < len(self._words) else "."
        own_unit = "" if amount.is_moment else max(unit_in(text) for _, text in amount.parts)
        scales = [s for s in self._scales.values() if s.slot.is_ordered or amount.is_bound]
        is_a_unit = is_unit(following) or any(scale.is_in(following) for scale in scales)
        unit = own_unit or (following if is_a_unit else "")
        readings = {scale: scale.readings(amount, unit) for scale in scales}
        fitting = [scale for scale in scales if readings[scale]]
        if label := self._label_of(amount, end + is_a_unit, lambda s: s.spans(readings.get(s, []))):
            fitting, sure = _narrowed(fitting, label), True
            if fitting:
                self.claimed.update(range(label.start, label.end))
        else:
            is_plain = following in english.COMMON or not following.isalpha() or end in self._at
            is_plain = is_plain or following == english.OCLOCK or end in comparing
            fitting, sure = self._by_other_signs(amount, unit, fitting, is_plain or is_a_unit)
        fitting = [scale for scale in fitting if scale.slot.name == self._prompted] or fitting
        fitting = [scale for scale in fitting if scale.spans(readings[scale])] or fitting
        if fitting:
            self.claimed.update(range(amount.numbers.start, end + is_a_unit))
        found: list[tuple[Item, ...]] = [items for each in fitting for items in readings[each]]
        return evenly(found[:_MAX_RIVALS], sure and not amount.is_rough)

    def like(self, amount: Amount, other: Rivals) -> Rivals:
        """The 10 of "10 or 12 pounds" goes where the 12 went."""
        scale = self._scales[other[0][0][0].slot]
        return evenly(scale.readings(amount, ""), sure=other[0][1] == 1)

    def _by_other_signs(
        self, amount: Amount, unit: str, fitting: list[Scale], is_plain: bool
    ) -> tuple[list[Scale], bool]:
        """And whether that is sure. It is not if an unknown word follows: "over 4 bedrooms"."""
        if in_unit := [scale for scale in fitting if scale.is_in(unit)]:
            return in_unit, True
        after = self._words[amount.numbers.stop : amount.numbers.stop + 1]
        if not english.COUNTED.isdisjoint(after):
            return [], False
        if amount.topic:
            fitting = [scale for scale in fitting if scale.topic & amount.topic]
        fitting = [scale for scale in fitting if scale.slot.searchable]
        asked = [scale for scale in fitting if scale.slot.name == self._prompted]
        unasked = fitting if amount.is_bound or amount.is_moment else []
        return asked or [scale for scale in unasked if scale.slot.is_ordered], is_plain and not unit

    def _label_of(self, amount: Amount, end: int, spans: Callable[[Scale], bool]) -> Mention | None:
        before = self._label_before(amount.words.start)
        after = self._label_after(amount.numbers.stop) or self._label_after(end, "of")
        after = after or self._label_after(amount.words.stop)
        if after and before is None and after.end < len(self._words):
            # In "under 20 rating over 4", the label opens the next wish.
            opens_another = " ".join(self._words[after.end : after.end + 2]).startswith(_BOUNDS)
            if opens_another and not any(map(spans, _narrowed([*self._scales.values()], after))):
                return None
        return before or after

    def _label_after(self, place: int, joint: str = "") -> Mention | None:
        return self._label_at(place + (list(self._words[place : place + 1]) == [joint]))

    def _label_before(self, start: int) -> Mention | None:
        for place in range(start - 1, max(start - _NEAR - 2, -1), -1):
            if label := self._label_at(place):
                # That of "4 stars" has its number.
                previous = self._words[label.start - 1] if label.start else ""
                is_taken = previous[:1].isdigit() and label.start - 1 not in self.claimed
                return None if is_taken else label
            word = self._words[place]
            if word not in english.COMMON or word in english.CLAUSE_ENDS:
                break
        return None

    def _label_at(self, place: int) -> Mention | None:
        """Not the label of a plain choice: "Thai food under 20" is not about the food."""
        label = self._at.get(place)
        slots = [meaning.slot for meaning in label.of_kind("slot")] if label else []
        counts = any(map(self._may_hold_numbers, slots))
        return label if counts and place not in self.claimed else None

    def _may_hold_numbers(self, name: str) -> bool:
        slot = self._domain.slots[name]
        starts_with_digit = any(value[0].isdigit() for value in slot.values[:1])
        return name in self._scales or not slot.searchable or starts_with_digit


def _narrowed(scales: Sequence[Scale], label: Mention) -> list[Scale]:
    named = {meaning.slot for meaning in label.of_kind("slot")}
    return [scale for scale in scales if scale.slot.name in named]
