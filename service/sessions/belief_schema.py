"""A posted belief's JSON Schema, for the API reference.

It checks nothing. The belief's own reader does, since that needs the domain.
"""

from typing import Any

from nextact.dialogue.state.acts import OPERATORS
from nextact.dialogue.state.belief import DISCOURSE, METHODS
from nextact.dialogue.state.conditions import DIRECTIONS

_PROBABILITY = {"type": "number", "minimum": 0, "maximum": 1}
_SCORES = {"type": "object", "additionalProperties": _PROBABILITY}
ONE_VALUE = {"type": ["string", "number", "boolean", "null"]}
_VALUES = {"type": "array", "items": ONE_VALUE}
_CONDITION = {
    "type": "object",
    "required": ["slot", "value"],
    "properties": {
        "slot": {"type": "string"},
        "op": {"enum": list(OPERATORS)},
        "value": {"anyOf": [ONE_VALUE, _VALUES]},
        "probability": _PROBABILITY,
    },
}


def _part(meaning: str, *forms: dict[str, Any]) -> dict[str, Any]:
    return {"description": meaning, "anyOf": list(forms)}


def _each(*forms: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "additionalProperties": {"anyOf": list(forms)}}


_A_NAME = {"type": ["string", "null"]}
_NAMES = {"type": "array", "items": {"type": "string"}}
BELIEF_SCHEMA: dict[str, Any] = {
    "type": "object",
    "title": "Belief",
    "description": "One domain's belief. PyDial's own belief dict is accepted here too.",
    "properties": {
        "slots": _part(
            "All that is known so far: for each slot or detail, `{value: probability}`, one "
            "certain value, or a list of alternatives. The 16 likeliest values are kept.",
            _each(_SCORES, ONE_VALUE, _VALUES),
        ),
        "where": _part(
            "Up to 50 conditions, each with a `slot`, an `op`, a `value` and a `probability`.",
            {"type": "array", "items": _CONDITION},
        ),
        "prefer": _part("The slot to rank rows by.", _each(_SCORES, {"enum": list(DIRECTIONS)})),
        "choice": _part("The option that the user picked.", {"type": "integer", "minimum": 1}),
        "transaction": _part("The transaction or lookup that the user wants.", _SCORES, _A_NAME),
        "requested": _part("The slots asked about, until they are answered.", _SCORES, _NAMES),
        "method": _part(
            "How the user is searching. Without it, that is inferred from what changed.",
            _SCORES,
            {"enum": list(METHODS)},
        ),
        "discourse": _part("What else the user just did.", _SCORES, {"enum": list(DISCOURSE)}),
        "active": _part("Above 0.5 on just one domain, it selects that subtask.", _PROBABILITY),
        "topic": _part("The topic that this turn asks about.", _SCORES, _A_NAME),
        "compare": _part("The slots by which this turn compares the options.", _SCORES, _NAMES),
        "status": _part("This turn asks what is booked.", _PROBABILITY, {"type": "boolean"}),
    },
}
