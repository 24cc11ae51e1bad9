"""A frontend that tracks the dialogue itself, and sends its whole belief each turn.

Run `nextact serve`, then: python examples/own_tracker.py [URL]
"""

import sys

from nextact import Client, Reply

# What its recogniser heard in each turn: guesses at slots' values, and any slots asked for.
CALL = [
    ({"food": {"thai": 0.55, "indian": 0.35}, "area": {"north": 0.9}}, []),
    ({"food": {"thai": 0.9}, "pricerange": {"cheap": 0.95}}, []),
    ({}, ["phone"]),
]


class Tracker:
    """New evidence takes its share, and the old belief shrinks to make room."""

    def __init__(self) -> None:
        self.slots: dict[str, dict[str, float]] = {}

    def update(self, heard: dict[str, dict[str, float]]) -> None:
        for slot, guesses in heard.items():
            old, kept = self.slots.get(slot, {}), 1 - sum(guesses.values())
            self.slots[slot] = {v: kept * old.get(v, 0) + guesses.get(v, 0) for v in old | guesses}


def show(reply: Reply) -> None:
    print(f"{reply.act.type}: {reply.text}")


if __name__ == "__main__":
    with Client(*sys.argv[1:2]) as client:
        session, tracker = client.session(), Tracker()
        for heard, requested in CALL:
            tracker.update(heard)
            # `slots` is all that is known so far. `requested` is about this turn only.
            belief = {"slots": tracker.slots, "requested": requested}
            show(session.act(belief={"restaurants": belief}))
        show(session.act(belief={"restaurants": {"slots": tracker.slots, "discourse": "bye"}}))
