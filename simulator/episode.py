"""One simulated dialogue from the user's side, over any number of subtasks."""

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

from nextact.dialogue.acts import CLOSING_TYPES, Act
from nextact.dialogue.listening import TurnInput
from nextact.dialogue.nbest import Hypothesis
from nextact.simulator.agenda import BYE
from nextact.simulator.corruption import Corrupter
from nextact.simulator.goals import Goal
from nextact.simulator.judge import REPORT_SCALE, TURN_REWARD, extrinsic_bonus, goal_is_met
from nextact.simulator.noise import mishear
from nextact.simulator.temperament import draw_temperament
from nextact.simulator.user import AgendaUser

TURNS_PER_SUBTASK = 25
_HELLO = Act("hello")


class Exchange(NamedTuple):
    """One charged turn."""

    subtask: str
    user_act: Act
    nbest: list[tuple[Act, float]]
    reply_subtask: str | None
    reply: Act


class Episode:
    """The opening greeting is free."""

    def __init__(
        self,
        goals: Sequence[Goal],
        corrupters: dict[str, Corrupter],
        error_rate: float,
        user_random: Random,
        noise_random: Random,
    ) -> None:
        self.goals = list(goals)
        self.first_goals = [(g.domain.name, dict(g.constraints), list(g.requests)) for g in goals]
        self.exchanges: list[Exchange] = []
        self.over = False
        self._corrupters = corrupters
        self._error_rate = error_rate
        self._noise_random = noise_random
        self._users = [AgendaUser(g, draw_temperament(user_random), user_random) for g in goals]
        self._position = 0
        self._said: Act | None = None
        self._nbest: list[tuple[Act, float]] = []

    @property
    def subtask(self) -> str:
        """The one that the user is pursuing. Rewards may use it; policies may not."""
        return self.goals[self._position].domain.name

    @property
    def turns(self) -> int:
        return len(self.exchanges)

    @property
    def success(self) -> bool:
        return all(map(goal_is_met, self.goals))

    @property
    def reward(self) -> float:
        return REPORT_SCALE * (extrinsic_bonus(self.goals) + TURN_REWARD * self.turns)

    def next_input(self, tell_subtask: bool = False) -> TurnInput:
        if self._said is None:
            return TurnInput(domains=list(self._corrupters))
        subtask = self.subtask
        hypotheses = [Hypothesis((act,), confidence, subtask) for act, confidence in self._nbest]
        return TurnInput(user_acts=hypotheses, active=subtask if tell_subtask else None)

    def hear(self, subtask: str | None, act: Act) -> None:
        if self._said is not None:
            self.exchanges.append(Exchange(self.subtask, self._said, self._nbest, subtask, act))
        if self._said == BYE or act.type in CLOSING_TYPES:
            self.over = True
            return
        said = self._reply(subtask, act)
        if self.turns >= TURNS_PER_SUBTASK * len(self.goals):
            self.over = True
            return
        if said == BYE and self._position + 1 < len(self.goals):
            # The goodbye is swallowed, and the next subtask starts as if greeted.
            self._position += 1
            said = self._users[self._position].reply(_HELLO)
        self._said = said
        corrupter = self._corrupters[self.subtask]
        self._nbest = mishear(said, corrupter, self._error_rate, self._noise_random)

    def transcript(self) -> dict[str, Any]:
        goals = [
            {
                "subtask": name,
                "constraints": constraints,
                "requests": requests,
                "final_constraints": final.constraints,
                "told": final.requests,
                "met": goal_is_met(final),
            }
            for (name, constraints, requests), final in zip(
                self.first_goals, self.goals, strict=True
            )
        ]
        turns = [
            {
                "subtask": exchange.subtask,
                "user_act": str(exchange.user_act),
                "nbest": [[str(act), confidence] for act, confidence in exchange.nbest],
                "reply_subtask": exchange.reply_subtask,
                "reply": str(exchange.reply),
            }
            for exchange in self.exchanges
        ]
        return {"success": self.success, "goals": goals, "turns": turns}

    def _reply(self, subtask: str | None, act: Act) -> Act:
        user = self._users[self._position]
        if subtask == self.subtask or act.type == "hello":
            return user.reply(act)
        if subtask is not None:
            return user.reply_to_wrong_subtask()
        # An open question about all subtasks: a user who has what it came for moves on.
        return user.reply(act) if user.goal.open_requests else BYE
