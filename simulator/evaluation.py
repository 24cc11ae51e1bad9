"""Scoring a system on a task's seeded dialogues."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from nextact.simulator.episode import Episode
from nextact.simulator.judge import REPORT_SCALE, goal_is_met
from nextact.simulator.task import Purpose, Task

_AT_ONCE = 100
_Z_95 = 1.959964


class System(Protocol):
    def play(self, episodes: Sequence[Episode]) -> None:
        """Hold each dialogue until it is over."""


def play_task(
    system: System, task: Task, dialogues: int, seed: int, purpose: Purpose = "test"
) -> Iterator[Episode]:
    for start in range(0, dialogues, _AT_ONCE):
        numbers = range(start, min(start + _AT_ONCE, dialogues))
        episodes = [task.episode(purpose, seed, number) for number in numbers]
        system.play(episodes)
        yield from episodes


@dataclass
class Score:
    dialogues: int = 0
    successes: int = 0
    total_turns: int = 0
    total_reward: float = 0.0

    def add(self, episode: Episode) -> None:
        self.dialogues += 1
        self.successes += episode.success
        self.total_turns += episode.turns
        self.total_reward += REPORT_SCALE * episode.reward

    @property
    def success(self) -> float:
        return self.successes / self.dialogues

    @property
    def turns(self) -> float:
        return self.total_turns / self.dialogues

    @property
    def reward(self) -> float:
        return round(self.total_reward / self.dialogues, 6)

    @property
    def success_interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays sound near 0 and 1."""
        n, p, z = self.dialogues, self.success, _Z_95
        centre = (p + z * z / (2 * n)) / (1 + z * z / n)
        half = z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n)
        return min(max(centre - half, 0.0), p), max(min(centre + half, 1.0), p)


def score_task(
    system: System, task: Task, dialogues: int, seed: int, purpose: Purpose = "test"
) -> Score:
    score = Score()
    for episode in play_task(system, task, dialogues, seed, purpose):
        score.add(episode)
    return score


def transcript_of(episode: Episode) -> dict[str, Any]:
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
            episode.first_goals, episode.goals, strict=True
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
        for exchange in episode.exchanges
    ]
    return {"success": episode.success, "goals": goals, "turns": turns}
