"""The stack of things that a simulated user has yet to say."""

from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import Act, Item
from nextact.simulator.agenda.goals import Goal

BYE = Act("bye")
_ABOUT_A_VALUE = ("inform", "confirm", "affirm")


class Agenda:
    """The top is the end of the list. Under everything lies `bye()`, which never runs out."""

    def __init__(self, goal: Goal) -> None:
        noun = (Item(goal.domain.noun_slot, goal.domain.noun),)
        self._acts = [Act("inform", goal.items(slot)) for slot in reversed(goal.constraints)]
        self._acts.append(Act("inform", noun))

    def __bool__(self) -> bool:
        return bool(self._acts)

    def push(self, act: Act) -> None:
        self._acts.append(act)

    def slip_in(self, act: Act, share: float) -> None:
        """Somewhere under the top: at the very bottom for 0, and next after it for nearly 1."""
        self._acts.insert(int(share * len(self._acts)), act)

    def holds(self, *kinds: str) -> bool:
        return any(act.type in kinds for act in self._acts)

    def drop(self, kind: str) -> None:
        self._acts = [act for act in self._acts if act.type != kind]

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
