"""Fitting the network while other processes compose its examples."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from leafid.core.arrays import Bytes
from training.segmenter.muon import Muon
from training.segmenter.network import INPUTS, OUTPUTS, UNet
from training.segmenter.photos import Material
from training.segmenter.scenes import compose
from training.segmenter.supply import Supply

LOSS_WEIGHTS = (0.7, 0.7, 0.15, 1.2)
"""Of plant, other, thicket and writing."""
PEAK_RATE = 3e-3
WARM_UP = 0.02
"""The share of the time in which the rate rises."""
PLAIN_WEIGHT = 42
"""Of a pixel in the loss. One near an edge of the truth weighs up to 255."""
CHUNK = 16
"""Examples that a process hands over at once."""
FIRST_EXAMPLES = 400
REPORT_STEPS = 500


class Plan(NamedTuple):
    batch: int
    reuse: int
    """How often an example is seen, on average."""
    chunks: int
    """How many are kept."""


PLANS = {"cuda": Plan(64, 8, 3000), "cpu": Plan(12, 3, 400)}


class Examples(IterableDataset):
    def __init__(self, material: Material) -> None:
        self._material = material

    def __iter__(self) -> Iterator[Tensor]:
        cv2.setNumThreads(1)
        supply = Supply(self._material)
        random = np.random.default_rng(torch.initial_seed())
        while True:
            with suppress(ValueError, IndexError, cv2.error):  # a rare draw leaves nothing of a leaf
                yield torch.from_numpy(np.stack([_weighted(compose(supply, random)) for _ in range(CHUNK)]))


def _weighted(example: Bytes) -> Bytes:
    """With each pixel's weight in place of whether it is known."""
    truth, known = np.split(example[..., INPUTS:], 2, axis=2)
    edges = cv2.morphologyEx(np.ascontiguousarray(truth), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    known[:] = np.where(known > 127, np.maximum(edges, PLAIN_WEIGHT), 0)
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


def fit(network: UNet, material: Material, *, seconds: float, workers: int) -> Iterator[str]:
    """Gives a line of progress now and then, and at the end."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    chunks = iter(DataLoader(Examples(material), batch_size=None, num_workers=workers))
    replay = Replay(chunks, PLANS[device], device)
    network.to(device, memory_format=torch.channels_last).train()
    kernels = {each for each in network.parameters() if each.ndim == 4} - {network.head.weight}
    rest = [each for each in network.parameters() if each not in kernels]
    optimisers = Muon(list(kernels)), torch.optim.AdamW(rest, weight_decay=0, fused=True)
    weights = torch.tensor(LOSS_WEIGHTS, device=device)
    start, step, mean, done = time.monotonic(), 0, 0, 0.0
    while done < 1:
        batch = replay.batch(PLANS[device].batch, step)
        levels, truth, weight = batch.split([INPUTS, OUTPUTS, OUTPUTS], 1)
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            logits = network(levels)
        losses = _losses(
            logits.float().contiguous(), truth.contiguous() / 255, weight.contiguous() / PLAIN_WEIGHT
        )
        network.zero_grad()
        (losses @ weights).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = PEAK_RATE * min(done / WARM_UP, 1, 1.3 * (1 - done))
            optimiser.step()
        step, mean = step + 1, 0.99 * mean + 0.01 * losses.detach()
        done = (time.monotonic() - start) / seconds
        if step % REPORT_STEPS == 0 or done >= 1:
            yield f"{done:.0%}: step {step}, {replay.made} examples, losses {mean.cpu().numpy().round(3)}"
