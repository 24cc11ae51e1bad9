"""The bodies that the service sends back."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from nextact.dialogue.domain import Domain
from nextact.service.record import RecentAct


class _Body(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class ActItem(_Body):
    slot: str
    op: str
    value: str | None


class SystemActBody(_Body):
    type: str
    """hello, request, confirm, select, offer, answer, nomatch, nomore, reqmore, bye or handoff.
    Expect more in time."""
    items: list[ActItem]


class InputWarning(_Body):
    code: str
    detail: str
    domain: str | None = None
    slot: str | None = None
    value: str | None = None
    nearest: str | None = None


class PolicyInfo(_Body):
    name: str
    version: str


class ScoredChoice(_Body):
    name: str
    score: float | None
    allowed: bool


class Explanation(_Body):
    belief: dict[str, dict[str, Any]]
    matches: int | None
    subtasks: list[ScoredChoice]
    actions: list[ScoredChoice]


class ActReply(_Body):
    session_id: str
    turn: int
    subtask: str | None
    act: SystemActBody
    act_string: str
    text: str
    entity: dict[str, str] | None
    relax: list[str]
    """With `nomatch`: the fewest slots that must change for a row to match."""
    done: bool
    warnings: list[InputWarning]
    policy: PolicyInfo
    explain: Explanation | None = None


class ErrorBody(_Body):
    code: str
    detail: str
    nearest: str | None = None
    expected_turn: int | None = None
    last_reply: ActReply | None = None


class SessionInfo(_Body):
    session_id: str
    turns: int
    subtask: str | None
    """The running option."""
    domains: list[str]
    done: bool
    policy: PolicyInfo
    recent_acts: list[RecentAct]


class DomainSummary(_Body):
    name: str
    noun: str
    rows: int
    search_slots: dict[str, int]
    """Each with its number of values."""
    info_slots: list[str]


class DomainDetail(DomainSummary):
    values: dict[str, list[str]]
    """Of each search slot."""

    @classmethod
    def of(cls, domain: Domain) -> "DomainDetail":
        values = {slot: list(domain.slots[slot].values) for slot in domain.search_slots}
        return cls(**domain.summary(), values=values)


class DomainList(_Body):
    domains: list[DomainSummary]


class PolicyList(_Body):
    default: str
    policies: list[PolicyInfo]


class Health(_Body):
    status: str
