"""A frontend whose slots come from a language model's JSON. The completions are recorded.

They go to the service as they are: other case, synonyms, numbers, booleans and "not mentioned" are
ordinary input, and `unknown="warn"` skips a slot that the model made up.

Run `nextact serve`, then: python examples/llm_frontend.py [URL]
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from nextact import AsyncClient

RECORDED = json.loads(Path(__file__).with_name("llm_turns.json").read_text())


async def complete(turn: int) -> str:
    """Call your model here, with the dialogue so far and the slots from `GET /domains/{name}`.

    Ask for each domain's wishes so far, under `asks_for` what the last sentence asks about, and
    under `agrees` whether it says yes or no. Without that, "sounds good" would leave the belief
    as it was, which the service takes as a request for another row.
    """
    return RECORDED[turn]["completion"]


def as_belief(completion: str) -> dict[str, Any]:
    found = {name: slots for name, slots in json.loads(completion).items() if slots}
    return {
        name: {
            "requested": own.pop("asks_for", []),
            "discourse": {True: "affirm", False: "negate"}.get(own.pop("agrees", None)),
            "slots": own,
        }
        for name, own in found.items()
    }


async def main() -> None:
    async with AsyncClient(*sys.argv[1:2]) as client:
        session = client.session(domains=["restaurants", "hotels"])
        for turn, recorded in enumerate(RECORDED):
            print(f"user: {recorded['user']}")
            reply = await session.act(belief=as_belief(await complete(turn)), unknown="warn")
            for warning in reply.warnings:
                print(f"warning: {warning.detail}")
            print(f"{reply.act.type}: {reply.text}")


if __name__ == "__main__":
    asyncio.run(main())
