"""Finding policies by name or by path."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.decide.rules import RulePolicy
from nextact.dialogue.decide.tuned import EagerRulePolicy, TunedRulePolicy
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.models.checkpoint import (
    BUNDLED_FOLDER,
    MANIFEST,
    Checkpoint,
    is_checkpoint,
    open_checkpoint,
)
from nextact.models.comnet.serving import COMNET, HDQN, load_comnet, load_hdqn
from nextact.models.embedding.policy import EMBEDDING, load_embedding
from nextact.models.tracker.exchanges import EXCHANGE_VERSION
from nextact.models.tracker.reader import TRACKER, TextTracker

RULES = "rules"
TUNED = "rules-tuned"
HAND_WRITTEN: dict[str, Policy] = {RULES: RulePolicy(), TUNED: TunedRulePolicy()}
EAGER = "rules-eager"
# What a learned policy is compared with. The eager rules are not served.
RULE_BASELINES: dict[str, Policy] = HAND_WRITTEN | {EAGER: EagerRulePolicy()}
# The rules, told each turn's true subtask. Only a simulator can tell it.
ORACLE = "rules-oracle"
# It fails less often than `rules-tuned` with callers that neither has met.
DEFAULT_POLICY = COMNET
_BUNDLED_TEXT_POLICY = "embedding-text"
_LOADERS: dict[str, Callable[[Checkpoint], Policy]] = {
    COMNET: load_comnet,
    HDQN: load_hdqn,
    EMBEDDING: load_embedding,
}

logger = logging.getLogger(__name__)


def load_policy(checkpoint: Checkpoint) -> Policy:
    kind = checkpoint.manifest.kind
    if kind not in _LOADERS:
        raise checkpoint.refusal(f"it is of kind {kind!r}, which is not a policy")
    policy = _LOADERS[kind](checkpoint)
    policy.calibration = checkpoint.manifest.calibration
    return policy


def find_policy(name_or_path: str) -> Policy:
    if name_or_path in HAND_WRITTEN:
        return HAND_WRITTEN[name_or_path]
    return load_policy(find_checkpoint(name_or_path, list(HAND_WRITTEN)))


def find_tracker(name_or_path: str | None) -> TextTracker:
    """A tracker, or the one inside a text policy: by default, the bundled one's."""
    checkpoint = find_checkpoint(name_or_path or _BUNDLED_TEXT_POLICY)
    reads_text = checkpoint.manifest.settings.get("observe") == "text"
    checkpoint.require(EMBEDDING if reads_text else TRACKER, EXCHANGE_VERSION)
    return TextTracker(checkpoint)


def find_checkpoint(name_or_path: str, other_names: Sequence[str] = ()) -> Checkpoint:
    """A bundled checkpoint by name, or any other by its path."""
    bundled = checkpoints_in(BUNDLED_FOLDER)
    path = bundled.get(name_or_path, Path(name_or_path))
    if is_checkpoint(path):
        return open_checkpoint(path)
    if path.exists() or len(path.parts) > 1:
        raise NextactError("invalid_checkpoint", f"{path} is not a folder with a {MANIFEST}.")
    raise unknown_name("policy", name_or_path, [*bundled, *other_names])


def checkpoints_in(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise NextactError("invalid_checkpoint", f"{folder} is not a folder of checkpoints.")
    if is_checkpoint(folder):
        detail = f"{folder} is itself a checkpoint. Give the folder above it to --checkpoints."
        raise NextactError("invalid_checkpoint", detail)
    found = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if is_checkpoint(path):
            found[path.name] = path
        elif path.is_dir():
            logger.warning("Skipping %s: it has no %s. Is it still training?", path, MANIFEST)
    return found
