"""Hand-written systems for text domains. They read the corrupted acts, not the words, so they
run only inside the simulator."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Protocol

from nextact.dialogue.decide.text_actions import ground_text_action, text_actions
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import Act
from nextact.dialogue.state.memory import Utterance
from nextact.simulator.contracts import D, System
from nextact.simulator.simdial.episode import TextEpisode
from nextact.simulator.simdial.user import HELLO, MORE, NEW_SEARCH, NO, YES

_OPEN_QUESTION = Act("reqmore")


class Agent(Protocol):
    """One dialogue's system."""

    def respond(self, heard: Sequence[Act], confidence: float) -> Utterance: ...


class RuleAgent:
    """SimDial's own system, with its implicit confirmations made explicit, as in the paper."""

    _UNHEARD_BELOW = 0.2
    _SETTLED_FROM = 0.95
    _UNDERSTOOD_FROM = 0.7
    _HEARD_AGAIN = 0.2
    _AFTER_NEW_SEARCH = 0.4

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._scores: dict[str, dict[str, float]] = {slot: {} for slot in domain.search_slots}
        self._wanted = {NAME: 1.0}
        self._last_slot = ""

    def respond(self, heard: Sequence[Act], confidence: float) -> Utterance:
        for act in heard:
            self._take_in(act, confidence)
        action = self._decide()
        if action is None:
            return Utterance(_OPEN_QUESTION, self._domain.name)
        kind, self._last_slot = action
        values = {slot: self._best(slot) for slot, scores in self._scores.items() if scores}
        return ground_text_action(self._domain, kind, self._last_slot, values)

    def _take_in(self, act: Act, confidence: float) -> None:
        if act.type == "inform":
            self._hear_value(act.items[0].slot, act.items[0].value or DONTCARE, confidence)
        elif act.items:
            item = act.items[0].slot
            self._wanted[item] = max(self._wanted.get(item, 0.0), confidence) + self._HEARD_AGAIN
        elif act in (YES, NO):
            scores, best = self._scores[self._last_slot], self._best(self._last_slot)
            change = 0.8 * (2 * confidence - 1)
            scores[best] = min(max(scores[best] + (change if act == YES else -change), 0.0), 1.5)
        elif act == MORE:
            self._wanted.pop(self._last_slot, None)
        elif act == NEW_SEARCH:
            self._wanted = {NAME: 1.0}
            for slot, scores in self._scores.items():
                self._scores[slot] = dict.fromkeys(scores, self._AFTER_NEW_SEARCH)

    def _hear_value(self, slot: str, value: str, confidence: float) -> None:
        scores = self._scores[slot]
        if value in scores:
            scores[value] = max(scores[value], confidence) + self._HEARD_AGAIN
        else:
            self._scores[slot] = {other: s / 2 for other, s in scores.items()} | {value: confidence}

    def _best(self, slot: str) -> str:
        """Ties go to the value latest in the slot's list."""
        order = (DONTCARE, *self._domain.slots[slot].values)
        return max(self._scores[slot], key=lambda v: (self._scores[slot][v], order.index(v)))

    def _decide(self) -> tuple[str, str] | None:
        for kind, below in (("request", self._UNHEARD_BELOW), ("confirm", self._SETTLED_FROM)):
            for slot, scores in self._scores.items():
                if max(scores.values(), default=0.0) < below:
                    return kind, slot
        if self._wanted and min(self._wanted.values()) >= self._UNDERSTOOD_FROM:
            return "inform", next(iter(self._wanted))
        return None


class ScriptedAgent:
    """Takes each slot as last heard, asks for unheard ones, then informs of the item asked for.

    With `exploration`, that share of its actions is uniformly random instead.
    """

    def __init__(self, domain: Domain, random: Random, exploration: float = 0.0) -> None:
        self.values: dict[str, str] = {}
        self._domain = domain
        self._random = random
        self._exploration = exploration
        self._asked = NAME

    def respond(self, heard: Sequence[Act], confidence: float) -> Utterance:
        for act in heard:
            if act.type == "inform":
                self.values[act.items[0].slot] = act.items[0].value or DONTCARE
            elif act.items:
                self._asked = act.items[0].slot
            elif act == NEW_SEARCH:
                self._asked = NAME
        return ground_text_action(self._domain, *self._decide(), self.values)

    def _decide(self) -> tuple[str, str]:
        if self._random.random() < self._exploration:
            return self._random.choice(text_actions(self._domain))
        unheard = [slot for slot in self._domain.search_slots if slot not in self.values]
        return ("request", unheard[0]) if unheard else ("inform", self._asked)


BASELINES: dict[str, Callable[[Domain, Random], Agent]] = {
    "rules": lambda domain, _: RuleAgent(domain),
    "script": ScriptedAgent,
    "random": lambda domain, random: ScriptedAgent(domain, random, exploration=1.0),
}


class BaselineSystem(System):
    def __init__(self, name: str, seed: int) -> None:
        self._new_agent = BASELINES[name]
        self._random = Random(f"text-baseline/{seed}")

    def played(self, episodes: Iterable[D]) -> Iterator[D]:
        for episode in episodes:
            assert isinstance(episode, TextEpisode)
            agent = self._new_agent(episode.domain, self._random)
            episode.hear(None, HELLO)
            while not episode.over:
                said = agent.respond(episode.heard, episode.confidence)
                episode.hear(said.subtask, said.act)
            yield episode
