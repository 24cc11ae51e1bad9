"""The route behind the console's simulated user. The service itself knows no simulator."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from nextact.dialogue.errors import NextactError
from nextact.dialogue.files import validating
from nextact.dialogue.respond.reply import reply_body
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.turn import take_turn
from nextact.service.http.bodies import read_body
from nextact.service.registry.snapshot import Loaded
from nextact.service.registry.watching import Registry

_SESSION = "simulated"


class Simulation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    domains: Annotated[list[str], Field(min_length=1, max_length=4)]
    policy: str | None = None
    ser: float = 0.15
    users: Literal["benchmark", "varied", "booking"] = "benchmark"
    seed: int = Field(0, ge=0, le=2**53)


def simulation_routes(registry: Registry) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    running = False

    @router.post("/simulation")
    async def simulate(request: Request) -> dict[str, Any]:
        nonlocal running
        with validating("Simulation", "invalid_request"):
            wanted = Simulation.model_validate_json(await read_body(request.scope, request.receive))
        if running:
            # One at a time, so that the console cannot crowd out real callers.
            raise NextactError("overloaded", "Another simulation is running. Try again.")
        running = True
        try:
            return await run_in_threadpool(_play, wanted, registry.loaded)
        finally:
            running = False

    return router


def _play(wanted: Simulation, loaded: Loaded) -> dict[str, Any]:
    """One whole dialogue: goals, verdict, and for each turn the true act, request and reply."""
    # Here, since most workers never simulate.
    from nextact.simulator.evaluation import tell
    from nextact.simulator.remote import act_input
    from nextact.simulator.task import Conditions, read_any_task

    name = loaded.name_for(_SESSION, wanted.policy)
    policy, conditions = loaded.policies[name], Conditions(wanted.users)
    task = read_any_task("+".join(wanted.domains), loaded.domains, wanted.ser, conditions)
    episode = task.episode("test", wanted.seed, 0)
    turns, state = [], DialogueState()
    while not episode.over:
        heard, said = replace(episode.next_input(), explain=True), episode.last_said
        turn = take_turn(policy, loaded.domains, state, heard)
        tell(episode, turn)
        reply, state = reply_body(_SESSION, turn, name, policy.version), turn.state
        request = {"turn": reply["turn"], "policy": name, **act_input(heard)}
        turns.append({"said": said, "request": request, "reply": reply})
    return {**episode.transcript(), "reward": episode.reward, "turns": turns}
