"""ComNet's graph layer (Chen et al., section 4.3.2).

    h'_i = ReLU(λ W_p h_i + (1 - λ) Σ_c max_{j ∈ N_c(i)} W_c h_j)

W_p is shared by the nodes of type p, W_c by the edges of type c, and λ lies in [0, 1]. The two
factors are applied to the weights, which are far smaller than the nodes and fold away on export.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch_geometric.nn import MessagePassing

EdgeType = tuple[str, str]


class PooledMessages(MessagePassing):  # type: ignore[misc]
    """The messages of one edge type, max-pooled at their targets."""

    def __init__(self, width: int) -> None:
        super().__init__(aggr="max")
        self.transform = nn.Linear(width, width, bias=False)

    def forward(self, sources: Tensor, targets: Tensor, edges: Tensor, scale: Tensor) -> Tensor:
        sent = linear(sources, scale * self.transform.weight)
        pooled: Tensor = self.propagate(edges, x=(sent, targets))
        return pooled


class SingleMessages(PooledMessages):
    """For edges that reach each target once and in order, as from a node to its children."""

    def aggregate(self, inputs: Tensor) -> Tensor:
        return inputs


class GraphLayer(nn.Module):
    def __init__(self, width: int, pooled: Sequence[EdgeType], single: Sequence[EdgeType]) -> None:
        super().__init__()
        self.edge_types = (*pooled, *single)
        node_types = sorted({target for _, target in self.edge_types})
        self.own = nn.ModuleDict({node: nn.Linear(width, width) for node in node_types})
        self.messages = nn.ModuleDict(
            {"_".join(edge): PooledMessages(width) for edge in pooled}
            | {"_".join(edge): SingleMessages(width) for edge in single}
        )
        self.mixing_logit = nn.Parameter(torch.zeros(1))

    def forward(
        self, nodes: Mapping[str, Tensor], edges: Mapping[EdgeType, Tensor]
    ) -> dict[str, Tensor]:
        """`nodes`: type to [N, width]. `edges`: (source type, target type) to [2, E]."""
        mixing = torch.sigmoid(self.mixing_logit)
        rest = 1 - mixing
        updated = {
            node: linear(
                nodes[node], mixing * own.get_parameter("weight"), own.get_parameter("bias")
            )
            for node, own in self.own.items()
        }
        for source, target in self.edge_types:
            send = self.messages[f"{source}_{target}"]
            updated[target] += send(nodes[source], nodes[target], edges[source, target], rest)
        return {node: total.relu_() for node, total in updated.items()}


class LinkLayer(nn.Module):
    """h'_i = h_i + Σ_j W h_j, over the slots j of other subtasks that slot i is linked with.

    It comes before the graph layers, so a linked slot is as near to a Q-value as the slot itself.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform = nn.Linear(width, width, bias=False)

    def forward(self, slots: Tensor, edges: Tensor) -> Tensor:
        sent = self.transform(slots.index_select(0, edges[0]))
        return slots.scatter_add(0, edges[1, :, None].expand_as(sent), sent)
