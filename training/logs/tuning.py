"""Fine-tuning ComNet for the users and the recogniser of a profile."""

from pathlib import Path

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.errors import NextactError
from nextact.simulator.profile import read_profile
from nextact.simulator.profiled import profiled_task
from nextact.simulator.seeding import Purpose
from nextact.simulator.task import Task
from nextact.training.dqn.hierarchy import HierarchicalDQN
from nextact.training.settings import HierarchySettings, TuningSettings

_FROM_THE_PROFILE = ("ser", "users", "generated")
# Dialogues take the tasks in turn, so each is listed this often for all of the calls.
_TASKS_LISTED = 10


class FineTuning(HierarchicalDQN):
    """It hears through the profile's calibration, as the service will."""

    may_keep_its_start = True

    def __init__(self, settings: TuningSettings, domains: Domains) -> None:
        if given := [name for name in _FROM_THE_PROFILE if name in settings.model_fields_set]:
            detail = f"A profile brings its own users and noise: leave out `{'`, `'.join(given)}`."
            raise NextactError("invalid_settings", detail)
        self._profile = read_profile(Path(settings.profile))
        self.calibration = self._profile.calibration
        super().__init__(settings, domains)
        self.data = [self.data, self._profile.model_dump()]

    @property
    def policy(self) -> Policy:
        return self._calibrated(super().policy)

    def _play(self, policy: Policy, numbers: range) -> None:
        super()._play(self._calibrated(policy), numbers)

    def _calibrated(self, policy: Policy) -> Policy:
        policy.calibration = self.calibration
        return policy

    def _tasks_for(
        self, settings: HierarchySettings, domains: Domains, purpose: Purpose, /
    ) -> list[Task]:
        shares = dict.fromkeys(settings.task, 1.0) or self._profile.tasks
        return [
            task
            for name, share in shares.items()
            for frontend in settings.frontend
            for task in [profiled_task(self._profile, domains, name, frontend)]
            * max(round(_TASKS_LISTED * share / sum(shares.values())), 1)
        ]
