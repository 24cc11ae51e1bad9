"""Supervised, multi-task learning of the neural tracker."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from statistics import fmean
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nextact.models.tracker.exchanges import UNKNOWN, TrackerLayout, words_of
from nextact.models.tracker.network import TrackerNetwork
from nextact.training.tracker.corpus import Corpus, Example

_IGNORED = -100
# Some exchanges get an unknown word, so that the tracker learns to read past one.
_UNKNOWN_WORD_CHANCE = 0.1
_SCORING_BATCH = 128


class Encoded(NamedTuple):
    domain: str
    tokens: list[list[int]]
    labels: Tensor  # [turns, heads]


def tracker_layout(corpus: Corpus) -> TrackerLayout:
    """Make the tracker's vocabulary and heads. A word that is seen only once counts as unknown."""
    texts = Counter(text for each in corpus.train for pair in each.exchanges for text in pair)
    counts: Counter[str] = Counter()
    for text, times in texts.items():
        for word in words_of(text):
            counts[word] += times
    words = sorted(word for word, count in counts.items() if count > 1)
    return TrackerLayout(words=words, domains=corpus.heads)


def encode(examples: Sequence[Example], layout: TrackerLayout) -> list[Encoded]:
    return [
        Encoded(domain, [layout.tokens(*pair) for pair in exchanges], torch.tensor(labels))
        for domain, exchanges, labels in examples
    ]


def loss_on(
    batch: Sequence[Encoded], network: TrackerNetwork, layout: TrackerLayout, random: Random
) -> Tensor:
    """The mean cross-entropy of the heads of the batch's domains."""
    tokens = [[_with_unknown_word(turn, random) for turn in each.tokens] for each in batch]
    losses = [
        nn.functional.cross_entropy(logits, labels, ignore_index=_IGNORED)
        for _, heads in _by_head(network.track(tokens), batch, layout)
        for logits, labels in heads
    ]
    return torch.stack(losses).mean()


@torch.inference_mode()
def joint_accuracy(
    network: TrackerNetwork, layout: TrackerLayout, dialogues: Sequence[Encoded]
) -> dict[str, float]:
    """For each domain, the share of user turns on which every slot is right."""
    right: dict[str, list[bool]] = defaultdict(list)
    for start in range(0, len(dialogues), _SCORING_BATCH):
        batch = dialogues[start : start + _SCORING_BATCH]
        for domain, heads in _by_head(network.track([d.tokens for d in batch]), batch, layout):
            *slots, (_, asked) = heads
            agrees = torch.stack([logits.argmax(1) == labels for logits, labels in slots]).all(0)
            right[domain] += agrees[asked != _IGNORED].tolist()
    return {domain: fmean(right[domain]) for domain in layout.domains if domain in right}


def batches_of(dialogues: Sequence[Encoded], size: int, random: Random) -> list[list[Encoded]]:
    """Dialogues of like length, from all domains, so that little is padding."""
    ordered = sorted(dialogues, key=lambda each: len(each.tokens) * random.uniform(0.8, 1.25))
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    random.shuffle(batches)
    return batches


def _with_unknown_word(tokens: list[int], random: Random) -> list[int]:
    if random.random() >= _UNKNOWN_WORD_CHANCE:
        return tokens
    place = random.randint(0, len(tokens))
    return [*tokens[:place], UNKNOWN, *tokens[place:]]


def _by_head(
    logits: Tensor, batch: Sequence[Encoded], layout: TrackerLayout
) -> Iterator[tuple[str, list[tuple[Tensor, Tensor]]]]:
    """For each domain in the batch, each head's logits [N, classes] and labels [N]."""
    for domain, spans in layout.spans.items():
        rows = [row for row, each in enumerate(batch) if each.domain == domain]
        if rows:
            padded = nn.utils.rnn.pad_sequence([batch[row].labels for row in rows], True, _IGNORED)
            own = logits[rows, : padded.shape[1], spans[0].start : spans[-1].stop].flatten(0, 1)
            heads = torch.split(own, layout.domains[domain].sizes, dim=1)
            yield domain, list(zip(heads, padded.flatten(0, 1).unbind(1), strict=True))
