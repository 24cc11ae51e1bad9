"""How a simulated user takes an offer, an answer, or the news that there is nothing (more)."""

from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import Act, Item
from nextact.simulator.agenda.agenda import Agenda
from nextact.simulator.agenda.mind import REQALTS, Mind, Saying


class InformListener:
    def __init__(self, mind: Mind, agenda: Agenda) -> None:
        self._mind = mind
        self._goal = mind.goal
        self._temperament = mind.temperament
        self._agenda = agenda
        self._has_weighed_an_offer = False
        self._names_its_pick = False

    def react(self, heard: Act) -> Act | None:
        """None means: go on with the agenda."""
        heard = self._as_understood(heard)
        if correction := self._mind.object_to(heard):
            return correction
        if heard.type == "nomatch":
            return self._give_way(heard)
        venue = None if heard.type == "nomore" else heard.items[0].value
        if venue is not None:
            self._turn_to(venue)
            if check := self._spot_check(heard):
                self._note_answers(venue, heard)
                return check
        if refusal := self._weigh_first_offer(heard, venue):
            return refusal
        self._goal.settled_on = venue or self._pick_from_list(heard)
        self._note_answers(self._goal.settled_on, heard)
        return self._carry_on()

    def _as_understood(self, heard: Act) -> Act:
        if heard.type != "answer":
            return heard
        return Act(heard.type, tuple(map(self._by_range, heard.items)))

    def _give_way(self, nomatch: Act) -> Act:
        return Act("reqalts", self._mind.change_goal(nomatch))

    def _by_range(self, item: Item) -> Item:
        """Told a price of 9.50, a user who wants a low one knows which range that is in."""
        slot = self._goal.domain.slots[item.slot]
        names = slot.facet(item.value) if slot.ranges and item.value else ()
        return item._replace(value=names[0]) if names else item

    def _turn_to(self, venue: str) -> None:
        if venue != self._goal.venue:
            self._goal.forget_answers()

    def _spot_check(self, heard: Act) -> Act | None:
        mind = self._mind
        unstated = self._unstated(heard)
        if not unstated:
            return None
        chances = sum(item.slot in self._goal.domain.search_slots for item in heard.items)
        chances += self._goal.venue is not None and mind.gives_details(heard)
        for _ in range(chances):
            if mind.chance(self._temperament.spot_check):
                return self._check(mind.pick(unstated))
        return None

    def _unstated(self, heard: Act) -> list[Saying]:
        return self._mind.unstated_constraints(heard)

    def _check(self, wish: Saying) -> Act:
        return Act("confirm", wish)

    def _weigh_first_offer(self, heard: Act, venue: str | None) -> Act | None:
        if self._has_weighed_an_offer:
            return None
        self._has_weighed_an_offer = True
        rejects, changes = self._mind.either(
            self._temperament.reject_first_offer, self._temperament.change_at_first_offer
        )
        if changes:
            change = self._mind.change_goal(heard)
            if self._goal.preference:
                # It wants the best row for its new wishes, which may well be this one again.
                return Act("inform", change)
            if self._mind.chance(self._temperament.announce_change):
                return Act("reqalts", change)
            if change[-1].value != DONTCARE:
                self._goal.requests.setdefault(change[-1].slot)
                return REQALTS
        elif not rejects:
            return None
        if venue is not None:
            self._goal.rejected.add(venue)
        return REQALTS

    def _pick_from_list(self, heard: Act) -> str:
        goal = self._goal
        listed = [value for slot, value, op in heard.items if (slot, op) == (NAME, "!=") and value]
        if all(name in goal.rejected for name in listed):
            goal.rejected.clear()
        venue = self._favourite([name for name in listed if name not in goal.rejected])
        stated = {item.slot for item in heard.items}
        goal.constraints = {s: v if s in stated else DONTCARE for s, v in goal.constraints.items()}
        self._turn_to(venue)
        self._names_its_pick = True
        return venue

    def _favourite(self, names: list[str]) -> str:
        return self._mind.pick(names)

    def _note_answers(self, venue: str, heard: Act) -> None:
        requests = self._goal.requests
        for slot, value, _ in heard.items:
            if slot in requests and value != DONTCARE:
                requests[slot] = value
        requests[NAME] = venue

    def _carry_on(self) -> Act | None:
        mind, temperament = self._mind, self._temperament
        if mind.chance(temperament.informs_to_confirms):
            self._agenda.turn_informs_into_confirms()
        thanks, acks = mind.either(temperament.thank, temperament.ack)
        if thanks or acks:
            return Act("thankyou" if thanks else "ack")
        if self._agenda and mind.chance(temperament.pending_first):
            return None
        return self._ask() if None in self._goal.requests.values() else None

    def _ask(self) -> Act:
        first, *others = self._goal.open_requests
        items = [Item(NAME, self._goal.venue)] if self._names_its_pick else []
        self._names_its_pick = False
        items.append(Item(first))
        while others and self._mind.chance(self._temperament.ask_one_more):
            items.append(Item(others.pop(0)))
        return Act("request", tuple(items))
