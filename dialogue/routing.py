"""Deciding which domain an act is about, when the frontend did not say."""

from collections.abc import Sequence

from nextact.dialogue.acts import Act
from nextact.dialogue.domain import Domain
from nextact.dialogue.spelling import fold


def likeliest_domains(act: Act, candidates: Sequence[Domain]) -> list[Domain]:
    """The candidates that best explain the act's slots and values: all, if nothing tells."""
    scores = [_fit(act, domain) for domain in candidates]
    best = max(scores, default=0)
    return [domain for domain, score in zip(candidates, scores, strict=True) if score == best]


def _fit(act: Act, domain: Domain) -> int:
    score = 0
    for name, value, _ in act.items:
        slot = domain.find_slot(name)
        if slot is not None:
            known = value and slot.vocabulary and slot.vocabulary.find(value)
            score += 2 if known else 1
        elif value and fold(name) == domain.noun_slot and names_domain(value, domain):
            score += 3
    return score


def names_domain(text: str, domain: Domain) -> bool:
    return text == domain.noun or fold(text) in map(fold, (domain.noun, domain.plural, domain.name))


def break_tie(tied: Sequence[Domain], preferred: Sequence[str | None]) -> Domain | None:
    """The only domain, or else the first of `preferred` that is among them."""
    if len(tied) == 1:
        return tied[0]
    return next((domain for name in preferred for domain in tied if domain.name == name), None)
