"""The dialogues to freeze. Their users speak plainly, so that a later release should agree.

A user is a generator: it yields a request's body, and is sent the reply.
"""

from typing import NamedTuple


class Goal(NamedTuple):
    domain: str
    wishes: dict[str, str]
    fact: str


WALK = Goal(
    "walks",
    {"scenery": "lake", "difficulty": "easy", "dogs_allowed": "yes", "length_km": "low"},
    "ranger_phone",
)
NO_WALK = Goal("walks", WALK.wishes | {"length_km": "high"}, "ranger_phone")
CABIN = Goal(
    "cabins",
    {"region": "south", "features": "stove", "pets": "yes", "price_per_night": "low"},
    "phone",
)
MEAL = Goal("restaurants", {"food": "spanish", "area": "centre", "pricerange": "moderate"}, "phone")


def says(goal, *acts, confidence=1.0):
    return {"user_acts": [{"act": list(acts), "confidence": confidence, "domain": goal.domain}]}


def informs(goal, slots, confidence=1.0):
    return says(goal, *(f'inform({s}="{goal.wishes[s]}")' for s in slots), confidence=confidence)


def searches(goal):
    first, *others = goal.wishes
    reply = yield informs(goal, [first], confidence=0.6)
    if reply["act"]["type"] == "confirm":
        yield says(goal, "affirm()")
    yield informs(goal, [first, *others])
    yield says(goal, f"request({goal.fact})")


def in_acts(*goals):
    for goal in goals:
        yield from searches(goal)
    yield says(goals[-1], "reqalts()")
    yield says(goals[-1], "bye()")


def in_beliefs(goal, hopeless):
    def believes(slots, **rest):
        return {"belief": {goal.domain: {"slots": slots, **rest}}}

    slot, value = next(iter(goal.wishes.items()))
    yield believes({slot: {value: 0.9}})
    yield believes(hopeless.wishes)
    yield believes(goal.wishes)
    yield believes(goal.wishes, requested=[goal.fact])
    yield believes(goal.wishes, method="byalternatives")
    yield believes(goal.wishes, discourse="bye")


def in_words(*sentences):
    for sentence in sentences:
        yield {"text": sentence}


class Plan(NamedTuple):
    policy: str
    domains: list[str]
    user: object
    # A stored reply with `explain` is large, and has the network's scores.
    explain: bool = False


def plans():
    found = {}
    for policy in ("rules", "tiny-comnet", "tiny-hdqn", "tiny-embedding"):
        both = ["cabins", "walks"]
        words = in_words("an easy walk", "by a lake", "goodbye")
        found[f"{policy}-acts"] = Plan(policy, both, in_acts(CABIN, WALK), explain=True)
        found[f"{policy}-belief"] = Plan(policy, both, in_beliefs(WALK, NO_WALK))
        found[f"{policy}-words"] = Plan(policy, both, words)
    tea = ("Hello. Pour me a cup.", "Make it green.", "Grown in Nepal.", "What does it cost?")
    found["tiny-text-words"] = Plan("tiny-text", ["teas"], in_words(*tea, "Goodbye."), explain=True)
    no_meal = MEAL._replace(wishes=MEAL.wishes | {"food": "martian"})
    for policy in ("comnet", "embedding"):
        found[f"{policy}-acts"] = Plan(policy, ["restaurants", "hotels"], in_acts(MEAL))
        found[f"{policy}-belief"] = Plan(policy, ["restaurants"], in_beliefs(MEAL, no_meal))
    diner = in_words("Find me somewhere to eat.", "Near Kelby.", "I fancy Ethiopian.")
    found["embedding-text-words"] = Plan("embedding-text", ["rest"], diner)
    return found
