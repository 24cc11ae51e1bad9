"""How fast simulated dialogues run on one core. All times are the process's CPU time."""

import time
from statistics import median

from nextact.benchmarks.reporting import Report, table
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.decide.rules import RulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.garbage import collect_rarely
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.turn import take_turn
from nextact.models.comnet.serving import COMNET
from nextact.models.policies import find_policy
from nextact.options import Dialogues, DomainFolders
from nextact.simulator.evaluation import LocalSystem, score_task
from nextact.simulator.task import Task, task_domains

_REPEATS = 5
_ERROR_RATE = 0.15
_COLUMNS = {
    "Task": "{task}",
    "`rules`, turns a second": "{rules_turns_per_second:,.0f}",
    "`comnet`, turns a second": "{comnet_turns_per_second:,.0f}",
    "`comnet`, one turn alone, µs": "{comnet_turn_microseconds:.0f}",
}


def run(domains: DomainFolders = None, dialogues: Dialogues = 1000) -> Report:
    loaded = load_domains(domains or ())
    each = task_domains(None, loaded)
    tasks = [Task([domain], _ERROR_RATE) for domain in each]
    tasks += [Task(each[:2], _ERROR_RATE)] if len(each) > 1 else []
    comnet, fewer = find_policy(COMNET), max(dialogues // 4, 1)
    rates = [
        {
            "task": task.name,
            "rules_turns_per_second": turns_per_second(RulePolicy(), loaded, task, dialogues),
            "comnet_turns_per_second": turns_per_second(comnet, loaded, task, fewer),
            "comnet_turn_microseconds": turn_microseconds(comnet, loaded, task, fewer),
        }
        for task in tasks
    ]
    return Report({"ser": _ERROR_RATE, "tasks": rates}, table(rates, _COLUMNS))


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
    """The mean CPU time of a turn that is taken alone, as in a quiet service."""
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
