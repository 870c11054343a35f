"""Fitting a network while other processes compose its examples."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from leafid.core.arrays import Bytes
from training.segmenter import bites, clumps, scenes
from training.segmenter.muon import Muon
from training.segmenter.network import UNet
from training.segmenter.photos import Material
from training.segmenter.supply import Supply

WARM_UP = 0.02
"""The share of the time in which the rate rises."""
PLAIN_WEIGHT = 72
"""Of a pixel in the loss. One near an edge of the truth weighs up to 255."""
CHUNK = 16
"""Examples that a process hands over at once."""
FIRST_EXAMPLES = 400
REPORT_STEPS = 500
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Plan(NamedTuple):
    batch: int
    reuse: int
    """How often an example is seen, on average."""
    chunks: int
    """How many are kept."""


PLANS = {"cuda": Plan(64, 8, 1500), "cpu": Plan(10, 4, 250)}


@dataclass(frozen=True)
class Task:
    compose: Callable[[Supply, Generator], Bytes]
    """Gives the inputs, the truth for each output, and where that is known."""
    inputs: int
    weights: tuple[float, ...]
    """Of the outputs in the loss."""
    fresh: float
    """The share of its leaves that are newly made."""


TASKS = {
    "objects": Task(scenes.compose, 6, (1.3, 0.6, 0.1, 0.5), 0.15),
    "anatomy": Task(clumps.compose, 4, (1.5, 1, 0.15, 1.5, 0.9, 0.3, 0.5), 0.5),
    "intact": Task(bites.compose, 3, (1.0,), 1),
}


class Examples(IterableDataset):
    def __init__(self, material: Material, task: Task) -> None:
        self._material, self._task = material, task

    def __iter__(self) -> Iterator[Tensor]:
        cv2.setNumThreads(1)
        supply = Supply(self._material, fresh=self._task.fresh)
        random = np.random.default_rng(torch.initial_seed())
        while True:
            examples = []
            while len(examples) < CHUNK:
                with suppress(ValueError, IndexError, cv2.error):  # a rare draw leaves nothing of a leaf
                    examples.append(self._task.compose(supply, random))
            yield torch.from_numpy(np.stack([_weighted(each, self._task) for each in examples]))


def _weighted(example: Bytes, task: Task) -> Bytes:
    """With each pixel's weight in place of whether it is known."""
    truth, known = np.split(example[..., task.inputs :], 2, axis=2)
    edges = cv2.morphologyEx(np.ascontiguousarray(truth), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    known[:] = np.where(known > 127, np.maximum(np.atleast_3d(edges), PLAIN_WEIGHT), 0)
    return example


class Replay:
    """The latest examples. Each is seen several times, turned, since learning is faster than composing."""

    def __init__(self, chunks: Iterator[Tensor], plan: Plan, device: str) -> None:
        self._chunks, self._reuse = chunks, plan.reuse
        self._examples = torch.empty(
            (CHUNK * plan.chunks, *next(chunks).shape[1:]), dtype=torch.uint8, device=device
        )
        self.made = self._seen = 0

    def batch(self, count: int, turn: int) -> Tensor:
        self._seen += count
        while self.made < min(self._seen, FIRST_EXAMPLES) + self._seen / self._reuse:
            start = self.made % len(self._examples)
            self._examples[start : start + CHUNK] = next(self._chunks)
            self.made += CHUNK
        chosen = torch.randint(min(self.made, len(self._examples)), (count,), device=self._examples.device)
        batch = self._examples[chosen].rot90(turn % 4, (1, 2))
        return (batch.flip(1) if turn % 8 > 3 else batch).contiguous().permute(0, 3, 1, 2).float()


def _losses(logits: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """For each output, the cross-entropy per known pixel, and Dice's loss, for small things."""
    known = weight.clamp(max=1)
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, weight, reduction="none")
    found, truth = logits.sigmoid() * known, truth * known
    dice = ((found - truth) ** 2).sum((2, 3)) / ((found**2 + truth**2).sum((2, 3)) + 20)
    return entropy.sum((0, 2, 3)) / (known.sum((0, 2, 3)) + 1) + 0.5 * dice.mean(0)


def fit(
    network: UNet, task: Task, material: Material, *, seconds: float, workers: int, rate: float
) -> Iterator[str]:
    """Gives a line of progress now and then, and at the end."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    chunks = iter(DataLoader(Examples(material, task), batch_size=None, num_workers=workers))
    replay = Replay(chunks, PLANS[device], device)
    network.to(device, memory_format=torch.channels_last).train()
    kernels = {each for each in network.parameters() if each.ndim == 4} - {network.head.weight}
    rest = [each for each in network.parameters() if each not in kernels]
    optimisers = Muon(list(kernels)), torch.optim.AdamW(rest, weight_decay=0, fused=True)
    weights = torch.tensor(task.weights, device=device)
    halved = torch.autocast(device, torch.bfloat16, enabled=device == "cuda" or HAS_BFLOAT16)
    start, step, mean, done = time.monotonic(), 0, 0, 0.0
    while done < 1:
        batch = replay.batch(PLANS[device].batch, step)
        levels, truth, weight = batch.split([task.inputs, len(weights), len(weights)], 1)
        with halved:
            logits = network(levels)
        losses = _losses(
            logits.float().contiguous(), truth.contiguous() / 255, weight.contiguous() / PLAIN_WEIGHT
        )
        network.zero_grad()
        (losses @ weights).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(done / WARM_UP, 1, 1.3 * (1 - done))
            with halved:
                optimiser.step()
        step, mean = step + 1, 0.99 * mean + 0.01 * losses.detach()
        done = (time.monotonic() - start) / seconds
        if step % REPORT_STEPS == 0 or done >= 1:
            yield f"{done:.0%}: step {step}, {replay.made} examples, losses {mean.cpu().numpy().round(3)}"
