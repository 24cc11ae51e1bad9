"""Dialogues that send the same requests whatever the replies, so that servers can be compared."""

from collections.abc import Sequence

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.rows import Row
from nextact.dialogue.state.acts import Act
from nextact.dialogue.state.inputs import TurnInput
from nextact.simulator.contracts import NO_EXTRAS, Extras
from nextact.simulator.evaluation import play_in_lockstep
from nextact.simulator.load.users import Dialogues
from nextact.simulator.task import Task

Script = Sequence[TurnInput]


def record(policy: Policy, task: Task, dialogues: int) -> list[Script]:
    episodes = [task.episode("test", 0, number) for number in range(dialogues)]
    scripts = {episode: [episode.next_input()] for episode in episodes}
    for episode, _ in play_in_lockstep(policy, Domains(task.domains), episodes):
        if not episode.over:
            scripts[episode].append(episode.next_input())
    return list(scripts.values())


def replays(scripts: Sequence[Script]) -> Dialogues:
    return lambda number: _Replay(scripts[number % len(scripts)])


class _Replay:
    # There is no user to judge.
    success = False
    wrong_bookings = 0

    def __init__(self, script: Script) -> None:
        self._left = list(reversed(script))
        self.over = False

    def next_input(self, tell_subtask: bool = False) -> TurnInput:
        return self._left.pop()

    def hear(
        self, subtask: str | None, act: Act, rows: Sequence[Row] = (), extras: Extras = NO_EXTRAS
    ) -> None:
        self.over = not self._left
