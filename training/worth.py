"""What a dialogue is worth, in turns. The rules are tuned for it, and the network learns it."""

from nextact.simulator.episode import Episode

# The benchmark's 20 for a failure would give up success for turns.
FAILURE_COST = 100
# On top of the failure that it is, unless it is mended.
WRONG_BOOKING_COST = 30


def cost_of_ending(episode: Episode) -> float:
    return FAILURE_COST * (not episode.success) + WRONG_BOOKING_COST * episode.wrong_bookings


def worth_of(episode: Episode) -> float:
    return -episode.turns - cost_of_ending(episode)
