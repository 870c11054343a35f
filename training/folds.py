"""What a projection is learned without, so that there is something honest to score it on."""

from collections.abc import Sequence
from typing import NamedTuple

from training.describing import teaching
from training.material import GROUPS, Example, name_key
from training.sets import LAB, PHONE, source_of

LEAFSNAP, OTHER_SOURCES = "leafsnap", "other sources"


class Fold(NamedTuple):
    group: int = GROUPS
    """The species that it has not seen; by default none."""
    source: str = ""
    """The camera that it has not seen. Without a group, neither has it seen that camera's species."""

    def hides(self, source: str) -> bool:
        is_leafsnap = source_of(source) in (LAB, PHONE)
        return {LEAFSNAP: is_leafsnap, OTHER_SOURCES: not is_leafsnap}.get(
            self.source, source_of(source) == self.source
        )

    def has_not_seen(self, picture: Example) -> bool:
        return picture.group == self.group if self.group < GROUPS else self.hides(picture.source)

    def teaching(self, pictures: Sequence[Example]) -> list[Example]:
        hidden = {name_key(each.species) for each in pictures if self.has_not_seen(each) and each.window}
        kept = teaching(pictures, self.group)
        return [each for each in kept if not self.hides(each.source) and name_key(each.species) not in hidden]


SHIPPED = Fold()
HELD_OUT = (
    *(Fold(group, source) for source in ("", LAB) for group in range(GROUPS)),
    Fold(source=LEAFSNAP),
    Fold(source=OTHER_SOURCES),
)
