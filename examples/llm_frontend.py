"""A frontend that calls its own language model: `/schema` goes in, and `heard` comes out.

Run `nextact serve`, then: python examples/llm_frontend.py [URL]

With LLM_URL, LLM_MODEL and LLM_KEY, it asks an OpenAI-compatible endpoint. Without them, it uses
the completions in llm_turns.json.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

import httpx

from nextact import AsyncClient

COMPLETIONS = json.loads(Path(__file__).with_name("llm_turns.json").read_text())
DOMAINS = ["restaurants", "hotels"]
TASK = "Describe the user's last utterance, and nothing earlier, as JSON in this schema: "


async def hear(schema: dict[str, Any], asked: str, words: str) -> Any:
    if "LLM_URL" not in os.environ:
        return COMPLETIONS[words]
    request = {
        "model": os.environ["LLM_MODEL"],
        "messages": [
            {"role": "system", "content": TASK + json.dumps(schema)},
            {"role": "assistant", "content": asked},
            {"role": "user", "content": words},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "heard", "strict": True, "schema": schema},
        },
    }
    headers = {"Authorization": f"Bearer {os.environ.get('LLM_KEY', 'none')}"}
    async with httpx.AsyncClient(base_url=os.environ["LLM_URL"], timeout=60) as model:
        response = await model.post("/chat/completions", json=request, headers=headers)
    return json.loads(response.raise_for_status().json()["choices"][0]["message"]["content"])


async def main() -> None:
    async with AsyncClient(*sys.argv[1:2]) as client:
        schema, session = await client.schema(DOMAINS), client.session(domains=DOMAINS)
        reply = await session.act()
        for words in COMPLETIONS:
            print(f"user: {words}")
            if reply.review:
                # A yes now books, and nothing checks `heard` against the words. So send those.
                reply = await session.act(text=words)
            else:
                reply = await session.act(heard=await hear(schema, reply.text, words))
            for warning in reply.warnings:
                print(f"warning: {warning.detail}")
            print(f"{reply.act.type}: {reply.text}")


if __name__ == "__main__":
    asyncio.run(main())
