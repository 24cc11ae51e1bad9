"""How well a reader understands the corpora, untrained on them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from nextact.benchmarks.corpora import Corpus, Exchange, Fact
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.domain.spelling import spelling_key
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.errors import Warnings
from nextact.dialogue.state.acts import Act
from nextact.dialogue.state.conditions import items_for
from nextact.dialogue.state.inputs import Reader, TurnInput
from nextact.dialogue.state.memory import NOTHING_SAID, DialogueState
from nextact.dialogue.track.inputs.guesses import GuessReader
from nextact.dialogue.track.tracking import track
from nextact.reading.readers import read_texts

QUANTITIES = ("dates", "times", "party sizes")
_PARTY_SIZES = ("people", "number_of_seats", "number_of_riders", "passengers", "travelers")
# The corpora have no acts of their own for these.
_LABELLED_AS = {"confirm": "request", "change": "inform"}


@dataclass
class Score:
    turns: int = 0
    joint: int = 0
    # For slots, acts and each of `QUANTITIES`: how many were right, read and labelled.
    right: Counter[str] = field(default_factory=Counter)
    read: Counter[str] = field(default_factory=Counter)
    labelled: Counter[str] = field(default_factory=Counter)

    def add(self, kind: str, read: Iterable[object], labelled: Iterable[object]) -> None:
        read, labelled = set(read), set(labelled)
        self.right[kind] += len(read & labelled)
        self.read[kind] += len(read)
        self.labelled[kind] += len(labelled)

    def summary(self) -> dict[str, Any]:
        figures = {"turns": self.turns, "joint goal": self.joint / self.turns}
        for kind in filter(self.labelled.get, ("slot", "act")):
            figures[f"{kind} F1"] = 2 * self.right[kind] / (self.read[kind] + self.labelled[kind])
        for kind in filter(self.labelled.get, QUANTITIES):
            figures[kind] = self.right[kind] / self.labelled[kind]
        return figures


@dataclass
class Outcome:
    """What a reader made of an exchange, in the terms of its labels."""

    exchange: Exchange
    goal: set[Fact]
    labelled_goal: set[Fact]
    told: set[Fact]
    labelled_told: set[Fact]
    acts: set[str]


def score(reader: Reader | None, corpus: Corpus, dialogues: int | None = None) -> Score:
    """With no reader, the default one."""
    total, domains = Score(), corpus.domains
    for each in (own for d in corpus.dialogues[:dialogues] for own in follow(reader, d, domains)):
        total.turns += 1
        total.joint += each.goal == each.labelled_goal
        if each.exchange.told is None:
            continue
        total.add("slot", each.told, each.labelled_told)
        total.add("act", each.acts & corpus.acts, each.exchange.acts)
        for fact in each.labelled_told:
            if kind := quantity_of(fact, domains):
                total.add(kind, each.told & {fact}, [fact])
    return total


def follow(reader: Reader | None, dialogue: list[Exchange], domains: Domains) -> Iterator[Outcome]:
    """The corpus's own replies take the place of the default policy's, whose tracking is kept."""
    state = DialogueState()
    for exchange in dialogue:
        ((_, given),) = read_texts(reader, domains, [(state, exchange.given)])
        state = track(state, given, domains, weighing=TunedRulePolicy.weighing).state
        state.turns, state.first, state.last = state.turns + 1, (), NOTHING_SAID
        goal = ((name, slot, value) for (name, slot), value in exchange.goal.items())
        heard = list(_heard(given, state, domains))
        told = (
            (name, slot, value)
            for name, act in heard
            if act.type in ("inform", "reqalts", "change")
            for slot, value, op in act.items
            if value and op != "!="
        )
        acts = {_LABELLED_AS.get(act.type, act.type) for _, act in heard}
        told_facts = _facts(told, domains)
        yield Outcome(
            exchange,
            _facts(_goal(state, domains), domains),
            _facts(goal, domains),
            told_facts,
            _facts(exchange.told or (), domains),
            acts | ({"inform"} if told_facts else set()),
        )


def _heard(given: TurnInput, state: DialogueState, domains: Domains) -> Iterator[tuple[str, Act]]:
    """The acts of the likeliest reading, by domain, with its references followed."""
    guesses = given.reading.evidence if given.reading else []
    best = (
        [max(guesses, key=lambda each: each.confidence)]
        if isinstance(guesses, list) and guesses
        else []
    )
    for name, own in GuessReader(state, domains, Warnings(), None).read(best).items():
        yield from ((name or "", act) for acts, _ in own for act in acts)


def _goal(state: DialogueState, domains: Domains) -> Iterator[Fact]:
    """The corpora label "after 10:00" and "anything but Thai" as they do 10:00 and nothing."""
    for name, subtask in state.subtasks.items():
        for slot in domains[name].search_slots:
            items = items_for(slot, wish) if (wish := subtask.belief.leading(slot)) else ()
            yield from ((name, slot, value or "") for _, value, op in items[:1] if op != "!=")
        for slot in subtask.draft.details if subtask.draft else ():
            value, probability = subtask.draft.best(slot) if subtask.draft else ("", 0.0)
            if probability >= 0.5:
                yield name, slot, value


def _facts(facts: Iterable[Fact], domains: Domains) -> set[Fact]:
    """Those of searched slots and details, each in one spelling."""
    return {
        (name, slot, _spelt(domains[name], slot, value))
        for name, slot, value in facts
        if name in domains and slot in domains[name].askable
    }


def _spelt(domain: Domain, name: str, value: str) -> str:
    slot = domain.all_slots[name]
    known = slot.canonical(value) or (slot.vocabulary and slot.vocabulary.find(value))
    return spelling_key(known or value)


def quantity_of(fact: Fact, domains: Domains) -> str | None:
    name, slot, value = fact
    if value == DONTCARE:
        return None
    if slot in _PARTY_SIZES:
        return "party sizes"
    scale = "date" if slot == "day" else domains[name].all_slots[slot].scale
    return {"date": "dates", "time": "times"}.get(scale)
