"""One simulated dialogue from the user's side, over any number of subtasks."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nextact.dialogue.domain.rows import Row
from nextact.dialogue.state.acts import CLOSING_TYPES, Act
from nextact.dialogue.state.conditions import order_item, wish_texts
from nextact.dialogue.state.inputs import TurnInput
from nextact.simulator.agenda.agenda import BYE
from nextact.simulator.agenda.caller import Caller
from nextact.simulator.agenda.frontends import NBestFrontend
from nextact.simulator.agenda.judge import REPORT_SCALE, TURN_REWARD, extrinsic_bonus, goal_is_met
from nextact.simulator.agenda.noise import Heard, likeliest

TURNS_PER_SUBTASK = 25

Recogniser = Callable[[Act, str], list[Heard]]


class ChargedTurn(NamedTuple):
    subtask: str
    user_act: Act
    nbest: list[Heard]
    reply_subtask: str | None
    reply: Act


class Episode:
    """The opening greeting is free. With `sends_active`, the frontend names the domain it heard."""

    def __init__(
        self,
        on_offer: Sequence[str],
        caller: Caller,
        recogniser: Recogniser,
        frontend: NBestFrontend,
        sends_active: bool = False,
    ) -> None:
        self.goals = caller.goals
        self.first_goals = [
            (g.domain.name, dict(g.constraints), list(g.requests)) for g in self.goals
        ]
        self.exchanges: list[ChargedTurn] = []
        self.over = False
        self._cap = TURNS_PER_SUBTASK * len(self.goals)
        self._caller = caller
        self._recogniser = recogniser
        self._frontend = frontend
        self._sends_active = sends_active
        self._said: Act | None = None
        self._nbest: list[Heard] = []
        self._request = TurnInput(domains=on_offer)

    @property
    def turns(self) -> int:
        return len(self.exchanges)

    @property
    def success(self) -> bool:
        return all(map(goal_is_met, self.goals))

    # This judge checks the row already.
    strict_success = success

    @property
    def reward(self) -> float:
        return REPORT_SCALE * (extrinsic_bonus(self.goals) + TURN_REWARD * self.turns)

    @property
    def out_of_turns(self) -> bool:
        return self.turns >= self._cap and not self.success

    @property
    def last_said(self) -> str:
        return str(self._said or "")

    def next_input(self, tell_subtask: bool = False) -> TurnInput:
        if tell_subtask and self._nbest:
            self._request.active = self._caller.subtask
        elif self._sends_active and self._nbest:
            _, _, self._request.active = likeliest(self._nbest)
        return self._request

    def hear(self, subtask: str | None, act: Act, rows: Sequence[Row] = ()) -> None:
        caller = self._caller
        if self._said is not None:
            self.exchanges.append(
                ChargedTurn(caller.subtask, self._said, self._nbest, subtask, act)
            )
        self.over = self._said == BYE or act.type in CLOSING_TYPES
        if not self.over:
            # At the cap the user still takes in the last reply.
            self._said = caller.reply(subtask, act, rows)
            self.over = len(self.exchanges) >= self._cap
            self._nbest = self._recogniser(self._said, caller.subtask)
            self._request = self._frontend.request(self._nbest, subtask, act)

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
