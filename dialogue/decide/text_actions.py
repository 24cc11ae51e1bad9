"""The actions of text domains (Mendez et al., 2019): request or confirm each search slot, and
inform of each item."""

from collections.abc import Mapping

from nextact.dialogue.domain.catalogue import first_row
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.memory import Utterance
from nextact.dialogue.state.view import View


def text_actions(domain: Domain) -> list[tuple[str, str]]:
    """Each action's kind and slot. Informing of the name is the recommendation itself."""
    asking = [(kind, slot) for kind in ("request", "confirm") for slot in domain.search_slots]
    return asking + [("inform", slot) for slot in items_of(domain)]


def text_action_mask(view: View) -> list[bool]:
    """Ask before informing, and then give what was asked for.

    The paper has no masks. Its user corrects a wrong inform as readily as it answers a question,
    so an unmasked policy learns never to ask, which no person would put up with.
    """
    belief, domain = view.belief, view.domain
    unknown = [slot for slot in domain.search_slots if not belief.leading(slot)]
    ready = all(slot in view.history.asked for slot in unknown)
    allowed = {
        "request": [slot for slot in unknown if slot not in view.history.asked],
        "confirm": [slot for slot in domain.search_slots if slot not in unknown],
        "inform": (view.requested or items_of(domain)) if ready else [],
    }
    return [slot in allowed[kind] for kind, slot in text_actions(domain)]


def items_of(domain: Domain) -> list[str]:
    """What a user may ask for, the name first."""
    return [NAME, *(slot for slot in domain.info_slots if slot != NAME)]


def ground_text_action(
    domain: Domain, kind: str, slot: str, values: Mapping[str, str]
) -> Utterance:
    """A slot without a tracked value is taken as `dontcare`."""
    if kind == "request":
        return Utterance(Act(kind, (Item(slot),)), domain.name)
    if kind == "confirm":
        return Utterance(Act(kind, (Item(slot, values.get(slot) or DONTCARE),)), domain.name)
    # This user has no reply to a no-match, and many of its second goals match no row.
    wishes = {each: values.get(each) or DONTCARE for each in domain.search_slots}
    catalogue = domain.catalogue
    row = first_row(catalogue.closest(wishes))
    items = [Item(NAME, catalogue.rows[row][NAME]), *[Item(*wish) for wish in wishes.items()]]
    if slot != NAME:
        items += [Item(slot, value) for value in catalogue.spoken_values(row, slot)]
    return Utterance(Act("answer", tuple(items)), domain.name, row)
