"""The numbers that `rules-tuned` goes by. `nextact train rules` searches for them."""

from typing import NamedTuple


class Thresholds(NamedTuple):
    # The evidence that it takes to change subtask, and to go back to one that has had its offer.
    switch_from: float = 0.5
    return_from: float = 0.29

    # A wish that is less likely than this is confirmed: without echoes, and with them.
    trusted: float = 0.58
    trusted_with_echoes: float = 0.22
    # A row that is named with this probability is spoken of, so that the user can object.
    name_trusted: float = 0.62
    # The search needs no more questions at this many matches, or at this many wishes. Where one
    # can book, users lose patience sooner, and look harder at an offer.
    few_matches: float = 6.58
    many_wishes: float = 4.29
    many_if_bookable: float = 0.15
    most_asks: float = 0.94
    # A wish that was not accepted is still asked for above this.
    half_heard: float = 0.03
    # The weight of such wishes against a row that holds up its offer: in an open slot, and in one
    # that the user seems not to mind about.
    risk_if_open: float = 0.22
    risk_if_dontcare: float = 0.27
    # After this many turns in a subtask, an offer is worth more than a question, or than a check.
    ask_until: float = 2.38
    check_until: float = 19.1

    # A detail that is less likely than this is asked for afresh.
    faint: float = 0.51
    # Weight on a rival value is that much risk. Weight on "nothing said" counts for this share.
    risk_of_silence: float = 0.69
    # Each failure on this line multiplies a risk by one more of these.
    risk_per_failure: float = 0.1
    # The risk that is worth a confirmation: the first, one more of the same value, and one in
    # place of an echo.
    worth_checking: float = 0.39
    worth_checking_again: float = 0.59
    worth_more_than_an_echo: float = 0.49
    # A rival that is this likely is offered beside the best value: at once, and after a failure.
    worth_offering: float = 0.2
    worth_offering_after_failure: float = 0.28
    # After this many failures a value is asked for again, to be spelt, and is not confirmed.
    spell_from: float = 3.67


# Searched for the PyDial benchmark's users and the focus tracker. These ask far more questions.
# The rules have them where they demonstrate for the paper's DQN.
CAUTIOUS = Thresholds(
    switch_from=0.5, return_from=0.7, trusted=0.6, trusted_with_echoes=0.6, few_matches=4,
    many_wishes=4, many_if_bookable=2, most_asks=2, half_heard=0.15, risk_if_open=0.08,
    risk_if_dontcare=0.12, ask_until=12, check_until=18, faint=0.3, risk_of_silence=1 / 3,
    risk_per_failure=0, worth_checking=0.14, worth_checking_again=0.3, worth_more_than_an_echo=0.14,
    worth_offering=1, worth_offering_after_failure=1, spell_from=2, name_trusted=1,
)  # fmt: skip
