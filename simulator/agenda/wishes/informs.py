"""How a varied user takes an offer, a list or a proposal."""

from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import NAMING_TYPES, Act, Item
from nextact.dialogue.state.conditions import order_in, wishes_in
from nextact.dialogue.state.relaxing import exactly, relaxation_of
from nextact.simulator.agenda.agenda import Agenda
from nextact.simulator.agenda.cells import rank
from nextact.simulator.agenda.informs import InformListener
from nextact.simulator.agenda.mind import REQALTS, Mind, Saying
from nextact.simulator.agenda.wishes.mind import WishfulMind

_UNHEARD = float("inf")


class WishfulListener(InformListener):
    def __init__(self, mind: Mind, agenda: Agenda) -> None:
        super().__init__(mind, agenda)
        assert isinstance(mind, WishfulMind)
        self._mind: WishfulMind = mind
        # The option taken from the last list, until the system has given that row.
        self._choice: tuple[Act, str] | None = None
        # How each row that was said to fit the present wishes stands in the user's preference.
        self._ranks: dict[str, float] = {}
        self._ranked_for = dict(self._goal.constraints)

    def react(self, heard: Act) -> Act | None:
        goal = self._goal
        if self._ranked_for != goal.constraints:
            self._ranks, self._choice, self._ranked_for = {}, None, dict(goal.constraints)
        choice, self._choice = self._choice, None
        if heard.type == "nomore" and goal.preference:  # noqa: SIM102
            # The best of a wider search is no use.
            if unstated := self._mind.unstated_constraints(heard):
                return Act("inform", self._mind.pick(unstated))
        if heard.type in NAMING_TYPES and (name := heard.items[0].value):
            if choice and choice[1] != name:
                self._choice = choice
                return choice[0]
            if better := self._better_than(name, heard):
                goal.forget_answers()
                return Act("inform", (Item(NAME, better),))
        return super().react(heard)

    def choose_from(self, heard: Act) -> Act | None:
        """None means: go on with the agenda. Under a preference, the first option is the best."""
        goal, mind = self._goal, self._mind
        self._agenda.drop("reqlist")
        if self._agenda.holds("inform", "prefer"):
            return None
        names = [item.value or "" for item in heard.items]
        options = [number for number, name in enumerate(names) if name not in goal.rejected]
        is_first, self._has_weighed_an_offer = not self._has_weighed_an_offer, True
        goal.forget_answers()
        if not options or (is_first and mind.chance(self._temperament.reject_first_offer)):
            goal.rejected.update(names)
            return REQALTS
        option = options[0] if goal.preference else mind.pick(options)
        act = Act("choose", (Item("option", str(option + 1)),))
        self._choice, self._ranked_for = (act, names[option]), dict(goal.constraints)
        return act

    def _better_than(self, name: str, heard: Act) -> str | None:
        """A row that the user heard of before, liked better, and has not turned down."""
        goal, mind = self._goal, self._mind
        if goal.preference is None:
            return None
        if mind.finds_fault_with(heard):
            self._ranks.pop(name, None)
            return None
        own = rank(mind.stated_cell(goal.preference.slot, heard), goal.preference)
        if own == _UNHEARD:
            return None
        if not mind.unstated_constraints(heard):
            self._ranks[name] = own
        better = [n for n, other in self._ranks.items() if other < own and not self._is_refused(n)]
        return self._favourite(better) if better else None

    def _is_refused(self, name: str) -> bool:
        return name in self._goal.rejected or self._goal.shown.get(name) in self._goal.refused

    def _pick_from_list(self, heard: Act) -> str:
        # An exclusion is written as a listed name is, and is none.
        items = (item if item.slot == NAME else Item(item.slot) for item in heard.items)
        return super()._pick_from_list(Act(heard.type, tuple(items)))

    def _favourite(self, names: list[str]) -> str:
        if self._goal.preference is None:
            return super()._favourite(names)
        return min(names, key=lambda name: self._ranks.get(name, _UNHEARD))

    def _as_understood(self, heard: Act) -> Act:
        return heard

    def _give_way(self, nomatch: Act) -> Act:
        slots, nearest = relaxation_of(self._goal.domain, nomatch.items)
        is_proposal = slots and len(nearest) == len(slots) and {*slots} <= {*self._goal.specific}
        if is_proposal and self._mind.chance(self._temperament.relax):
            for slot, quantity in nearest.items():
                self._agenda.discard_about(self._mind.adopt(slot, exactly(quantity)))
            return Act("affirm")
        return super()._give_way(nomatch)

    def _unstated(self, heard: Act) -> list[Saying]:
        return super()._unstated(heard) + self._mind.unstated_preference(heard)

    def _check(self, wish: Saying) -> Act:
        return Act("prefer", wish) if order_in(wish[0], self._goal.domain) else super()._check(wish)

    def _note_answers(self, venue: str, heard: Act) -> None:
        if heard.type == "nomore":
            # It states wishes, and only a plain one tells anything of the row.
            wishes = wishes_in(item for item in heard.items if item.slot != NAME)
            plain = [Item(slot, wish) for slot, wish in wishes.items() if isinstance(wish, str)]
            heard = Act(heard.type, tuple(plain))
        super()._note_answers(venue, heard)

    def _carry_on(self) -> Act | None:
        # There is no point in asking about a row that may yet be bettered.
        return None if self._agenda.holds("prefer", "reqlist") else super()._carry_on()
