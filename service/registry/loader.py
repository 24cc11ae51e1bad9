"""Reading domains and checkpoints from disk, at start-up and again when they change."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.reply import reply_body
from nextact.dialogue.state.inputs import TurnInput
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.turn import take_turn
from nextact.models.checkpoint import BUNDLED_FOLDER, is_checkpoint, open_checkpoint
from nextact.models.policies import DEFAULT_POLICY, HAND_WRITTEN, checkpoints_in, load_policy
from nextact.models.tracker.reader import TRACKER
from nextact.service.registry.snapshot import SPLIT_FILE, Loaded, read_split, shares

# Each file's identity, size and time of change.
Stamps = dict[Path, tuple[int, int, int]]
_DOMAIN_SUFFIXES = (".toml", ".csv", ".tsv", ".json", ".db")
OnFailure = Callable[[str, Exception], None]

logger = logging.getLogger(__name__)


class Loader:
    def __init__(
        self,
        domains: Sequence[Path],
        builtin: bool = False,
        checkpoints: Path | None = None,
        on_failure: OnFailure | None = None,
    ) -> None:
        """A damaged checkpoint is an error, unless `on_failure` takes it."""
        self._domain_folders = domains
        self._builtin = builtin
        self._checkpoints = checkpoints
        self._catalogues: list[Path] = []
        self._stamps = self.stamps()
        self.loaded = Loaded(self._read_domains(), {}, {})
        self.loaded = self._with_policies(self.loaded, on_failure or _raise)
        self._try_domains(self.loaded)
        # A catalogue may lie outside its domain's folder, and only now is it known where.
        self._stamps = (self.stamps()[0] | self._stamps[0], self._stamps[1])

    def stamps(self) -> tuple[Stamps, Stamps]:
        """Of the domains' files, and of the checkpoints'."""
        nearby = (p for f in self._domain_folders for each in ("*", "*/*") for p in f.glob(each))
        domain_files = [path for path in nearby if path.suffix.lower() in _DOMAIN_SUFFIXES]
        # Not what a run in training writes all the time.
        patterns = (SPLIT_FILE, "*/*.onnx", "*/*.json")
        folder = self._checkpoints
        checkpoint_files = (
            [path for each in patterns for path in folder.glob(each)] if folder else []
        )
        return _stamps([*domain_files, *self._catalogues]), _stamps(checkpoint_files)

    def is_stale(self, stamps: tuple[Stamps, Stamps]) -> bool:
        return stamps != self._stamps

    def reload(self, stamps: tuple[Stamps, Stamps], on_failure: OnFailure) -> None:
        loaded, domains_changed = self.loaded, stamps[0] != self._stamps[0]
        self._stamps = stamps
        if domains_changed:
            with _reporting("the domains", on_failure):
                renewed = replace(loaded, domains=self._read_domains())
                self._try_domains(renewed)
                _warn_of_lost_domains(loaded, renewed)
                loaded = renewed
        with _reporting("the checkpoints", on_failure):
            loaded = self._with_policies(loaded, on_failure)
        self.loaded = loaded

    def _read_domains(self) -> Domains:
        domains = load_domains(self._domain_folders, self._builtin)
        if self._domain_folders:
            self._catalogues = [domain.source for domain in domains.values() if domain.source]
        return domains

    def _try_domains(self, loaded: Loaded) -> None:
        for domain in loaded.domains.values():
            try_decision(loaded.policies[DEFAULT_POLICY], loaded.domains, domain)
        for policy in loaded.policies.values():
            try_policy(policy, loaded.domains)

    def _with_policies(self, old: Loaded, on_failure: OnFailure) -> Loaded:
        policies = dict(HAND_WRITTEN)
        by_version = {policy.version: policy for policy in policies.values()}
        for folder in filter(None, (BUNDLED_FOLDER, self._checkpoints)):
            for name, path in checkpoints_in(folder).items():
                policy = old.policies.get(name)
                with _reporting(f"the policy {name!r}", on_failure):
                    policy = _policy_at(path, {**old.by_version, **by_version}, old.domains)
                if policy is not None:
                    policies[name] = by_version[policy.version] = policy
            for name, policy in old.policies.items():
                if (folder / name).is_dir() and not is_checkpoint(folder / name):
                    # Its manifest is missing for now: it is being copied over.
                    policies[name] = by_version[policy.version] = policy
        split = shares(old.split, policies)
        with _reporting("the split", on_failure):
            split = read_split(self._checkpoints, policies)
        return Loaded(old.domains, policies, by_version, split)


def _warn_of_lost_domains(old: Loaded, new: Loaded) -> None:
    for name, policy in old.policies.items():
        for each in old.domains.keys() & new.domains.keys():
            if policy.takes(old.domains[each]) and not policy.takes(new.domains[each]):
                logger.warning("%r has changed, so %r needs retraining to serve it.", each, name)


def _policy_at(path: Path, known: Mapping[str, Policy], domains: Domains) -> Policy | None:
    checkpoint = open_checkpoint(path)
    if checkpoint.manifest.kind == TRACKER:
        # It is often kept beside the policy that was trained on it, and is no policy itself.
        return None
    if checkpoint.version in known:
        checkpoint.verify()
        return known[checkpoint.version]
    policy = load_policy(checkpoint)
    try:
        try_policy(policy, domains)
    except Exception as error:  # onnxruntime's errors share no base class of their own
        raise checkpoint.refusal(f"it failed a trial decision ({error})") from error
    return policy


def _stamps(paths: Sequence[Path]) -> Stamps:
    stamps = {}
    for path in paths:
        # It may be renamed away at this very moment.
        with suppress(OSError):
            status = path.stat()
            stamps[path] = (status.st_ino, status.st_size, status.st_ctime_ns)
    return stamps


@contextmanager
def _reporting(what: str, on_failure: OnFailure) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        on_failure(what, error)


def _raise(_: str, error: Exception) -> None:
    raise error


def try_policy(policy: Policy, domains: Domains) -> None:
    """On the first domain that it takes. If it takes none, no caller can reach it either."""
    any(try_decision(policy, domains, domain) for domain in domains.values())


def try_decision(policy: Policy, domains: Domains, domain: Domain) -> bool:
    """Whether the policy takes this domain at all. A failure is an exception."""
    # In words, so that the word matcher's index is built now and not during a request.
    heard = TurnInput(
        text=f"I am looking for a {domain.noun}.", domains=[domain.name], explain=True
    )
    try:
        turn = take_turn(policy, domains, DialogueState(), heard)
    except NextactError as error:
        if error.code == "unsupported_domain":
            return False
        raise
    explanation = reply_body("trial", turn, "trial", policy.version)["explain"]
    scores = [each["score"] or 0 for each in (*explanation["subtasks"], *explanation["actions"])]
    if not all(map(math.isfinite, scores)):
        raise NextactError("failed_trial", "its scores are not numbers")
    return True
