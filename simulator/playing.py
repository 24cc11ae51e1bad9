"""Playing simulated dialogues against a policy in this process."""

from collections.abc import Iterator, Sequence

from nextact.dialogue.domain import Domains
from nextact.dialogue.policy import Policy
from nextact.dialogue.state import DialogueState
from nextact.dialogue.turn import Turn, take_turns
from nextact.simulator.contracts import D, Dialogue


def play_in_lockstep(
    policy: Policy, domains: Domains, episodes: Sequence[D], tell_subtask: bool = False
) -> Iterator[tuple[D, Turn]]:
    """Every turn, once its user has heard it. The dialogues share each network call."""
    states = dict.fromkeys(episodes, DialogueState())
    while states:
        inputs = [(state, episode.next_input(tell_subtask)) for episode, state in states.items()]
        for episode, turn in zip(list(states), take_turns(policy, domains, inputs), strict=True):
            episode.hear(turn.said.subtask, turn.said.act)
            states[episode] = turn.state
            if episode.over:
                del states[episode]
            yield episode, turn


class LocalSystem:
    """With `tell_subtask`, the policy is told each turn's true subtask, as `rules-oracle` is."""

    def __init__(self, policy: Policy, domains: Domains, tell_subtask: bool = False) -> None:
        self._policy = policy
        self._domains = domains
        self._tell_subtask = tell_subtask

    def play(self, episodes: Sequence[Dialogue]) -> None:
        for _ in play_in_lockstep(self._policy, self._domains, episodes, self._tell_subtask):
            pass
