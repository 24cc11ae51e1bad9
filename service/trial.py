"""Trial decisions, which a policy or a domain must pass before it meets a caller."""

import math

from nextact.dialogue.domain import Domain, Domains
from nextact.dialogue.errors import NextactError
from nextact.dialogue.listening import TurnInput
from nextact.dialogue.policy import Policy
from nextact.dialogue.reply import explanation_of, reply_of
from nextact.dialogue.state import DialogueState
from nextact.dialogue.turn import take_turn


def try_policy(policy: Policy, domains: Domains) -> None:
    """On the first domain that it takes. If it takes none, no caller can reach it either."""
    any(try_decision(policy, domains, domain) for domain in domains.values())


def try_decision(policy: Policy, domains: Domains, domain: Domain) -> bool:
    """Whether the policy takes this domain at all. A failure is an exception."""
    # In words, so that the word matcher's index is built now and not during a request.
    heard = TurnInput(text=f"I am looking for a {domain.noun}.", domains=[domain.name])
    try:
        turn = take_turn(policy, domains, DialogueState(), heard)
    except NextactError as error:
        if error.code == "unsupported_domain":
            return False
        raise
    reply_of(turn)
    explanation = explanation_of(turn, policy)
    scores = [each["score"] or 0 for each in (*explanation["subtasks"], *explanation["actions"])]
    if not all(map(math.isfinite, scores)):
        raise NextactError("failed_trial", "its scores are not numbers")
    return True
