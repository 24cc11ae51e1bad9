"""ComNet: the two graph networks of Chen et al., "Structured Hierarchical Dialogue Policy with
Graph Neural Networks". Their inputs are those of `graphs.graph_inputs`.

No weight depends on the number of subtasks or slots. For that, the chosen subtask is marked on
its I-node and scored by a shared head, where the paper has a one-hot input and K outputs.

These are what is exported. Training runs their equal in `fast.py`.
"""

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from nextact.dialogue.decide.actions import SLOT_KINDS
from nextact.models.comnet.layers import EdgeType, GraphLayer, LinkLayer
from nextact.models.features import NEWEST_FEATURES, Features

_S_TO_I, _I_TO_S, _I_TO_I = ("S", "I"), ("I", "S"), ("I", "I")
_I_TO_T, _T_TO_I = ("I", "T"), ("T", "I")


def _embedding(features: int, width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(features, width), nn.ReLU(inplace=True))


def _head(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(inplace=True), nn.Linear(width, outputs))


class _GraphNetwork(nn.Module):
    def __init__(
        self,
        width: int,
        layers: int,
        features: Features,
        pooled: list[EdgeType],
        single: list[EdgeType],
    ) -> None:
        super().__init__()
        self.embed_slot = _embedding(features.slot_size, width)
        self.embed_subtask = _embedding(features.subtask_size, width)
        self.layers = nn.ModuleList(
            GraphLayer(width, [_S_TO_I, *pooled], [_I_TO_S, *single]) for _ in range(layers)
        )
        self.link = LinkLayer(width) if features.books else None

    def _embedded(self, slots: Tensor, subtasks: Tensor, links: Tensor | None) -> dict[str, Tensor]:
        nodes = {"S": self.embed_slot(slots), "I": self.embed_subtask(subtasks)}
        if self.link is not None:
            nodes["S"] = self.link(nodes["S"], links)
        return nodes

    def _propagate(
        self, nodes: dict[str, Tensor], slot_edges: Tensor, edges: dict[EdgeType, Tensor]
    ) -> dict[str, Tensor]:
        edges = {_S_TO_I: slot_edges, _I_TO_S: slot_edges.flip(0), **edges}
        for layer in self.layers:
            nodes = layer(nodes, edges)
        return nodes


class TopNetwork(_GraphNetwork):
    """q_k = O(mean of subtask k's S-nodes, its I-node). Returns [G, K]."""

    def __init__(self, width: int, layers: int, features: Features) -> None:
        super().__init__(width, layers, features, pooled=[_I_TO_I], single=[])
        self.score = _head(2 * width, width, 1)

    def forward(
        self,
        slots: Tensor,
        subtasks: Tensor,
        slot_edges: Tensor,
        peer_edges: Tensor,
        choices: Tensor,
        link_edges: Tensor | None = None,
    ) -> Tensor:
        nodes = self._embedded(slots, subtasks, link_edges)
        nodes = self._propagate(nodes, slot_edges, {_I_TO_I: peer_edges})
        # The paper sums. A mean keeps its scale on domains with more slots than training had.
        pooled = scatter(nodes["S"], slot_edges[1], dim_size=subtasks.shape[0], reduce="mean")
        scores: Tensor = self.score(torch.cat([pooled, nodes["I"]], dim=1))
        return scores[:, 0][choices]


class LowNetwork(_GraphNetwork):
    """q = q_subtask + q_slot + q_primitive, for the running subtask's actions. Returns [G, A]."""

    def __init__(self, width: int, layers: int, features: Features) -> None:
        super().__init__(width, layers, features, pooled=[_I_TO_T], single=[_T_TO_I])
        self.embed_task = _embedding(features.subtask_size, width)
        self.subtask_value = _head(2 * width, width, 1)
        # In both, output 0 is the node's q_slot and the rest are its q_primitive.
        self.general_values = _head(width, width, 1 + features.general_actions)
        self.slot_values = _head(width, width, 1 + len(SLOT_KINDS))

    def forward(
        self,
        slots: Tensor,
        subtasks: Tensor,
        slot_edges: Tensor,
        task_edges: Tensor,
        running: Tensor,
        choices: Tensor,
        link_edges: Tensor | None = None,
    ) -> Tensor:
        nodes = self._embedded(slots, subtasks, link_edges)
        nodes["T"] = self.embed_task(subtasks.index_select(0, running))
        edges = {_I_TO_T: task_edges, _T_TO_I: task_edges.flip(0)}
        nodes = self._propagate(nodes, slot_edges, edges)
        chosen = nodes["I"].index_select(0, running)
        q_subtask: Tensor = self.subtask_value(torch.cat([nodes["T"], chosen], dim=1))
        general = slot_plus_primitive(self.general_values(chosen))
        chosen_slots = nodes["S"].index_select(0, choices.flatten())
        per_slot = slot_plus_primitive(self.slot_values(chosen_slots))
        return q_subtask + torch.cat([general, per_slot.reshape(choices.shape[0], -1)], dim=1)


def slot_plus_primitive(values: Tensor) -> Tensor:
    return values[:, :1] + values[:, 1:]


class ComNet(nn.Module):
    def __init__(self, width: int, layers: int, features: Features = NEWEST_FEATURES) -> None:
        super().__init__()
        self.features = features
        self.top = TopNetwork(width, layers, features)
        self.low = LowNetwork(width, layers, features)
