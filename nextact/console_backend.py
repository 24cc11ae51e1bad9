"""The routes by which the console, as a frontend, reaches a backend.

That is the demonstration backend, or under `nextact console` one in a file of the user's.
"""

import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from nextact.client.backends import Answer, ask_async, check_backend
from nextact.client.demonstration import MAX_BOOKINGS, Booking, Mode, demonstrate, is_answered
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.reply_types import Call
from nextact.service.http.bodies import read_model
from nextact.service.registry.reloading import Registry


class BackendFile:
    """A Python file whose `backend` answers the console's calls."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        # One thread runs the file and its calls, since a database's connection may be tied to it.
        self._thread = ThreadPoolExecutor(1)
        # As for a script, so that it can import its neighbours.
        sys.path.insert(0, str(path.resolve().parent))
        self._backend = self._thread.submit(runpy.run_path, str(path)).result().get("backend")
        if self._backend is None:
            raise NextactError("invalid_backend", f"{path} has nothing called `backend`.")
        check_backend(self._backend, None, may_be_async=True)

    async def answer(self, call: Call) -> Answer:
        return await ask_async(self._backend, call, self._thread.submit)


class ConsoleCall(BaseModel):
    model_config = ConfigDict(extra="forbid")

    call: Call
    mode: Mode
    # The page keeps these, so that no replica holds a visitor's details or shows them to another.
    bookings: Annotated[list[Booking], Field(max_length=MAX_BOOKINGS)] = []


def backend_routes(registry: Registry, own: BackendFile | None) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/demonstration")
    async def name_the_backend() -> dict[str, Any]:
        return {"file": own and own.name}

    @router.post("/demonstration")
    async def answer_a_call(request: Request) -> dict[str, Any]:
        given = await read_model(request, ConsoleCall, "Call")
        call, domain = given.call, registry.loaded.domains.require(given.call.domain)
        if own and is_answered(call, given.mode):
            answer = await own.answer(call)
        else:
            made_up = demonstrate(call, given.mode, domain.summary(), given.bookings)
            answer = Answer({**made_up, "id": call.id})
        errors = [warning.detail for warning in answer.warnings]
        return {"result": answer.result, "errors": errors, "bookings": given.bookings}

    return router
