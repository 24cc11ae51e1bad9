"""Which policy takes a session's next turn, while what is loaded changes around it."""

from nextact.dialogue.errors import NextactError
from nextact.dialogue.policy import Policy
from nextact.dialogue.spelling import fold
from nextact.service.loaded import Loaded
from nextact.service.record import SessionRecord


def is_unchanged(record: SessionRecord, loaded: Loaded) -> bool:
    """Whether the policy and domains of its last turn are here as they were."""
    same_domains = record.domains_version == loaded.domains_version
    return same_domains and record.policy_version in loaded.by_version


def policy_for(
    loaded: Loaded, session_id: str, record: SessionRecord | None, asked: str | None
) -> tuple[str, Policy]:
    """A dialogue keeps its version if it can, or else its policy's name, or else gets a default."""
    if record is None:
        name = loaded.name_for(session_id, asked)
        return name, loaded.policies[name]
    first = record.first_policy or record.policy
    if asked is not None and fold(asked) not in (fold(first), fold(record.policy)):
        loaded.name_for(session_id, asked)
        detail = f"This session's first turn fixed its policy as {first!r}."
        raise NextactError("policy_fixed", detail)
    domains = [loaded.domains[name] for name in record.state.subtasks if name in loaded.domains]
    for policy in (
        loaded.by_version.get(record.policy_version),
        loaded.policies.get(record.policy),
    ):
        if policy and all(map(policy.takes, domains)):
            return record.policy, policy
    name = loaded.name_for(session_id, None)
    return name, loaded.policies[name]
