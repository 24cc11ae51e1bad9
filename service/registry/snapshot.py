"""The domains and policies in service at one moment. A reload makes a new one of these."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from pydantic import NonNegativeFloat, TypeAdapter

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.dialogue.files import read_toml, validating
from nextact.models.policies import DEFAULT_POLICY
from nextact.service.timezones import default_timezone

SPLIT_FILE = "split.toml"
NO_SPLIT = {DEFAULT_POLICY: 1.0}


@dataclass(frozen=True)
class Loaded:
    domains: Domains
    policies: Mapping[str, Policy]
    # Also the bundled policies that others of the same name have replaced.
    by_version: Mapping[str, Policy]
    # Each policy's share of the new sessions that name none.
    split: Mapping[str, float] = field(default_factory=NO_SPLIT.copy)

    @property
    def default(self) -> str:
        return max(self.split, key=self.split.__getitem__)

    @property
    def domains_version(self) -> str:
        return self.domains.version

    @cached_property
    def timezone(self) -> tzinfo | None:
        return default_timezone(self.domains)

    def at_version(self, name: str, version: str) -> Policy | None:
        """A policy of this version. That of this name comes first, as manifests may differ."""
        own = self.policies.get(name)
        return own if own and own.version == version else self.by_version.get(version)

    def policy_summaries(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "version": policy.version,
                "domains": [d.name for d in self.domains.values() if policy.takes(d)],
                "text_only": policy.tracker is not None,
            }
            for name, policy in self.policies.items()
        ]

    def name_for(self, session_id: str, asked: str | None) -> str:
        if asked is None:
            return self._assigned(session_id)
        if asked in self.policies:
            return asked
        for name in self.policies:
            if fold(name) == fold(asked):
                return name
        raise unknown_name("policy", asked, self.policies)

    def _assigned(self, session_id: str) -> str:
        """The split's choice for a session. Every worker makes the same, so a retry does too."""
        place = int.from_bytes(hashlib.sha256(session_id.encode()).digest()[:6]) / 2**48
        bounds = zip(self.split, accumulate(self.split.values()), strict=True)
        return next((name for name, bound in bounds if place < bound), self.default)


def read_split(folder: Path | None, policies: Mapping[str, Policy]) -> Mapping[str, float]:
    if folder is None or not (path := folder / SPLIT_FILE).exists():
        return NO_SPLIT
    with validating(path):
        weights = TypeAdapter(dict[str, NonNegativeFloat]).validate_python(read_toml(path))
    if not 0 < sum(weights.values()) < math.inf:
        raise NextactError("invalid_file", f"{path}: give some policy a weight, as in comnet = 9.")
    for name, weight in weights.items():
        if weight and name not in policies:
            raise unknown_name("policy", name, policies, str(path))
    return shares(weights, policies)


def shares(weights: Mapping[str, float], policies: Mapping[str, Policy]) -> Mapping[str, float]:
    """The weights of the policies that are loaded, scaled to add up to 1."""
    kept = {name: weight for name, weight in sorted(weights.items()) if weight and name in policies}
    return {name: weight / sum(kept.values()) for name, weight in kept.items()} or NO_SPLIT
