"""The stack of things that a simulated user has yet to say."""

from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import Act, Item
from nextact.simulator.agenda.goals import Goal

BYE = Act("bye")
_ABOUT_A_VALUE = ("inform", "confirm", "affirm")


class Agenda:
    """The top is the end of the list. Under everything lies `bye()`, which never runs out."""

    def __init__(self, goal: Goal) -> None:
        items = [Item(goal.domain.noun_slot, goal.domain.noun)]
        items += [Item(slot, value) for slot, value in goal.constraints.items()]
        self._acts = [Act("inform", (item,)) for item in reversed(items)]

    def __bool__(self) -> bool:
        return bool(self._acts)

    def push(self, act: Act) -> None:
        self._acts.append(act)

    def pop(self) -> Act:
        return self._acts.pop() if self._acts else BYE

    @property
    def inform_is_next(self) -> bool:
        return bool(self._acts) and self._acts[-1].type == "inform"

    def discard_about(self, items: tuple[Item, ...]) -> None:
        if not self._acts:
            return
        slots = [item.slot for item in items]
        self._acts = [
            act
            for act in self._acts
            if not (act.type in _ABOUT_A_VALUE and act.items[0].slot in slots)
        ]

    def turn_informs_into_confirms(self) -> None:
        self._acts = [
            Act("confirm", act.items)
            if act.type == "inform" and act.items[0].value != DONTCARE
            else act
            for act in self._acts
        ]
