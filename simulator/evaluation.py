"""Scoring a system on a task's seeded dialogues."""

import json
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import stdev
from typing import Any, TextIO

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.respond.transactions import call_body
from nextact.dialogue.state.acts import BOOKING_TYPES
from nextact.dialogue.state.inputs import Reader
from nextact.dialogue.state.memory import DialogueState, row_of
from nextact.dialogue.state.record import Turn
from nextact.dialogue.state.relaxing import relaxation_of
from nextact.dialogue.turn import take_turns
from nextact.reading.readers import read_texts
from nextact.simulator.backend import alternatives_of
from nextact.simulator.contracts import NO_EXTRAS, AnyTask, D, Dialogue, Extras, System
from nextact.simulator.seeding import Purpose

# Enough to share each network call, and few enough to stay in the processor's cache.
_AT_ONCE = 128
Z_95 = 1.959964


def episodes_of(
    tasks: Sequence[AnyTask[D]], numbers: Iterable[int], seed: int, purpose: Purpose = "test"
) -> Iterator[D]:
    """The dialogues with these numbers, yet to be played. The tasks take turns."""
    return (tasks[number % len(tasks)].episode(purpose, seed, number) for number in numbers)


def play_task(
    system: System, task: AnyTask[D], dialogues: int, seed: int, purpose: Purpose = "test"
) -> Iterator[D]:
    return system.played(episodes_of([task], range(dialogues), seed, purpose))


@dataclass
class Score:
    dialogues: int = 0
    successes: int = 0
    total_turns: int = 0
    total_reward: float = 0.0
    strict_successes: int = 0
    total_wrong_bookings: int = 0
    total_handoffs: int = 0
    total_hangups: int = 0

    @classmethod
    def of(cls, episodes: Iterable[Dialogue]) -> "Score":
        score = cls()
        for episode in episodes:
            score.add(episode)
        return score

    def figures(self) -> dict[str, float]:
        return {"success": self.success, "turns": self.turns, "reward": self.reward}

    def report(self) -> dict[str, Any]:
        names: tuple[str, ...] = ("success", "success_interval", "strict_success", "wrong_bookings")
        names += ("handoffs", "hangups")
        return {name: getattr(self, name) for name in ("dialogues", *names, "turns", "reward")}

    def add(self, episode: Dialogue) -> None:
        self.dialogues += 1
        self.successes += episode.success
        self.strict_successes += episode.strict_success
        self.total_wrong_bookings += episode.wrong_bookings
        self.total_handoffs += episode.handed_off
        self.total_hangups += episode.hung_up
        self.total_turns += episode.turns
        self.total_reward += episode.reward

    @property
    def success(self) -> float:
        return self.successes / self.dialogues

    @property
    def strict_success(self) -> float:
        return self.strict_successes / self.dialogues

    @property
    def wrong_bookings(self) -> float:
        return self.total_wrong_bookings / self.dialogues

    @property
    def handoffs(self) -> float:
        return self.total_handoffs / self.dialogues

    @property
    def hangups(self) -> float:
        return self.total_hangups / self.dialogues

    @property
    def turns(self) -> float:
        return self.total_turns / self.dialogues

    @property
    def reward(self) -> float:
        return round(self.total_reward / self.dialogues, 6)

    @property
    def success_interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays sound near 0 and 1."""
        n, p, z = self.dialogues, self.success, Z_95
        centre = (p + z * z / (2 * n)) / (1 + z * z / n)
        half = z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n)
        return min(max(centre - half, 0.0), p), max(min(centre + half, 1.0), p)


def score_task(
    system: System, task: AnyTask[D], dialogues: int, seed: int, purpose: Purpose = "test"
) -> Score:
    return Score.of(play_task(system, task, dialogues, seed, purpose))


def margin_of(differences: Sequence[float]) -> float:
    """Half of the 95% interval of two systems' mean difference over the same goals."""
    return Z_95 * stdev(differences) / math.sqrt(len(differences))


def transcribed(episodes: Iterable[D], log: TextIO | None, **fields: object) -> Iterator[D]:
    """The same dialogues. Each is written to `log`, if there is one, as a line of JSON."""
    for episode in episodes:
        if log:
            log.write(json.dumps(fields | episode.transcript(), ensure_ascii=False) + "\n")
        yield episode


def tell(episode: Dialogue, turn: Turn) -> None:
    """The user hears the reply, and is given the rows that a client would be."""
    (act, subtask, row, listed, _), understood = turn.said, turn.understood
    domain = understood.domains[subtask] if subtask else None
    rows = []
    if domain and row is not None:
        rows = [domain.catalogue.rows[row]]
    elif domain and listed:
        numbers = [row_of(domain, key) for key in listed]
        rows = [domain.catalogue.rows[number] for number in numbers if number is not None]
    has_extras = turn.first or act.type in BOOKING_TYPES or understood.bookings
    is_live = domain is not None and domain.is_live
    episode.hear(subtask, act, rows, _extras(turn, domain) if has_extras or is_live else NO_EXTRAS)


def _extras(turn: Turn, domain: Domain | None) -> Extras:
    understood, act = turn.understood, turn.said.act
    call, review, answered = turn.call, turn.review, understood.answered
    if domain and domain.asks_questions and (draft := turn.state.subtasks[domain.name].draft):
        answered = answered or draft.setback
    refusal = answered.result if answered and act.type == "refused" else None
    is_nomatch = act.type == "nomatch"
    return Extras(
        [each.act for each in turn.first],
        review.as_dict() if review else None,
        call_body(call) if call else None,
        alternatives_of(refusal) if refusal else (),
        [each.terms.as_dict() | {"facts": each.facts} for each in understood.bookings],
        relaxation_of(domain, act.items)[1] if domain and domain.is_live and is_nomatch else {},
    )


def play_in_lockstep(
    policy: Policy, domains: Domains, episodes: Sequence[D]
) -> Iterator[tuple[D, Turn]]:
    """Every turn, once its user has heard it. The dialogues share each network call."""
    system, states = LocalSystem(policy, domains), dict.fromkeys(episodes, DialogueState())
    while states:
        yield from system.step(states)


class LocalSystem(System):
    """With `tell_subtask`, the policy is told each turn's true subtask, as `rules-oracle` is."""

    def __init__(
        self,
        policy: Policy,
        domains: Domains,
        tell_subtask: bool = False,
        reader: Reader | None = None,
    ) -> None:
        self._policy = policy
        self._domains = domains
        self._tell_subtask = tell_subtask
        self._reader = policy.tracker or reader

    def played(self, episodes: Iterable[D]) -> Iterator[D]:
        """New dialogues take the places of those that end, so that network calls stay large."""
        waiting, begun, states = iter(episodes), deque[D](), dict[D, DialogueState]()
        while True:
            for episode in islice(waiting, _AT_ONCE - len(states)):
                begun.append(episode)
                states[episode] = DialogueState()
            if not states:
                return
            self.step(states)
            while begun and begun[0].over:
                yield begun.popleft()

    def step(self, states: dict[D, DialogueState]) -> list[tuple[D, Turn]]:
        """One turn of each dialogue. `states` is brought up to date, and loses those that end."""
        requests = [(state, each.next_input(self._tell_subtask)) for each, state in states.items()]
        read = read_texts(self._reader, self._domains, requests)
        turns = list(zip(states, take_turns(self._policy, self._domains, read), strict=True))
        for episode, turn in turns:
            tell(episode, turn)
            if episode.over:
                del states[episode]
            else:
                states[episode] = turn.state
        return turns
