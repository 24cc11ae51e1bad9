"""Which subtasks a dialogue has, and which of them the user's words answer."""

from collections.abc import Sequence

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.errors import Warnings
from nextact.dialogue.state.acts import NULL, Act
from nextact.dialogue.state.memory import DialogueState, Subtask


def set_subtasks(
    state: DialogueState, names: Sequence[str] | None, domains: Domains, warnings: Warnings
) -> None:
    if names:
        listed = [domains.require(name).name for name in names]
        state.subtasks = {name: state.subtasks.get(name) or Subtask() for name in listed}
        state.subtasks_fixed = True
    for name in [name for name in state.subtasks if name not in domains]:
        warnings.add("unknown_domain", f"{name!r} is no longer loaded.", domain=name)
        del state.subtasks[name]
    if not state.subtasks:
        state.subtasks_fixed = False
        if len(domains) == 1:
            join(state, next(iter(domains)))
    if state.running not in state.subtasks:
        state.running = None


def on_offer(state: DialogueState, domains: Domains) -> list[Domain]:
    return [domains[name] for name in (state.subtasks if state.subtasks_fixed else domains)]


def join(state: DialogueState, name: str) -> bool:
    """Put a domain on offer, unless the frontend has fixed the list without it."""
    if name not in state.subtasks and not state.subtasks_fixed:
        state.subtasks[name] = Subtask()
    return name in state.subtasks


def focus(state: DialogueState) -> str | None:
    """The subtask that a bare "yes" or "no" is about."""
    if len(state.subtasks) == 1:
        return next(iter(state.subtasks))
    if state.last.subtask is None and state.last.act.type == "reqmore":
        left = [name for name, subtask in state.subtasks.items() if not subtask.started]
        return left[0] if len(left) == 1 else None
    return state.running


def prompt_of(state: DialogueState, name: str) -> Act:
    """The system act that the user's words in this subtask answer."""
    if state.last.subtask is None:
        return state.last.act
    return state.subtasks[name].history.last_act if state.last.subtask == name else NULL
