"""Copying a dialogue's objects, many times as fast as `copy.deepcopy` does."""

from copy import copy
from typing import Any, TypeVar

from nextact.dialogue.domain.domain import Domain
from nextact.simulator.channel.mishearing import Mishearer
from nextact.simulator.details import DetailValues
from nextact.simulator.exchanges import Exchange
from nextact.simulator.seeding import Dice
from nextact.simulator.user.temperament import Temperament

T = TypeVar("T")

# No dialogue changes these, or anything in them.
_PLAIN = (str, int, float, type(None), tuple, frozenset)
_SHARED = (*_PLAIN, Domain, Mishearer, DetailValues, Temperament)
_SIMULATOR = __name__.rpartition(".")[0]


def forked(original: T, seed: int | None) -> T:
    """With a seed, each generator in the copy starts afresh from it. Otherwise it carries on."""
    copies: dict[int, Any] = {}
    generators: list[Dice] = []

    def fork(one: Any) -> Any:
        if isinstance(one, _SHARED):
            return one
        if (new := copies.get(id(one))) is not None:
            return new
        if type(one) is list:
            new = [fork(each) for each in one]
        elif type(one) is dict:
            new = {key: fork(each) for key, each in one.items()}
        elif type(one) is Dice:
            generators.append(
                new := copy(one) if seed is None else Dice(f"{seed}/{len(generators)}")
            )
        elif type(one) is Exchange or not type(one).__module__.startswith(_SIMULATOR):
            # Their fields are replaced, and never changed in place.
            new = copy(one)
        else:
            # Noted first, since its parts may refer back to it.
            new = copies[id(one)] = object.__new__(type(one))
            for name in getattr(one, "__slots__", None) or vars(one):
                setattr(new, name, fork(getattr(one, name)))
        copies[id(one)] = new
        return new

    result: T = fork(original)
    return result
