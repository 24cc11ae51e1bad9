"""Playing simulated dialogues against a running service."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import cast

from nextact.client.blocking import Client
from nextact.client.turns import ActInput
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.dialogue.respond.reply_types import Reply, ReplyAct
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.inputs import TurnInput, as_user_acts
from nextact.simulator.backend import result_body
from nextact.simulator.contracts import D, Extras, Speaker, System

_DIALOGUES_AT_ONCE, _DIALOGUES_AHEAD = 4, 50


class RemoteSystem(System):
    def __init__(self, client: Client, policy: str, tell_subtask: bool = False) -> None:
        self._client = client
        self._policy = policy
        self._tell_subtask = tell_subtask

    def played(self, episodes: Iterable[D]) -> Iterator[D]:
        pool, waiting = ThreadPoolExecutor(_DIALOGUES_AT_ONCE), iter(episodes)
        try:
            while some := list(islice(waiting, _DIALOGUES_AHEAD)):
                yield from pool.map(self._hold, some)
        finally:
            pool.shutdown(cancel_futures=True)

    def _hold(self, episode: D) -> D:
        session = self._client.session(policy=self._policy)
        while not episode.over:
            reply = session.act(**act_input(episode.next_input(self._tell_subtask)))
            pass_on(episode, reply)
        session.delete()
        return episode


def act_input(heard: TurnInput) -> ActInput:
    """A simulated user's input as a frontend would send it."""
    user_acts = None if heard.user_acts is None else as_user_acts(heard.user_acts)
    fields: dict[str, object] = {"domains": heard.domains, "active": heard.active}
    fields |= {"belief": heard.belief, "user_acts": user_acts, "text": heard.text}
    fields |= {"result": heard.result and result_body(heard.result), "known": heard.known}
    fields |= {"now": heard.now and heard.now.isoformat(), "echo": heard.echo}
    return cast(ActInput, {name: value for name, value in fields.items() if value is not None})


def pass_on(speaker: Speaker, reply: Reply) -> None:
    """Give a reply to a simulated user, and any call in it to that user's backend."""
    review, call = (
        each.model_dump(exclude_unset=True) if each else None for each in (reply.review, reply.call)
    )
    alternatives = reply.alternatives if reply.act.type == "refused" else ()
    first, bookings = list(map(_as_act, reply.acts[:-1])), [b.model_dump() for b in reply.bookings]
    extras = Extras(first, review, call, alternatives, bookings, reply.proposal)
    rows = [reply.entity] if reply.entity else reply.entities
    speaker.hear(reply.subtask, _as_act(reply.act), rows, extras)


def _as_act(act: ReplyAct) -> Act:
    return Act(act.type, tuple(Item(each.slot, each.value, each.op) for each in act.items))


def check_domains(client: Client, domains: Sequence[Domain]) -> None:
    """Refuse a service whose domains differ from the local ones, which the judge uses."""
    served = {each["name"]: each for each in client.domains()}
    for domain in domains:
        if domain.name not in served:
            raise unknown_name("domain", domain.name, served, "the service")
        theirs = served[domain.name]
        shape = (theirs["rows"], tuple(theirs["search_slots"]), tuple(theirs["info_slots"]))
        own = (len(domain.catalogue.rows), domain.search_slots, domain.info_slots)
        details = domain.summary()["details"]
        if shape != own or theirs.get("details", details) != details:
            raise NextactError(
                "different_domain",
                f"The service's {domain.name!r} has other rows or slots than the local one. "
                "Give both the same --domains.",
            )
