"""The turns of concurrent requests, taken together so that they share each network call."""

from collections.abc import Sequence
from typing import NamedTuple

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.turn import Turn, take_turns
from nextact.dialogue.understand.understanding import TurnInput


class PendingTurn(NamedTuple):
    policy: Policy
    domains: Domains
    state: DialogueState
    heard: TurnInput


async def decide(pending: Sequence[PendingTurn]) -> list[Turn | Exception]:
    groups: dict[tuple[Policy, int], list[int]] = {}
    for place, each in enumerate(pending):
        groups.setdefault((each.policy, id(each.domains)), []).append(place)
    results: dict[int, Turn | Exception] = {}
    for places in groups.values():
        results.update(zip(places, _together([pending[p] for p in places]), strict=True))
    return [results[place] for place in range(len(pending))]


def _together(alike: Sequence[PendingTurn]) -> Sequence[Turn | Exception]:
    try:
        dialogues = [(each.state, each.heard) for each in alike]
        return take_turns(alike[0].policy, alike[0].domains, dialogues)
    except Exception as error:
        # One request's mistake must not fail the others. A turn is pure, so it can be retaken.
        return [error] if len(alike) == 1 else [_together([each])[0] for each in alike]
