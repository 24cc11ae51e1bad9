"""What a simulated user has in mind at one moment. Rewards and critics may use it; policies not."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nextact.dialogue.domain.wishes import NAME, Order, Wish
from nextact.simulator.agenda.bookings.episode import BookingEpisode
from nextact.simulator.agenda.episode import TURNS_PER_SUBTASK, Episode, SearchEpisode
from nextact.simulator.agenda.goals import Goal


class BookingTruth(NamedTuple):
    # The kind of call that the user wants next, and its details.
    intent: str | None
    details: Mapping[str, str]
    wrong_calls: int
    # A mistake stands that cannot be mended.
    is_resigned: bool
    # Bookings, changes and second choices that are yet to come.
    plans: int


class Truth(NamedTuple):
    """Of the subtask that the user is pursuing."""

    subtask: str
    wishes: Mapping[str, Wish]
    preference: Order | None
    venue: str | None
    open_requests: Sequence[str]
    rejected: frozenset[str]
    turns_left: int
    # The type of the act that was really said.
    said: str
    # The slots that the user has yet to bring up.
    pending: Sequence[str]
    patience_lost: int
    # It will not turn an offer down on a whim.
    is_decided: bool
    is_varied: bool
    booking: BookingTruth | None = None


def truth_of(episode: Episode) -> Truth:
    """It alone reads the users' private fields, and changes none."""
    turns_left = TURNS_PER_SUBTASK * len(episode.goals) - episode.turns
    if isinstance(episode, SearchEpisode):
        user = episode._caller._users[0]
        return Truth(
            *_of_goal(user.goal),
            turns_left,
            episode._said.type if episode._said else "",
            [act.items[0].slot if act.items else "" for act in user._agenda._acts],
            user.goal.patience - user._mind._patience,
            user._informs._has_weighed_an_offer,
            episode._caller._varied,
        )
    assert isinstance(episode, BookingEpisode)
    errand = episode._caller._current
    booker, goal, order = errand._booker, errand.goal, errand._booker._in_progress
    plans = sum([bool(each.fallback) + bool(each.change) + each.cancels for each in goal.wanted])
    return Truth(
        *_of_goal(goal),
        turns_left,
        episode._said[0][0].type if episode._said else "",
        [*errand._seeker._unsaid, *booker._unsaid],
        goal.patience - errand.patience,
        errand._seeker.is_committed,
        False,
        BookingTruth(
            booker.intent,
            dict(order.details) if order else {},
            goal.wrong_calls,
            booker._is_resigned,
            plans + len(goal.planned) + (goal.second_choice is not None),
        ),
    )


def _of_goal(
    goal: Goal,
) -> tuple[str, dict[str, Wish], Order | None, str | None, list[str], frozenset[str]]:
    wishes, venue = dict(goal.constraints), goal.requests.get(NAME)
    return (
        goal.domain.name,
        wishes,
        goal.preference,
        venue,
        goal.open_requests,
        frozenset(goal.rejected),
    )
