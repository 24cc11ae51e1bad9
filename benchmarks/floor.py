"""The floor that `/act` is measured against: the least that a FastAPI service on Redis could do.

It validates the same body, makes one GET and one script call, and decides nothing.
"""

import hashlib
from typing import Any

from fastapi import FastAPI, Response
from prometheus_client import generate_latest
from pydantic_core import to_json
from redis.asyncio import Redis

from nextact.dialogue.garbage import collect_rarely
from nextact.service.http.server import run_server
from nextact.service.sessions.redis_store import COMPARE_AND_SET
from nextact.service.sessions.request import ActRequest
from nextact.service.settings import read_service_settings

_EXPIRY_SECONDS = 60
_REPLY: dict[str, Any] = {
    "subtask": None,
    "act": {"type": "hello", "items": []},
    "act_string": "hello()",
    "text": "",
    "entity": None,
    "relax": [],
    "done": False,
    "warnings": [],
    "policy": {"name": "floor", "version": ""},
}


def floor_app(redis_url: str) -> FastAPI:
    app = FastAPI()
    client: Any = Redis.from_url(redis_url)
    compare_and_set = client.register_script(COMPARE_AND_SET)

    @app.post("/sessions/{session_id}/act")
    async def act(session_id: str, request: ActRequest) -> Response:
        key = f"nextact:floor:{session_id}"
        old = await client.get(key)
        expected = "" if old is None else hashlib.sha1(old, usedforsecurity=False).hexdigest()
        reply = to_json({"session_id": session_id, "turn": request.turn, **_REPLY})
        await compare_and_set([key], [expected, reply, _EXPIRY_SECONDS])
        return Response(reply, media_type="application/json")

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest())

    return app


if __name__ == "__main__":
    # Exactly as a worker is run.
    settings = read_service_settings()
    floor = floor_app(settings.redis or "")
    collect_rarely()
    run_server(lambda: floor, settings)
