"""The route behind the console's simulated user, of whom the service itself knows nothing."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.reply import reply_body
from nextact.dialogue.state.memory import DialogueState
from nextact.reading.readers import read_and_take_turn
from nextact.service.http.bodies import read_model
from nextact.service.registry.reloading import Registry
from nextact.service.registry.snapshot import Loaded

if TYPE_CHECKING:
    from nextact.simulator.contracts import Dialogue

_SESSION = "simulated"
_MAX_DOMAINS = 4


class Simulation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    domains: Annotated[list[str], Field(min_length=1)]
    policy: str | None = None
    ser: float = 0.15
    users: Literal["benchmark", "varied", "booking"] = "benchmark"
    seed: int = Field(0, ge=0, le=2**53)


def simulation_routes(registry: Registry) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    running = asyncio.Lock()

    @router.post("/simulation")
    async def simulate(request: Request) -> dict[str, Any]:
        wanted = await read_model(request, Simulation, "Simulation")
        if running.locked():
            # One at a time, so that the console cannot crowd out real callers.
            raise NextactError("overloaded", "Another simulation is running. Try again.")
        async with running:
            return await asyncio.to_thread(_play, wanted, registry.loaded)

    return router


def _play(wanted: Simulation, loaded: Loaded) -> dict[str, Any]:
    """One whole dialogue: goals, verdict, and for each turn the true act, request and reply."""
    # Here, since most workers never simulate.
    from nextact.simulator.simdial.baselines import BASELINES, BaselineSystem
    from nextact.simulator.simdial.episode import TextEpisode
    from nextact.simulator.task import Conditions, read_any_task

    if len(wanted.domains) > _MAX_DOMAINS:
        detail = f"A simulated user takes on at most {_MAX_DOMAINS} domains. Untick some."
        raise NextactError("invalid_task", detail)
    name, conditions = loaded.name_for(_SESSION, wanted.policy), Conditions(wanted.users)
    task = read_any_task("+".join(wanted.domains), loaded.domains, wanted.ser, conditions)
    episode = task.episode("test", wanted.seed, 0)
    if isinstance(episode, TextEpisode) and name in BASELINES:
        # As in `evaluate`, where the name means the text baseline.
        BaselineSystem(name, wanted.seed).play([episode])
        turns = _baseline_turns(episode.transcript()["turns"])
    else:
        turns = list(_served_turns(episode, name, loaded))
    verdict = {"reward": episode.reward, "grounds": episode.grounds()}
    return {**episode.transcript(), **verdict, "turns": turns}


def _served_turns(episode: "Dialogue", name: str, loaded: Loaded) -> Iterator[dict[str, Any]]:
    from nextact.simulator.evaluation import tell
    from nextact.simulator.remote import act_input

    policy, state = loaded.policies[name], DialogueState()
    while not episode.over:
        heard, said = replace(episode.next_input(), explain=True), episode.last_said
        turn = read_and_take_turn(policy, loaded.domains, state, heard)
        tell(episode, turn)
        reply, state = reply_body(_SESSION, turn, name, policy.version), turn.state
        request = {"turn": reply["turn"], "policy": name, **act_input(heard)}
        yield {"said": said, "request": request, "reply": reply}


def _baseline_turns(exchanges: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """It has acts, and neither words nor scores."""
    turns: list[dict[str, Any]] = [{"request": {}}]
    for each in exchanges:
        turns[-1]["baseline"] = each["system_act"]
        turns.append({"said": " ".join(each["user_acts"]), "request": {"text": each["text"]}})
    return turns[:-1]
