"""One simulated dialogue: it joins the user, the channel, the backend and the judge."""

from collections.abc import Sequence
from typing import Any, Self

from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import CLOSING_TYPES, Act
from nextact.dialogue.state.conditions import order_item, wish_texts
from nextact.dialogue.state.inputs import Hypothesis, TurnInput
from nextact.dialogue.state.ledger import FAILED, QUESTIONS, UNKNOWN, Result
from nextact.simulator.backend import Backend, Call
from nextact.simulator.channel.frontends import Frontend
from nextact.simulator.channel.recognisers import Recogniser, likeliest
from nextact.simulator.conditions import Conditions
from nextact.simulator.contracts import NO_EXTRAS, Extras
from nextact.simulator.exchanges import Exchange, text_of
from nextact.simulator.forking import forked
from nextact.simulator.judge.desk import desk_faults, is_for_a_person, leaks
from nextact.simulator.judge.house_rules import broken_rule
from nextact.simulator.judge.verdicts import (
    REPORT_SCALE,
    TURN_REWARD,
    Verdict,
    bonus_for,
    record_call,
    verdict_on,
)
from nextact.simulator.user.caller import Caller, Said
from nextact.simulator.user.goals import Goal, WantedBooking

TURNS_PER_SUBTASK = 25
# A service that goes on calling is broken. The user hangs up.
_MAX_CALLS_IN_A_TURN, _MAX_QUESTIONS_IN_A_TURN = 4, 10


class Episode:
    """The opening greeting is no turn, and neither is posting a backend's result.

    Spelling a value counts as two turns, since it takes about as long. An episode holds only plain
    objects and no closures, so that `fork` can copy it.
    """

    def __init__(
        self,
        opening: TurnInput,
        caller: Caller,
        recogniser: Recogniser,
        frontend: Frontend,
        backend: Backend,
        conditions: Conditions,
    ) -> None:
        self.caller = caller
        self.backend = backend
        self.conditions = conditions
        # There is one for every domain on offer, and `goals` are those that the user came for.
        self._all_goals = caller.person.goals
        self.goals = [goal for goal in self._all_goals.values() if not goal.excused]
        self.turn_limit = TURNS_PER_SUBTASK * len(self.goals)
        self.exchanges: list[Exchange] = []
        self.over = self._has_hung_up = False
        # What the user last said, how that was heard, and what the frontend sends next.
        self.said: Said = []
        self._guesses: list[Hypothesis] = []
        self._request = opening
        self._recogniser = recogniser
        self._frontend = frontend
        self._final_verdicts: list[Verdict] = []
        self._spellings = 0
        # What was said in replies that went on to ask the backend a question.
        self._said_meanwhile: tuple[Act, ...] = ()

    def fork(self, seed: int | None = None) -> Self:
        """A copy that goes on by itself. Forks with the same seed draw the same random numbers.

        With no seed, it draws those that this episode will.
        """
        return forked(self, seed)

    def next_input(self, tell_subtask: bool = False) -> TurnInput:
        request = self._request
        if (tell_subtask or self.conditions.sends_active) and self.said and not request.result:
            heard = None if tell_subtask else likeliest(self._guesses).domain
            request.active = heard or self.caller.current.name
        return request

    def hear(
        self, subtask: str | None, act: Act, rows: Sequence[Row] = (), extras: Extras = NO_EXTRAS
    ) -> None:
        exchanges, called = self.exchanges, None
        if self._request.result:
            called = self._note_outcome(subtask, act, rows, extras)
        elif self.said:
            own = self.caller.current.name
            exchanges.append(
                Exchange(own, self.said, self._guesses, subtask, act, rows, extras.first)
            )
        if extras is not NO_EXTRAS and exchanges:
            if extras.bookings or extras.review:
                exchanges[-1].bookings = (*exchanges[-1].bookings, *extras.bookings)
                exchanges[-1].previous = (extras.review or {}).get("previous")
            if extras.call:
                # The frontend makes the call, even if the user has just hung up.
                return self._call(extras.call, extras.first)
        if act.type in CLOSING_TYPES or self._has_hung_up:
            return self._end()
        return self._speak(subtask, act, rows, extras, called)

    def _note_outcome(
        self, subtask: str | None, act: Act, rows: Sequence[Row], extras: Extras
    ) -> str | None:
        """The reply to a result belongs to the last exchange. Returns whose transaction it was."""
        last = self.exchanges[-1]
        last.reply_subtask, last.reply, last.rows = subtask, act, rows
        last.reply_first = (*last.reply_first, *extras.first)
        if act.type == "handoff" and _has_given_out(last.calls):
            self._excuse_the_rest(last.calls[-1][0]["domain"])
        deeds = [call for call, _ in last.calls if call["kind"] not in QUESTIONS]
        return deeds[-1]["domain"] if deeds else None

    def _speak(
        self, subtask: str | None, act: Act, rows: Sequence[Row], extras: Extras, called: str | None
    ) -> None:
        if self._said_meanwhile:
            extras = extras._replace(first=(*self._said_meanwhile, *extras.first))
            self._said_meanwhile = ()
        for diary in self.backend.diaries.values():
            diary.pass_a_turn()
        asked = act
        if extras.first:
            # In `spell(phone) request(phone)`, the first act says all that the second does.
            asked = next((each for each in extras.first if each.type == "spell"), act)
        self.said = said = self.caller.reply(subtask, asked, rows, extras, called)
        self._has_hung_up = said[0][0].type == "bye"
        is_spelt = asked.type == "spell" and _gives_a_value(said, asked.items[0].slot)
        self._guesses = self._recogniser.hear(said, is_spelt)
        self._request = self._frontend.request(self._guesses, said, subtask, act)
        # At the limit the user has still taken in the last reply.
        if self.turns >= self.turn_limit:
            self._end()
        else:
            self._spellings += is_spelt

    def _call(self, call: Call, said_first: Sequence[Act]) -> None:
        result, entry = self.backend.answer(call)
        if entry:
            record_call(self._all_goals[call["domain"]], entry)
        last, is_question = self.exchanges[-1], call["kind"] in QUESTIONS
        last.calls = (*last.calls, (call, result))
        self._request = TurnInput(result=result)
        self._said_meanwhile += tuple(said_first) * is_question
        if len(last.calls) > (_MAX_QUESTIONS_IN_A_TURN if is_question else _MAX_CALLS_IN_A_TURN):
            self._end()

    def _excuse_the_rest(self, called: str) -> None:
        """A person takes over, as after a timeout, and what was not yet done is theirs to do."""
        for name, goal in self._all_goals.items():
            has_more = any(order.change or order.cancels for order in goal.wanted)
            goal.excused |= name == called or has_more or not goal.is_settled

    def _end(self) -> None:
        self.over = True
        for name, goal in self._all_goals.items():
            # Nobody here knows what the service read from words, and the rules turn on that.
            if not self.conditions.speaks:
                goal.broken_rule = broken_rule(goal.domain, self.exchanges, goal.gone)
            if goal.domain.asks_questions or goal.asides:
                goal.leaks = leaks(goal, self.exchanges)
                goal.desk_faults = list(desk_faults(goal, self.exchanges))
                if self.handed_off and is_for_a_person(goal, self.exchanges):
                    self._excuse_the_rest(name)
        self._final_verdicts = self._verdicts()

    def _verdicts(self) -> list[Verdict]:
        return self._final_verdicts or list(map(verdict_on, self._all_goals.values()))

    @property
    def last_said(self) -> str:
        return "" if self._request.result else text_of(self.said)

    @property
    def turns(self) -> int:
        return len(self.exchanges) + self._spellings

    @property
    def error_rate(self) -> float:
        return self._recogniser.error_rate

    @property
    def handed_off(self) -> bool:
        return bool(self.exchanges) and self.exchanges[-1].reply.type == "handoff"

    @property
    def hung_up(self) -> bool:
        """The user gave a subtask up, or left before it was done."""
        return any(g.gave_up or (self._has_hung_up and not g.is_settled) for g in self.goals)

    @property
    def success(self) -> bool:
        return not any(verdict.faults for verdict in self._verdicts())

    # This judge checks the row already.
    strict_success = success

    @property
    def wrong_bookings(self) -> int:
        return sum([verdict.wrong_bookings for verdict in self._verdicts()])

    @property
    def reward(self) -> float:
        bonus = bonus_for(self._verdicts(), len(self.goals))
        return REPORT_SCALE * (bonus + TURN_REWARD * self.turns)

    @property
    def out_of_turns(self) -> bool:
        return self.turns >= self.turn_limit and not self.success

    def grounds(self) -> list[str]:
        grounds = []
        if wrong := self.wrong_bookings:
            calls = "1 call" if wrong == 1 else f"{wrong} calls"
            grounds.append(f"The backend accepted {calls} that the user did not want.")
        if given_up := [goal.domain.name for goal in self.goals if goal.gave_up]:
            grounds.append(f"The user lost patience and gave up on {' and '.join(given_up)}.")
        elif self.hung_up:
            grounds.append("The user hung up.")
        if self.out_of_turns:
            grounds.append("It ran out of turns.")
        elif self.handed_off:
            grounds.append("The service handed off.")
        for goal, verdict in zip(self._all_goals.values(), self._verdicts(), strict=True):
            if verdict.faults or any(goal is own for own in self.goals):
                grounds.append(
                    f"{goal.domain.name}: {'; '.join(verdict.faults) or _why_met(goal)}."
                )
        return grounds

    def transcript(self) -> dict[str, Any]:
        return {
            "success": self.success,
            "wrong_bookings": self.wrong_bookings,
            "goals": list(map(_goal_transcript, self.goals)),
            "turns": [exchange.transcript() for exchange in self.exchanges],
        }


def _has_given_out(calls: Sequence[tuple[Call, Result]]) -> bool:
    """Whether the backend let a transaction time out, or left a question unanswered twice."""
    statuses = [result.status for _, result in calls]
    if calls[-1][0]["kind"] not in QUESTIONS:
        return statuses[-1] == UNKNOWN
    return len(calls) > 1 and {*statuses[-2:]} <= {FAILED, UNKNOWN}


def _gives_a_value(said: Said, slot: str) -> bool:
    return any(i.slot == slot and i.value != DONTCARE for act, _ in said for i in act.items)


def _why_met(goal: Goal) -> str:
    if goal.excused:
        return "it was rightly left to a person"
    return (
        "the backend holds what was wanted" if goal.standing else "the user has all that it wanted"
    )


def _goal_transcript(goal: Goal) -> dict[str, Any]:
    def written(order: WantedBooking, details: dict[str, str]) -> dict[str, object]:
        # A detail that still waits for another subtask holds a stand-in, which nobody wants.
        links = {name: f"@{link}" for name, link in goal.follows.items() if name in details}
        return {"transaction": order.transaction, "details": details | links}

    transcript = {
        "subtask": goal.domain.name,
        "constraints": wish_texts(goal.first_constraints),
        "requests": list(goal.requests),
        "orders": [written(order, order.first_details) for order in goal.first_bookings],
        "final_constraints": wish_texts(goal.constraints),
        "final_orders": [written(order, order.details) for order in (*goal.wanted, *goal.planned)],
        "told": goal.requests,
        "met": verdict_on(goal).is_met,
    }
    if goal.preference:
        transcript["prefer"] = dict([order_item(goal.preference)[:2]])
    if back := goal.ring_back:
        transcript["rings_back"] = {"to": back.purpose, "keys": back.keys, "exists": back.exists}
    if goal.asides:
        transcript["asides"] = [aside.name for aside in goal.asides]
    if goal.second_choice:
        transcript["second_choice"] = wish_texts(goal.second_choice)
    return transcript
