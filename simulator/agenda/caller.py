"""A person with several subtasks: which one they are on, and when they move to another."""

from collections.abc import Sequence
from random import Random

from nextact.dialogue.domain.rows import Row
from nextact.dialogue.state.acts import Act
from nextact.simulator.agenda.agenda import BYE
from nextact.simulator.agenda.goals import Goal
from nextact.simulator.agenda.temperament import Temperament, draw_temperament
from nextact.simulator.agenda.user import AgendaUser
from nextact.simulator.agenda.wishes.user import WishfulUser

_HELLO = Act("hello")
# For a varied caller, in each subtask: the chance of each whim, and the latest turn for it.
_SWITCH_CHANCE = 0.3
CHANGE_OF_MIND_CHANCE = 0.25
_WHIMS_BY_TURN = 4


class Caller:
    """Pursues its goals one after another. If `varied`, it has wishes beyond plain values,
    changes its mind, and leaves a subtask half done to come back to it last."""

    def __init__(
        self,
        goals: Sequence[Goal],
        random: Random,
        varied: bool = False,
        change_chance: float | None = None,
    ) -> None:
        self.goals = list(goals)
        kind: type[AgendaUser] = WishfulUser if varied else AgendaUser
        # The unfinished subtasks, the present one first.
        self._users = [kind(goal, self._temperament(random), random) for goal in goals]
        self._finished: list[Goal] = []
        # The present one. Rewards may use it; policies may not.
        self.subtask = goals[0].domain.name
        self._turns = dict.fromkeys(self._users, 0)
        self._varied = varied
        self._switches_at: dict[AgendaUser, int] = {}
        self._changes_at: dict[AgendaUser, int] = {}
        if change_chance is None:
            change_chance = CHANGE_OF_MIND_CHANCE * varied
        whims = ((self._switches_at, _SWITCH_CHANCE * varied), (self._changes_at, change_chance))
        for user in self._users if varied or change_chance else ():
            for planned, chance in whims:
                if random.random() < chance:
                    planned[user] = random.randint(2, _WHIMS_BY_TURN)

    def reply(self, subtask: str | None, act: Act, rows: Sequence[Row]) -> Act:
        users = self._users
        user = users[0]
        said = self._react(user, subtask, act, rows)
        turn = self._turns[user] = self._turns[user] + 1
        if said == BYE:
            # It is swallowed if another subtask waits.
            return self._move_on(finished=True) if len(users) > 1 else BYE
        if self._switches_at.get(user) == turn and len(users) > 1:
            return self._move_on(finished=False)
        if self._changes_at.get(user, turn + 1) <= turn and said.type in ("inform", "affirm"):
            del self._changes_at[user]
            return user.change_mind(said)
        return said

    def _temperament(self, random: Random) -> Temperament:
        return draw_temperament(random)

    def _react(self, user: AgendaUser, subtask: str | None, act: Act, rows: Sequence[Row]) -> Act:
        if subtask == self.subtask or act.type == "hello":
            return user.reply(act, rows)
        if subtask is not None:
            # After "no, that is all", it is right to turn to what was left half done.
            is_done = self._varied and user.has_declined_more
            is_waiting = any(other.goal.domain.name == subtask for other in self._users)
            return BYE if is_done and is_waiting else user.reply_to_wrong_subtask()
        # An open question about all subtasks: a user who has what it came for moves on.
        return user.reply(act) if user.goal.open_requests else BYE

    def _move_on(self, finished: bool) -> Act:
        left = self._users.pop(0)
        if finished:
            self._finished.append(left.goal)
        else:
            self._users.append(left)
        user = self._users[0]
        self.subtask = user.goal.domain.name
        self._turns[user] += 1
        if self._turns[user] > 1:
            return user.restate()
        user.follow(self._finished)
        return user.reply(_HELLO)
