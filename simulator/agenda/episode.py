"""One simulated dialogue from the user's side, over any number of subtasks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nextact.dialogue.domain.rows import Row
from nextact.dialogue.state.acts import CLOSING_TYPES, Act
from nextact.dialogue.state.conditions import order_item, wish_texts
from nextact.dialogue.state.inputs import TurnInput
from nextact.simulator.agenda.agenda import BYE
from nextact.simulator.agenda.caller import Caller
from nextact.simulator.agenda.frontends import NBestFrontend
from nextact.simulator.agenda.goals import Goal
from nextact.simulator.agenda.judge import (
    REPORT_SCALE,
    TURN_REWARD,
    extrinsic_bonus,
    goal_is_met,
    verdict_on,
)
from nextact.simulator.agenda.noise import Heard, likeliest
from nextact.simulator.contracts import NO_EXTRAS, Extras

TURNS_PER_SUBTASK = 25

Recogniser = Callable[[Act, str], list[Heard]]


class ChargedTurn(NamedTuple):
    subtask: str
    user_act: Act
    nbest: list[Heard]
    reply_subtask: str | None
    reply: Act


class Episode(ABC):
    """The opening greeting is free. With `sends_active`, the frontend names the domain it heard.

    `bystanders` are the goals of domains on offer that the user wants nothing of.
    """

    def __init__(
        self,
        opening: TurnInput,
        goals: Sequence[Goal],
        sends_active: bool,
        bystanders: Sequence[Goal] = (),
    ) -> None:
        self.goals = list(goals)
        self.first_goals = [(g.domain.name, dict(g.constraints), list(g.requests)) for g in goals]
        self.exchanges: list[ChargedTurn] = []
        self.over = False
        self._cap = TURNS_PER_SUBTASK * len(goals)
        self._bystanders = bystanders
        self._sends_active = sends_active
        # What the user last spoke of, how that was heard, and what the frontend made of it.
        self._subtask = goals[0].domain.name
        self._nbest: list[Heard] = []
        self._request = opening

    @abstractmethod
    def hear(
        self, subtask: str | None, act: Act, rows: Sequence[Row] = (), extras: Extras = NO_EXTRAS
    ) -> None: ...

    @property
    @abstractmethod
    def last_said(self) -> str: ...

    @property
    def turns(self) -> int:
        return len(self.exchanges)

    @property
    def success(self) -> bool:
        return all(map(goal_is_met, (*self.goals, *self._bystanders)))

    # This judge checks the row already.
    strict_success = success

    @property
    def wrong_bookings(self) -> int:
        return sum(verdict_on(goal).wrong_bookings for goal in (*self.goals, *self._bystanders))

    @property
    def reward(self) -> float:
        bonus = extrinsic_bonus(self.goals, self._bystanders)
        return REPORT_SCALE * (bonus + TURN_REWARD * self.turns)

    @property
    def out_of_turns(self) -> bool:
        return self.turns >= self._cap and not self.success

    def next_input(self, tell_subtask: bool = False) -> TurnInput:
        if tell_subtask and self._nbest:
            self._request.active = self._subtask
        elif self._sends_active and self._nbest:
            _, _, self._request.active = likeliest(self._nbest)
        return self._request

    def transcript(self) -> dict[str, Any]:
        goals = [
            {
                "subtask": name,
                "constraints": wish_texts(constraints),
                **({"prefer": dict([order_item(order)[:2]])} if order else {}),
                "requests": requests,
                "final_constraints": wish_texts(final.constraints),
                "told": final.requests,
                "met": goal_is_met(final),
            }
            for (name, constraints, requests), final in zip(
                self.first_goals, self.goals, strict=True
            )
            for order in [final.preference]
        ]
        turns = [
            {
                "subtask": exchange.subtask,
                "user_act": str(exchange.user_act),
                "nbest": [[str(act), p, domain] for act, p, domain in exchange.nbest],
                "reply_subtask": exchange.reply_subtask,
                "reply": str(exchange.reply),
            }
            for exchange in self.exchanges
        ]
        return {"success": self.success, "goals": goals, "turns": turns}


class SearchEpisode(Episode):
    """Of a benchmark or a varied user, who books nothing."""

    def __init__(
        self,
        on_offer: Sequence[str],
        caller: Caller,
        recogniser: Recogniser,
        frontend: NBestFrontend,
        sends_active: bool = False,
    ) -> None:
        super().__init__(TurnInput(domains=on_offer), caller.goals, sends_active)
        self._caller = caller
        self._recogniser = recogniser
        self._frontend = frontend
        self._said: Act | None = None

    @property
    def last_said(self) -> str:
        return str(self._said or "")

    def hear(
        self, subtask: str | None, act: Act, rows: Sequence[Row] = (), extras: Extras = NO_EXTRAS
    ) -> None:
        if self._said is not None:
            self.exchanges.append(ChargedTurn(self._subtask, self._said, self._nbest, subtask, act))
        self.over = self._said == BYE or act.type in CLOSING_TYPES
        if not self.over:
            # At the cap the user still takes in the last reply.
            self._said = self._caller.reply(subtask, act, rows)
            self._subtask = self._caller.subtask
            self.over = len(self.exchanges) >= self._cap
            self._nbest = self._recogniser(self._said, self._subtask)
            self._request = self._frontend.request(self._nbest, subtask, act)
