"""Learning from decision logs: a report, a replay, and a profile of the users. No torch."""
