"""The multi-domain tracker of Mendez et al. (2019), figure 1.

    words -> embedding -> utterance bi-LSTM -> dialogue LSTM -> dense -> each domain's heads

Everything up to the heads is shared. The heads are slices of one linear layer.
"""

from collections.abc import Sequence

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from nextact.models.tracker.exchanges import PADDING, TrackerLayout, length_groups


class TrackerSize(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    word: int = Field(ge=1)
    utterance: int = Field(ge=1)  # in each direction
    dialogue: int = Field(ge=1)  # the dense layer too


SIZES = {
    "narrow": TrackerSize(word=32, utterance=64, dialogue=128),
    "paper": TrackerSize(word=400, utterance=300, dialogue=200),
}


class TrackerNetwork(nn.Module):
    def __init__(self, layout: TrackerLayout, size: TrackerSize) -> None:
        super().__init__()
        self.embedding = nn.Embedding(layout.token_count, size.word)
        # Two one-way LSTMs, each padded at its own end, are a bi-LSTM that needs no packing.
        self.read_forwards = nn.LSTM(size.word, size.utterance, batch_first=True)
        self.read_backwards = nn.LSTM(size.word, size.utterance, batch_first=True)
        self.normalise = nn.LayerNorm(2 * size.utterance)
        self.dialogue = nn.LSTM(2 * size.utterance, size.dialogue, batch_first=True)
        self.dense = nn.Sequential(nn.Linear(size.dialogue, size.dialogue), nn.ReLU())
        self.heads = nn.Linear(size.dialogue, layout.class_count)
        with torch.no_grad():
            # Start with the forget gates open: most turns change no slot.
            self.dialogue.get_parameter("bias_hh_l0")[size.dialogue : 2 * size.dialogue] += 2

    def forward(self, forwards: Tensor, backwards: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One turn: tokens [B, L] and memory [B, 2, H] give logits [B, C] and the next memory."""
        before = (memory[None, :, 0].contiguous(), memory[None, :, 1].contiguous())
        _, (hidden, cell) = self.dialogue(self._read(forwards, backwards)[:, None], before)
        return self.heads(self.dense(hidden[0])), torch.stack([hidden[0], cell[0]], dim=1)

    def track(self, dialogues: Sequence[Sequence[Sequence[int]]]) -> Tensor:
        """Whole dialogues at once: logits [D, T, C], padded to the longest."""
        groups = list(length_groups([exchange for each in dialogues for exchange in each]))
        read = [self._read(*map(torch.from_numpy, group[1:])) for group in groups]
        order = torch.tensor([row for group in groups for row in group.rows]).argsort()
        lengths = torch.tensor([len(each) for each in dialogues])
        filled = torch.arange(int(lengths.max())) < lengths[:, None]
        turns = read[0].new_zeros(*filled.shape, read[0].shape[1])
        turns[filled] = torch.cat(read)[order]
        logits: Tensor = self.heads(self.dense(self.dialogue(turns)[0]))
        return logits

    def _read(self, forwards: Tensor, backwards: Tensor) -> Tensor:
        """An exchange's embedding: each unit's largest state over the real tokens."""
        states = torch.cat(
            [
                self.read_forwards(self.embedding(forwards))[0],
                self.read_backwards(self.embedding(backwards))[0],
            ],
            dim=2,
        )
        # States lie in (-1, 1), so padding lowered by 2 is never the largest.
        pooled = (states - 2.0 * (forwards == PADDING)[:, :, None]).max(dim=1).values
        embedded: Tensor = self.normalise(pooled)
        return embedded
