"""The Schema-Guided Dialogue corpus, played against its own recorded service results.

The users' turns are the corpus's labels, and not their words. Each service is imported from its
schema, and a search gets the recorded rows. The users cannot react to our replies, though a yes is
repeated up to three times. A search is right if ours has the same slots and values, or if we offer
a row that we already hold with those values. A transaction is right if ours is made in that turn
with all its arguments.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer

from nextact.benchmarks.corpora import SGD_TODAY, lines_in, schema_guided
from nextact.benchmarks.reporting import Columns, Report, progress, table
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domain, Domains, FrontDesk, name_slot
from nextact.dialogue.domain.live import ID
from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.transactions import call_body
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.inputs import Hypothesis, TurnInput
from nextact.dialogue.state.ledger import DONE, MAKE, REFUSED, SEARCH, Result
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.turn import take_turn
from nextact.models.policies import RULE_BASELINES, find_checkpoint, load_policy
from nextact.options import BEST_POLICIES, Policies

# One service's part of a turn of the corpus.
Frame = Mapping[str, Any]
Arguments = dict[str, str]

# A yes is said up to so often, since the service may offer and confirm before it reviews.
_YESES = 3
_TRANSACTION = "transaction"
# The corpus's acts to which a yes is consent. After a failure, it proposes other terms.
_READING_BACK = ("CONFIRM", "NOTIFY_FAILURE")
_COLUMNS: Columns = {
    "Policy": "{policy}",
    "Calls": "{kind}",
    "In the corpus": "{recorded}",
    "Right arguments": lambda row: f"{row['right']} ({row['right'] / max(row['recorded'], 1):.1%})",
    "Met from rows held": "{held}",
    "Other arguments": "{wrong}",
    "Not made": "{missed}",
    "Made, but not in the corpus": "{extra}",
}


def run(
    corpora: Annotated[Path, typer.Option(metavar="DIR", help="With sgd/.")] = Path("../shared"),
    policy: Policies = BEST_POLICIES,
    first: Annotated[
        int | None, typer.Option(min=1, help="The first so many dialogues.", show_default="all")
    ] = None,
) -> Report:
    if not (path := corpora / "sgd/dialogues.jsonl.gz").is_file():
        raise NextactError("invalid_corpus", f"There is no {path}. Name its folder with --corpora.")
    domains = Domains(map(_asking_its_backend, schema_guided(corpora, "sgd").domains.values()))
    logs, rows = lines_in(path)[:first], []
    for name in policy:
        chosen = RULE_BASELINES.get(name) or load_policy(find_checkpoint(name, ()))
        counts = Counter[tuple[str, str]]()
        for log in progress(logs):
            counts.update(Replay(chosen, domains, log).outcomes())
        for kind in (SEARCH, _TRANSACTION):
            row = {own: counts[kind, own] for own in ("right", "held", "wrong", "missed", "extra")}
            recorded = sum(row.values()) - row["extra"]
            rows.append({"policy": name, "kind": kind, "recorded": recorded, **row})
    return Report({"dialogues": len(logs), "rows": rows}, table(rows, _COLUMNS))


def _asking_its_backend(domain: Domain) -> Domain:
    """As with `source = "backend"`. Its slots keep their values, and it has no rows."""
    slots = [name_slot(()) if name == NAME else slot for name, slot in domain.slots.items()]
    desk = FrontDesk(is_live=domain.has_catalogue)
    return Domain(
        domain.name, domain.wording, slots, (), None, domain.rules, domain.details,
        domain.transactions, desk,
    )  # fmt: skip


class Replay:
    """One dialogue. The user says what the corpus's did, whatever the service has replied."""

    def __init__(self, policy: Policy, domains: Domains, log: Mapping[str, Any]) -> None:
        self._policy = policy
        self._domains = domains
        self._log = log
        self._state = DialogueState()
        actions = [a for turn in log["turns"] for f in turn["frames"] for a in f["actions"]]
        pairs = (zip(a["values"], a["canonical_values"], strict=True) for a in actions)
        self._spelling = {said: meant for pair in pairs for said, meant in pair}
        # By service: the labelled state so far, and the arguments of the last search.
        self._told: dict[str, Arguments] = {}
        self._searched: dict[str, list[Arguments]] = {}
        # The calls of the present turn, and the transaction that the corpus's system last proposed.
        self._calls: list[dict[str, Any]] = []
        self._proposed = ""
        self._was_read_back = False
        # The row that the service's last reply named.
        self._offered: Arguments = {}

    def outcomes(self) -> Iterator[tuple[str, str]]:
        """For each recorded call, its kind and how it went. Also each transaction too many."""
        turns = self._log["turns"]
        for user, system in list(pairwise(turns))[::2]:
            self._calls, reply = [], system["frames"][0]
            # The service that the corpus's system goes on with comes last.
            for frame in sorted(user["frames"], key=lambda f: f["service"] == reply["service"]):
                self._speak(frame, reply)
            yield from self._judge(reply)
            offers = (a["values"][0] for a in reply["actions"] if a["act"] == "OFFER_INTENT")
            self._proposed = next(offers, "")
            self._was_read_back = any(a["act"] in _READING_BACK for a in reply["actions"])

    def _speak(self, frame: Frame, reply: Frame) -> None:
        domain, kinds = self._domains[frame["service"]], {a["act"] for a in frame["actions"]}
        if acts := self._acts_of(domain, frame):
            self._send(domain, acts, reply)
        # A yes that comes with a new value is no yes to the review which that value leads to.
        consents = self._was_read_back and "AFFIRM" in kinds and "INFORM" not in kinds
        for _ in range(_YESES * consents):
            is_made = any(call["kind"] != SEARCH for call in self._calls)
            if is_made or self._state.last.act.type not in ("offer", "confirm", "review"):
                break
            self._send(domain, [Act("affirm")], reply)

    def _acts_of(self, domain: Domain, frame: Frame) -> list[Act]:
        """A value that enters the labelled state is said, as when the user takes an offer."""
        before = self._told.get(domain.name, {})
        values = frame["state"]["slot_values"].items()
        told = self._told[domain.name] = {s: self._spelling.get(v[0], v[0]) for s, v in values}
        items = [
            Item(_slot(domain, s), value) for s, value in told.items() if before.get(s) != value
        ]
        acts = []
        for action in frame["actions"]:
            intent = {"INFORM_INTENT": [*action["values"], ""][0], "AFFIRM_INTENT": self._proposed}
            if action["act"] == "REQUEST_ALTS":
                acts.append(Act("reqalts"))
            elif action["act"] == "REQUEST" and action["slot"] in domain.all_slots:
                acts.append(Act("request", (Item(action["slot"]),)))
            elif (name := _transaction(intent.get(action["act"], ""))) in domain.transactions:
                acts.append(Act("begin", (Item(name),)))
            elif name:
                items.append(Item(domain.noun_slot, domain.noun))
        return [*acts, Act("inform", tuple(items))] if items else acts

    def _send(self, domain: Domain, acts: Sequence[Act], reply: Frame) -> None:
        guess, services = Hypothesis(acts, 1.0, domain.name), self._log["services"]
        given = TurnInput(user_acts=[guess], domains=services, active=domain.name, now=SGD_TODAY)
        while True:
            turn = take_turn(self._policy, self._domains, self._state, given)
            self._state = turn.state
            if turn.call is None:
                rows, row = turn.understood.domains[domain.name].catalogue.rows, turn.said.row
                self._offered = {} if row is None else _plain(domain, rows[row])
                return
            self._calls.append(call := call_body(turn.call))
            given = TurnInput(result=self._answer(call, reply), now=SGD_TODAY)

    def _answer(self, call: Mapping[str, Any], reply: Frame) -> Result:
        """A search gets all the rows that the dialogue has recorded, this turn's first."""
        if call["kind"] != SEARCH:
            has_failed = any(action["act"] == "NOTIFY_FAILURE" for action in reply["actions"])
            return Result(call["id"], REFUSED if has_failed else DONE)
        domain = self._domains[call["domain"]]
        frames = [reply, *(frame for turn in self._log["turns"] for frame in turn["frames"])]
        rows: dict[object, Arguments] = {}
        for frame in (each for each in frames if each["service"] == domain.name):
            for found in frame.get("service_results", ()):
                row = {_slot(domain, s): v for s, v in found.items() if s not in domain.details}
                rows.setdefault(tuple(row.items()), {ID: f"row-{len(rows)}", **row})
        # The corpus keeps three rows of a result at most.
        return Result(call["id"], DONE, rows=tuple(rows.values()), more=True)

    def _judge(self, reply: Frame) -> Iterator[tuple[str, str]]:
        domain, recorded = self._domains[reply["service"]], reply.get("service_call")
        own = [call for call in self._calls if call["domain"] == domain.name]
        searches = [_wishes_of(domain, call) for call in own if call["kind"] == SEARCH]
        self._searched[domain.name] = searches or self._searched.get(domain.name, [])
        deeds = [call for call in self._calls if call["kind"] != SEARCH]
        is_transaction = recorded and _transaction(recorded["method"]) in domain.transactions
        yield from [(_TRANSACTION, "extra")] * max(len(deeds) - bool(is_transaction), 0)
        if not recorded:
            return
        wanted = _plain(domain, {_slot(domain, s): v for s, v in recorded["parameters"].items()})
        if is_transaction:
            made = [c for c in own if c["kind"] == MAKE]
            given = [_plain(domain, {**(c["row"] or {}), **c["details"]}) for c in made]
            is_right = any(wanted.items() <= each.items() for each in given)
            yield _TRANSACTION, "right" if is_right else "wrong" if deeds else "missed"
        else:
            # A detail, such as the number of rooms, is no part of a search here.
            wanted = {slot: value for slot, value in wanted.items() if slot not in domain.details}
            if wanted in self._searched[domain.name]:
                yield SEARCH, "right"
            elif searches:
                yield SEARCH, "wrong"
            else:
                yield (
                    SEARCH,
                    "held"
                    if self._offered and wanted.items() <= self._offered.items()
                    else "missed",
                )


def _wishes_of(domain: Domain, call: Mapping[str, Any]) -> Arguments:
    return _plain(domain, {each["slot"]: each["value"] for each in call["where"]})


def _plain(domain: Domain, arguments: Mapping[str, object]) -> Arguments:
    """In one spelling, and without those that are left open."""
    plain = {}
    for name, value in arguments.items():
        slot, text = domain.all_slots.get(name), str(value)
        spelt = slot and (slot.canonical(text) or (slot.vocabulary and slot.vocabulary.find(text)))
        if text != DONTCARE:
            plain[name] = fold(spelt or text)
    return plain


def _slot(domain: Domain, name: str) -> str:
    """The one column that is no slot of the domain is that which names its rows."""
    return name if name in domain.all_slots else NAME


def _transaction(intent: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", intent).lower()
