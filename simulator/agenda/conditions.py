"""Who the simulated users are, and what stands between them and the service."""

from typing import Literal, NamedTuple

from nextact.simulator.agenda.frontends import FrontendKind

UserKind = Literal["benchmark", "varied", "booking"]


class Conditions(NamedTuple):
    users: UserKind = "benchmark"
    frontend: FrontendKind = "nbest"
    sends_active: bool = False
    untagged: bool = False
    # Users who book say their acts in words, which the service must read.
    speaks: bool = False
