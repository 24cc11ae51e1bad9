"""How fast simulated dialogues run on one core. All times are the process's CPU time."""

import time
from statistics import median

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.garbage import collect_rarely
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.turn import take_turn
from nextact.simulator.evaluation import LocalSystem, score_task
from nextact.simulator.task import Task

_REPEATS = 5


def turns_per_second(policy: Policy, domains: Domains, task: Task, dialogues: int) -> float:
    """Of everything together, in lock-step: goals, user, noise, tracker, policy and judge.

    It is the median of several runs, since a shared machine's speed wanders.
    """
    collect_rarely()
    rates = []
    for seed in range(_REPEATS):
        started = time.process_time()
        turns = score_task(LocalSystem(policy, domains), task, dialogues, seed).total_turns
        rates.append(turns / (time.process_time() - started))
    return median(rates)


def turn_microseconds(policy: Policy, domains: Domains, task: Task, dialogues: int) -> float:
    """Turns are taken one at a time, as a quiet service takes them, and only they are timed."""
    collect_rarely()
    seconds, turns = 0.0, 0
    for number in range(dialogues):
        episode, state = task.episode("test", 0, number), DialogueState()
        while not episode.over:
            heard = episode.next_input()
            started = time.process_time()
            state = take_turn(policy, domains, state, heard).state
            seconds += time.process_time() - started
            episode.hear(state.last.subtask, state.last.act)
        turns += state.turns
    return 1e6 * seconds / turns
