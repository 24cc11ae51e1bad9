"""The contract between the turn and a neural tracker that reads the user's words."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.wording import greeting, words_in
from nextact.dialogue.state.acts import CLOSING_TYPES
from nextact.dialogue.state.belief import Belief
from nextact.dialogue.state.memory import NO_HISTORY, DialogueState
from nextact.dialogue.understand.context import focus, prompt_of


class Exchange(NamedTuple):
    domain: Domain
    system_text: str
    user_text: str
    # The tracker's state after the exchanges before this one; empty at the start.
    memory: str


class Reading(NamedTuple):
    belief: Belief
    memory: str


class TextReader(Protocol):
    def read(self, exchanges: Sequence[Exchange]) -> list[Reading]: ...


def begin_exchange(
    state: DialogueState, domains: Domains, text: str, active: str | None
) -> Exchange:
    """The user's words with their context. After a goodbye, it starts the subtask afresh."""
    name = active or focus(state)
    if name is None:
        detail = "With `text`, say which domain it is about: send `active`, or one in `domains`."
        raise NextactError("domain_needed", detail)
    domain, subtask, last = domains[name], state.subtasks[name], state.last
    if last.subtask != name or last.act.type == "hello":
        return Exchange(domain, greeting(domain), text, subtask.memory)
    if last.act.type in CLOSING_TYPES:
        subtask.history = NO_HISTORY
        return Exchange(domain, greeting(domain), text, "")
    if last.act.type == "repeat":
        last = last._replace(act=prompt_of(state, name))
    return Exchange(domain, words_in(domain, last), text, subtask.memory)
