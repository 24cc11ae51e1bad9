"""ComNet's graph layer (Chen et al., section 4.3.2).

    h'_i = ReLU(λ W_p h_i + (1 - λ) Σ_c max_{j ∈ N_c(i)} W_c h_j)

W_p is shared by the nodes of type p, W_c by the edges of type c, and λ lies in [0, 1].
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

EdgeType = tuple[str, str]


class EdgeMessages(MessagePassing):  # type: ignore[misc]
    """The messages of one edge type, pooled at their targets."""

    def __init__(self, width: int, one_per_target: bool) -> None:
        # With one message to each target any pooling gives the same, and a sum is the cheapest.
        super().__init__(aggr="sum" if one_per_target else "max")
        self.weight = nn.Linear(width, width, bias=False)

    def forward(self, sources: Tensor, targets: Tensor, edges: Tensor) -> Tensor:
        pooled: Tensor = self.propagate(edges, x=(self.weight(sources), targets))
        return pooled


class GraphLayer(nn.Module):
    def __init__(
        self, width: int, edge_types: Sequence[EdgeType], one_per_target: Sequence[EdgeType]
    ) -> None:
        super().__init__()
        self.edge_types = tuple(edge_types)
        node_types = sorted({target for _, target in edge_types})
        self.own = nn.ModuleDict({node: nn.Linear(width, width) for node in node_types})
        self.messages = nn.ModuleDict(
            {"_".join(edge): EdgeMessages(width, edge in one_per_target) for edge in edge_types}
        )
        self.mixing_logit = nn.Parameter(torch.zeros(1))

    def forward(
        self, nodes: Mapping[str, Tensor], edges: Mapping[EdgeType, Tensor]
    ) -> dict[str, Tensor]:
        """`nodes`: type to [N, width]. `edges`: (source type, target type) to [2, E]."""
        received: dict[str, Tensor] = {}
        for source, target in self.edge_types:
            send = self.messages[f"{source}_{target}"]
            pooled = send(nodes[source], nodes[target], edges[source, target])
            received[target] = received[target] + pooled if target in received else pooled
        mixing = torch.sigmoid(self.mixing_logit)
        return {
            node: torch.relu(mixing * self.own[node](nodes[node]) + (1 - mixing) * pooled)
            for node, pooled in received.items()
        }
