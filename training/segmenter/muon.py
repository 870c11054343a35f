"""Muon (Jordan et al. 2024): momentum whose step is made orthogonal. It learns from few examples."""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95
DECAY = 0.1
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ITERATIONS = 5
ADAM_SIZE = 0.2
"""The root mean square of Adam's step, so that both take the same rate."""


class Muon(torch.optim.Optimizer):
    """For the kernels of convolutions. torch's own takes matrices only, and is slow on a processor."""

    def __init__(self, kernels: Iterable[Tensor]) -> None:
        super().__init__(kernels, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for kernel in group["params"]:
            mean = self.state[kernel].setdefault("mean", torch.zeros_like(kernel))
            mean.lerp_(kernel.grad, 1 - MOMENTUM)
            step = _orthogonal(kernel.grad.lerp(mean, MOMENTUM).flatten(1))
            kernel.mul_(1 - group["lr"] * DECAY)
            kernel.sub_(step.view_as(kernel), alpha=group["lr"] * ADAM_SIZE * max(step.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    first, third, fifth = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=third, alpha=fifth), matrix, beta=first
        )
    return matrix
