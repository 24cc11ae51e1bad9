"""ComNet as the trainer runs it: the function of `network.py`, on the same parameters.

It leaves out the nodes that no score depends on, and pools with a cheaper gradient. A change to
the networks must be made here too: a test holds the two forms' scores and gradients equal.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from nextact.models.comnet.graphs import numbered
from nextact.models.comnet.layers import GraphLayer
from nextact.models.comnet.network import LowNetwork, TopNetwork, slot_plus_primitive
from nextact.models.features import Flags, Indices, Observations


class _Nodes(NamedTuple):
    """The S-nodes and I-nodes of some subtasks, without padding."""

    slots: Tensor
    subtasks: Tensor
    # Each S-node's I-node.
    owners: Tensor


def top_scores(network: TopNetwork, seen: Observations) -> Tensor:
    present = seen.slot_counts > 0
    own_slots = seen.slot_counts[present]
    slots, subtasks, owners = _embedded(network, seen, np.arange(len(own_slots)))
    dialogue_of, count = torch.from_numpy(np.nonzero(present)[0]), len(seen.running)
    for layer in _layers(network):
        weights = _Weights(layer)
        peers = _pooled(weights.send("I_I", subtasks), dialogue_of, count)
        heard = _pooled(weights.send("S_I", slots), owners, len(subtasks))
        slots = weights.update("S", slots, weights.send("I_S", subtasks).index_select(0, owners))
        subtasks = weights.update("I", subtasks, heard + peers.index_select(0, dialogue_of))
    sizes = torch.from_numpy(own_slots[:, None])
    means = torch.zeros_like(subtasks).index_add_(0, owners, slots) / sizes
    scores = _head(network.score, torch.cat([means, subtasks], dim=1))
    return _padded(scores, present)


def low_scores(network: LowNetwork, seen: Observations) -> Tensor:
    # The running subtasks' nodes come first, so that the last layers can drop the others.
    count = len(seen.running)
    every = np.arange(count)
    waiting = seen.slot_counts > 0
    numbers = numbered(waiting)
    waiting[every, seen.running] = False
    dialogues, places = np.concatenate([[every, seen.running], np.nonzero(waiting)], axis=1)
    order = numbers[dialogues, places]
    slots, subtasks, owners = _embedded(network, seen, order)
    task = _dense(network.embed_task[0], torch.from_numpy(seen.subtasks[order[:count]]))
    task = task.relu_()
    dialogue_of = torch.from_numpy(dialogues)
    own_slots = seen.slot_counts[every, seen.running, None]
    has_slot = np.arange(own_slots.max()) < own_slots
    running_slots = int(has_slot.sum())
    for later, layer in zip(range(len(network.layers))[::-1], _layers(network), strict=True):
        weights = _Weights(layer)
        to_task = _pooled(weights.send("I_T", subtasks), dialogue_of, count)
        from_task = weights.send("T_I", task)
        # A waiting subtask is heard of only through the T-node, and its slots only through it.
        if later == 0:
            subtasks, slots = _first(count, subtasks), _first(running_slots, slots)
        else:
            from_task = from_task.index_select(0, dialogue_of)
        heard = _pooled(weights.send("S_I", slots), owners[: len(slots)], len(subtasks))
        if later <= 1:
            slots, owners = _first(running_slots, slots), owners[:running_slots]
        slots = weights.update("S", slots, weights.send("I_S", subtasks).index_select(0, owners))
        subtasks = weights.update("I", subtasks, heard + from_task)
        task = weights.update("T", task, to_task)
    q_subtask = _head(network.subtask_value, torch.cat([task, subtasks], dim=1))
    general = slot_plus_primitive(_head(network.general_values, subtasks))
    per_slot = slot_plus_primitive(_head(network.slot_values, slots))
    return q_subtask + torch.cat([general, _padded(per_slot, has_slot)], dim=1)


def _embedded(network: TopNetwork | LowNetwork, seen: Observations, order: Indices) -> _Nodes:
    """With the subtasks in this order, and their slots likewise."""
    all_sizes = seen.slot_counts[seen.slot_counts > 0]
    sizes = all_sizes[order]
    owners = np.repeat(np.arange(len(sizes)), sizes)
    slot_order = np.arange(len(owners)) + (all_sizes.cumsum()[order] - sizes.cumsum())[owners]
    slots = _dense(network.embed_slot[0], torch.from_numpy(seen.slots[slot_order])).relu_()
    if network.link is not None and seen.links.size:
        slots = network.link(slots, torch.from_numpy(slot_order.argsort()[seen.links]))
    subtasks = _dense(network.embed_subtask[0], torch.from_numpy(seen.subtasks[order])).relu_()
    return _Nodes(slots, subtasks, torch.from_numpy(owners))


def _first(count: int, nodes: Tensor) -> Tensor:
    """Even a slice of everything would copy its gradient."""
    return nodes if len(nodes) == count else nodes[:count]


def _layers(network: TopNetwork | LowNetwork) -> list[Any]:
    return list(network.layers)


class _Weights:
    """One `GraphLayer`'s."""

    def __init__(self, layer: GraphLayer) -> None:
        self._own: Any = layer.own
        self._messages: Any = layer.messages
        self._mixing = torch.sigmoid(layer.mixing_logit)
        self._rest = 1 - self._mixing

    def send(self, edge: str, sources: Tensor) -> Tensor:
        return linear(sources, self._rest * self._messages[edge].transform.weight)

    def update(self, node: str, nodes: Tensor, received: Tensor) -> Tensor:
        own = self._own[node]
        return linear(nodes, self._mixing * own.weight, own.bias).add_(received).relu_()


def _dense(layer: Any, inputs: Tensor) -> Tensor:
    return linear(inputs, layer.weight, layer.bias)


def _head(head: nn.Sequential, inputs: Tensor) -> Tensor:
    hidden, _, output = head
    return _dense(output, _dense(hidden, inputs).relu_())


def _padded(values: Tensor, present: Flags) -> Tensor:
    return values.index_select(0, torch.from_numpy(numbered(present).ravel())).view(
        len(present), -1
    )


def _pooled(sent: Tensor, targets: Tensor, count: int) -> Tensor:
    if sent.requires_grad:
        pooled: Tensor = _MaxPool.apply(sent, targets, count)  # type: ignore[no-untyped-call]
        return pooled
    return sent.new_empty(count, sent.shape[1]).scatter_reduce_(
        0, targets[:, None].expand_as(sent), sent, "amax", include_self=False
    )


class _MaxPool(torch.autograd.Function):
    """The gradient is shared among equal maxima, as it is by PyTorch, but with no boolean tensors:
    those are several times slower."""

    @staticmethod
    def forward(context: Any, sent: Tensor, targets: Tensor, count: int) -> Tensor:
        pooled = _pooled(sent.detach(), targets, count)
        context.save_for_backward(sent, targets, pooled)
        return pooled

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        sent, targets, pooled = context.saved_tensors
        won = pooled.index_select(0, targets).eq_(sent)
        shares = gradients[0] / torch.zeros_like(pooled).index_add_(0, targets, won)
        return won.mul_(shares.index_select(0, targets)), None, None
