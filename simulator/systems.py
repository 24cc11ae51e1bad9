"""What `--policy` names: a system to play against, here or behind a URL, and its version."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nextact.client.blocking import Client
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.models.checkpoint import is_checkpoint, open_checkpoint
from nextact.models.policies import (
    EAGER,
    ORACLE,
    RULE_BASELINES,
    RULES,
    TUNED,
    find_checkpoint,
    find_tracker,
    load_policy,
)
from nextact.simulator.contracts import AnyTask, Dialogue, System
from nextact.simulator.evaluation import LocalSystem
from nextact.simulator.random_policy import RandomPolicy
from nextact.simulator.remote import RemoteSystem, check_domains
from nextact.simulator.simdial.baselines import BASELINES, BaselineSystem
from nextact.simulator.simdial.constant import CONSTANT, ConstantPolicy
from nextact.simulator.simdial.episode import TextTask

_RANDOM = "random"
_FOR_TEXT = ("script", CONSTANT)


def local_system(
    name: str, domains: Domains, task: AnyTask[Dialogue], seed: int
) -> tuple[System, str]:
    if isinstance(task, TextTask) and name in BASELINES:
        return BaselineSystem(name, seed), f"text-{name}-1"
    if name in _FOR_TEXT and not isinstance(task, TextTask):
        raise NextactError("unknown_policy", f"`{name}` is a baseline for text domains only.")
    policy: Policy
    if name in (*RULE_BASELINES, ORACLE):
        policy = RULE_BASELINES[RULES if name == ORACLE else name]
    elif name == CONSTANT:
        policy = ConstantPolicy(find_tracker(None))
    elif name == _RANDOM:
        policy = RandomPolicy(seed)
    else:
        policy = load_policy(find_checkpoint(name, (TUNED, EAGER, ORACLE, CONSTANT, *BASELINES)))
    return LocalSystem(policy, domains, tell_subtask=name == ORACLE), policy.version


@contextmanager
def system_for(
    name: str, domains: Domains, task: AnyTask[Dialogue], seed: int, url: str | None
) -> Iterator[tuple[System, str]]:
    """The policy as the service at `url` has it, or with no `url`, in this process."""
    if url is None:
        yield local_system(name, domains, task, seed)
        return
    if name in (_RANDOM, EAGER, *_FOR_TEXT) or (isinstance(task, TextTask) and name in BASELINES):
        raise NextactError("unknown_policy", f"That `{name}` is not served. Leave out --url.")
    with Client(url, retry_seconds=1) as impatient:
        served = {each["name"]: each["version"] for each in impatient.policies()}
        served_name = RULES if name == ORACLE else _served_name(name, served)
        check_domains(impatient, task.domains)
    with Client(url) as client:
        yield RemoteSystem(client, served_name, tell_subtask=name == ORACLE), served[served_name]


def _served_name(name: str, served: dict[str, str]) -> str:
    """The service's name for a policy. A checkpoint's path is matched by its version."""
    if name in served:
        return name
    if not is_checkpoint(Path(name)):
        raise unknown_name("policy", name, served, "the service")
    version = open_checkpoint(Path(name)).version
    for served_name, served_version in served.items():
        if served_version == version:
            return served_name
    detail = f"The service has not loaded {name}. Start it with --checkpoints {Path(name).parent}."
    raise NextactError("unknown_policy", detail)
