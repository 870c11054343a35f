"""The two published networks that leafid runs."""

from dataclasses import dataclass

PATCH = 14
GRID = 37
"""Patches along each side of the pictures that the positions were trained on."""


@dataclass(frozen=True)
class Network:
    name: str
    revision: str
    sha256: str
    """Of its safetensors file."""
    width: int
    blocks: tuple[int, ...]
    """Whose tokens are used, counted from 1."""
    class_token_only: bool = False
    spiky_layers: tuple[str, ...] = ()
    """A few of their inputs are so large that eight bits would wipe out the rest, without any error."""

    @property
    def repository(self) -> str:
        return f"facebook/{self.name}"


SMALL = Network(
    name="dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    width=384,
    blocks=(6, 8, 10, 12),
)
BASE = Network(
    name="dinov2-base",
    revision="f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    sha256="d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    width=768,
    blocks=(12,),
    class_token_only=True,
    spiky_layers=("encoder.layer.8.mlp.fc2",),
)
