"""Simulated users who speak: how often they succeed, and what reading them costs a worker."""

import asyncio
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

from nextact.benchmarks.booking_costs import accept, compare_costs, cost_of
from nextact.benchmarks.launching import SERVICE, Worker, worker
from nextact.client.asynchronous import AsyncClient, AsyncSession
from nextact.client.turns import ActInput, UserAct
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.state.inputs import as_user_acts
from nextact.simulator.contracts import AnyTask, Dialogue
from nextact.simulator.evaluation import play_in_lockstep
from nextact.simulator.multiwoz import MultiwozTask, read_goals
from nextact.simulator.task import Conditions, read_task

# The same users, with a perfect reader that names no domain, and in words.
IN_ACTS, IN_WORDS = Conditions("booking", untagged=True), Conditions("booking", speaks=True)
_BUILT_IN = "restaurants+hotels+taxi"
_SESSIONS, _TURNS = 32, 12

# A dialogue's requests.
_Script = list[ActInput]


class Stage(NamedTuple):
    name: str
    domains: Domains
    task: Callable[[float, Conditions], AnyTask[Dialogue]]


def built_in() -> Stage:
    domains = load_domains()
    return Stage(_BUILT_IN, domains, lambda *given: read_task(_BUILT_IN, domains, *given))


def stages(folder: Path | None) -> Iterator[Stage]:
    """Yield the built-in task and, if there is a folder of corpora, MultiWOZ's."""
    yield built_in()
    if folder:
        domains = load_domains([folder / "multiwoz/domains"])
        goals = read_goals(folder / "multiwoz/dev.jsonl.gz", domains)
        yield Stage("multiwoz", domains, lambda *given: MultiwozTask(goals, domains, *given))


def measure_cost(dialogues: int, rounds: int, seed: int) -> list[dict[str, Any]]:
    """A worker's CPU for the same turns, as `text` and as the `user_acts` that they are read as."""
    texts, acts = _scripts(min(dialogues, _SESSIONS), seed)
    with worker(SERVICE) as service:
        return [asyncio.run(_measure(service, texts, acts, n, rounds)) for n in (1, len(texts))]


def _scripts(count: int, seed: int) -> tuple[list[_Script], list[_Script]]:
    stage = built_in()
    task = stage.task(0.0, IN_WORDS)
    episodes = [task.episode("test", seed, number) for number in range(count)]
    texts, acts = ({episode: _Script() for episode in episodes} for _ in range(2))
    for episode, turn in play_in_lockstep(TunedRulePolicy(), stage.domains, episodes):
        given = turn.understood.given
        if given.now:
            for script in (texts[episode], acts[episode]):
                script.append({"now": given.now, "domains": given.domains})
        elif given.reading and isinstance(given.reading.evidence, list):
            texts[episode].append({"text": given.text})
            guesses = cast(list[UserAct], as_user_acts(given.reading.evidence))
            acts[episode].append({"user_acts": guesses})
    return list(texts.values()), list(acts.values())


async def _measure(
    service: Worker, texts: list[_Script], acts: list[_Script], at_once: int, rounds: int
) -> dict[str, Any]:
    async with AsyncClient(service.url, backend=accept, timeout=30) as client:
        # Back to back, as a shared machine's speed drifts. The first round warms the worker up.
        _, *measured = [
            [await _replay(service, client, scripts, at_once) for scripts in (texts, acts)]
            for _ in range(rounds + 1)
        ]
    return {"at_once": at_once, **compare_costs("text", "user_acts", measured)}


async def _replay(
    service: Worker, client: AsyncClient, scripts: list[_Script], at_once: int
) -> float:
    sessions = {client.session(): script for script in scripts}
    await asyncio.gather(*(session.act(**script[0]) for session, script in sessions.items()))
    admitted = asyncio.Semaphore(at_once)

    async def talk(session: AsyncSession) -> None:
        async with admitted:
            for given in sessions[session][1 : _TURNS + 1]:
                if (await session.act(**given)).done:
                    break

    return await cost_of(service, list(sessions), talk)
