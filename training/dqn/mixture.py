"""The tasks that a run's dialogues take in turn."""

from random import Random

from nextact.dialogue.domain.domain import Domains
from nextact.simulator.agenda.generated import generate_domain
from nextact.simulator.task import Conditions, Task, needs_varied_users, task_domains
from nextact.training.settings import HierarchySettings

_TASKS_PER_DOMAIN = 5
_SUBTASK_WEIGHTS = {1: 60, 2: 24, 3: 10, 4: 6}
_NOISELESS_SHARE = 0.15
_ERROR_RATES = (0.05, 0.45)
_VARIED_SHARE = 0.5
_ONE_BEST_SHARE = 0.25
_ACTIVE_SHARE = 0.2


def tasks_for(settings: HierarchySettings, domains: Domains, purpose: str) -> list[Task]:
    if settings.generated:
        return generated_tasks(settings.generated, settings.seed, purpose)
    return [
        Task(task_domains(name, domains), ser, Conditions(users, frontend))
        for name in settings.task or (None,)
        for ser in settings.ser
        for users in settings.users
        for frontend in settings.frontend
    ]


def generated_tasks(count: int, seed: int, purpose: str) -> list[Task]:
    """Over `count` made-up domains, in every kind of condition. Each purpose has its own."""
    random = Random(f"generated/{purpose}/{seed}")
    domains = [generate_domain(f"{purpose}{number}", random) for number in range(count)]
    tasks = []
    for _ in range(count * _TASKS_PER_DOMAIN):
        (size,) = random.choices(list(_SUBTASK_WEIGHTS), list(_SUBTASK_WEIGHTS.values()))
        ser = 0 if random.random() < _NOISELESS_SHARE else random.uniform(*_ERROR_RATES)
        chosen = random.sample(domains, min(size, count))
        varied = random.random() < _VARIED_SHARE or any(map(needs_varied_users, chosen))
        conditions = Conditions(
            "varied" if varied else "benchmark",
            "one-best" if random.random() < _ONE_BEST_SHARE else "nbest",
            sends_active=random.random() < _ACTIVE_SHARE,
        )
        tasks.append(Task(chosen, ser, conditions))
    return tasks
