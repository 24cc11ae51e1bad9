"""Simulated deployments that `logs fit` is told nothing of, and the logs that they leave."""

from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic_core import to_json

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.respond.reply import reply_body
from nextact.dialogue.state.inputs import as_user_acts
from nextact.dialogue.state.record import Turn
from nextact.models.policies import find_policy
from nextact.service.log.decisions import DecisionLog
from nextact.service.sessions.request import parse_request
from nextact.service.sessions.stored import SessionRecord
from nextact.simulator.channel.recognisers import VariedRecogniser
from nextact.simulator.evaluation import Score, episodes_of, play_in_lockstep
from nextact.simulator.profile import Habits, Profile
from nextact.simulator.profiled import population_with
from nextact.simulator.seeding import Purpose
from nextact.simulator.task import STANDARD, Conditions, Population, Task, task_domains
from nextact.training.logs.fit import Fit, policies_in, sampled_calls
from nextact.training.logs.reading import LogReader

_IMPATIENT = population_with(
    Habits(volunteers=0.7, changes_unasked=0.1, patience=2, hangs_up=0.01)
)._replace(
    popular={"restaurants": {"area": {"centre": 5}, "food": {"thai": 10}}},
    # It reports 0.97 for a guess that is right half of the time.
    recogniser=partial(VariedRecogniser, power=0.04),
)


class Setting(NamedTuple):
    title: str
    task_name: str
    error_rate: float
    conditions: Conditions = Conditions()
    population: Population = STANDARD

    def task(self, domains: Domains) -> Task:
        chosen = task_domains(self.task_name, domains)
        return Task(chosen, self.error_rate, self.conditions, self.population)


# None has the recogniser that a profile simulates.
SETTINGS = {
    "mild": Setting("Benchmark users, laptops", "laptops", 0.15),
    "varied": Setting(
        "Varied users, restaurants and hotels", "restaurants+hotels", 0.35, Conditions("varied")
    ),
    "impatient": Setting(
        "Impatient users, an overconfident recogniser", "restaurants", 0.3, population=_IMPATIENT
    ),
    "booking": Setting("Users who book a restaurant", "restaurants", 0.2, Conditions("booking")),
}


def write_log(path: Path, name: str, policy: Policy, turns: Iterable[tuple[str, Turn]]) -> None:
    """The service's own lines for turns that were taken in this process, each with its session."""
    records: dict[str, SessionRecord] = {}
    with closing(DecisionLog(path, lambda lines: None)) as log:
        for session, turn in turns:
            given, version = turn.understood.given, turn.understood.domains.version
            # The service stamps it, and readers of the log skip a turn that has none.
            given.clock = given.clock or datetime.now(UTC)
            sent = {
                "user_acts": as_user_acts(given.user_acts) if given.user_acts else None,
                "domains": given.domains,
                "system_act": given.system_act and given.system_act._asdict(),
                "result": given.result and {"id": given.result.id, "status": given.result.status},
            }
            reply = reply_body(session, turn, name, policy.version)
            after = SessionRecord.after(records.get(session), turn.state, version, "", reply)
            log.write(log.line_for(parse_request(to_json(sent)), turn, policy, reply, after))
            records[session] = after


def fitted_to(log: Path, domains: Domains) -> Profile:
    *_, profile = Fit(
        sampled_calls(LogReader([log]).dialogues()), domains, policies_in(None)
    ).rounds()
    return profile


def log_calls(
    path: Path,
    task: Task,
    domains: Domains,
    name: str,
    calls: int,
    seed: int,
    purpose: Purpose = "corpus",
) -> Score:
    """Log the calls that the named policy holds. Returns the judge's score of them."""
    episodes = episodes_of([task], range(calls), seed, purpose)
    policy, sessions = find_policy(name), {e: f"call-{seed}-{n}" for n, e in enumerate(episodes)}
    turns = play_in_lockstep(policy, domains, list(sessions))
    write_log(path, name, policy, ((sessions[episode], turn) for episode, turn in turns))
    return Score.of(sessions)
