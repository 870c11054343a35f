"""A small U-Net (Ronneberger et al. 2015) that works at half resolution and sees the whole picture's mean."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (16, 32, 48, 80, 112)
"""Channels at half the size, a quarter, and so on. onnxruntime is fastest with multiples of 16."""
BLOCKS = (0, 1, 2, 2, 3)


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    padding = (kernel - 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs, momentum=0.02),
    )


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = _convolution(width, width)

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.convolution(features))


class UNet(nn.Module):
    """From n × inputs × height × width levels of 0 to 255 to logits. The sides are multiples of 32."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.inputs, self.outputs = inputs, outputs
        self.down = nn.ModuleList(
            nn.Sequential(
                _convolution(before, width, 4 if before == inputs else 3, 2),
                nn.ReLU(),
                *(Residual(width) for _ in range(blocks)),
            )
            for before, width, blocks in zip((inputs, *WIDTHS), WIDTHS, BLOCKS, strict=False)
        )
        deepest = WIDTHS[-1]
        self.context = nn.Sequential(
            nn.Conv2d(deepest, deepest, 1), nn.ReLU(), nn.Conv2d(deepest, deepest, 1)
        )
        self.bottom = Residual(deepest)
        self.narrow = nn.ModuleList(_convolution(wide, narrow, 1) for narrow, wide in pairwise(WIDTHS))
        self.up = nn.ModuleList(Residual(width) for width in WIDTHS[:-1])
        self.head = nn.Conv2d(WIDTHS[0], 4 * outputs, 1)

    def forward(self, levels: Tensor) -> Tensor:
        features, skipped = (levels - 127.5) / 64, []
        for stage in self.down:
            features = stage(features)
            skipped.append(features)
        features = self.bottom(skipped.pop() + self.context(functional.adaptive_avg_pool2d(features, 1)))
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            features = up(
                functional.relu(functional.interpolate(narrow(features), scale_factor=2.0) + skipped.pop())
            )
        return functional.pixel_shuffle(self.head(features), 2)


def export(network: UNet, path: Path) -> None:
    """As ONNX, with probabilities for logits. The weights are stored in half precision and used in single."""
    whole = nn.Sequential(network, nn.Sigmoid()).cpu().float().eval()
    sides = {2: "height", 3: "width"}
    torch.onnx.export(
        whole,
        torch.zeros(1, network.inputs, 64, 64),
        path,
        input_names=["levels"],
        output_names=["maps"],
        dynamic_axes={"levels": sides, "maps": sides},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if values.ndim == 4:
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(
                0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
    onnx.save(model, path)
