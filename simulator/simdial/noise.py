"""The text simulator's act-level noise. Words are made from the corrupted acts, so a misheard
value reads as a fluent sentence."""

from random import Random

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import Act, Item
from nextact.simulator.simdial.user import NO, YES

_CONFIDENCE = (0.7, 0.15)
_YES_NO_BONUS = 0.1


def mishear(acts: list[Act], domain: Domain, random: Random) -> tuple[list[Act], float]:
    """The acts as heard, and the turn's confidence: the chance that each came through."""
    confidence = _clipped(random.gauss(*_CONFIDENCE))
    if YES in acts or NO in acts:
        confidence = _clipped(confidence + _YES_NO_BONUS)
    heard = [act if random.random() < confidence else _corrupt(act, domain, random) for act in acts]
    return heard, confidence


def any_value(domain: Domain, slot: str, random: Random) -> str:
    return random.choice((*domain.slots[slot].values, DONTCARE))


def _corrupt(act: Act, domain: Domain, random: Random) -> Act:
    if act.type == "inform":
        slot = act.items[0].slot
        return Act("inform", (Item(slot, any_value(domain, slot, random)),))
    return {YES: NO, NO: YES}.get(act, act)


def _clipped(confidence: float) -> float:
    return min(max(confidence, 0.1), 0.99)
