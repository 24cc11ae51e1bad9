"""The multi-domain policy network of Mendez et al. (2019), figure 2.

observation -> shared action embedding -> the domain's head -> logits of its actions
"""

import safetensors.torch
import torch
from torch import Tensor, nn

from nextact.models.checkpoint import WEIGHTS
from nextact.models.embedding.policy import ACTION_HEADS, POLICY_GRAPH, POLICY_HEADS, ActionHeads
from nextact.models.features import Floats
from nextact.models.onnx_export import to_onnx

# A new head starts as an almost uniform policy.
_HEAD_SCALE = 0.01


class EmbeddingNetwork(nn.Module):
    def __init__(self, inputs: int, width: int, heads: ActionHeads) -> None:
        super().__init__()
        self.action_heads = heads
        self.embedding = nn.Linear(inputs, width)
        self.heads = nn.ModuleList(nn.Linear(width, len(actions)) for actions in heads.values())
        with torch.no_grad():
            for weights in self.heads.parameters():
                weights.mul_(_HEAD_SCALE)

    def forward(self, seen: Tensor) -> Tensor:
        """[B, inputs] to the logits of every head, side by side."""
        embedded = self.embed(seen)
        return torch.cat([head(embedded) for head in self.heads], dim=1)

    def embed(self, seen: Tensor) -> Tensor:
        return torch.relu(self.embedding(seen))

    def head(self, domain: str) -> nn.Module:
        return self.heads[list(self.action_heads).index(domain)]

    @torch.inference_mode()
    def logits(self, seen: Floats) -> Floats:
        logits: Floats = self(torch.from_numpy(seen)).numpy()
        return logits

    def files(self) -> dict[str, bytes]:
        example = {"seen": torch.zeros(2, self.embedding.in_features)}
        return {
            WEIGHTS: safetensors.torch.save(self.state_dict()),
            POLICY_GRAPH: to_onnx(self, example, {"seen": [0]}),
            POLICY_HEADS: ACTION_HEADS.dump_json(self.action_heads),
        }
