"""From files to `combined` descriptors, with the view chosen by gates that never saw the species."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from leafid.core.arrays import Floats
from leafid.core.errors import NoLeafError
from leafid.vision.views import Subject, choose_view, is_clear_leaf, subject_of
from training.gates import learn_leaf_gate, learn_subject_gate
from training.material import GROUPS, Example, first_of_each, observe
from training.runner import StepRunner
from training.sets import DRAWN, SCORED_ONLY, UNSEEN

WINDOWS_PER_SPECIES = 8
"""In each set. The larger model is slow, so the other picked leaves stay cut-outs alone."""
CENTRES_PER_SPECIES = 2

Gates = Mapping[str, Floats]


def teaching(pictures: Sequence[Example], group: int) -> list[Example]:
    """Without one group. The group after the last holds nothing, and so gives the weights to ship."""
    return [each for each in pictures if each.group != group and each.source not in (*SCORED_ONLY, UNSEEN)]


def _leaf_gate(group: int, pictures: Sequence[Example]) -> Floats:
    return learn_leaf_gate(teaching(pictures, group))


def describe_all(
    pictures: Sequence[Example], probes: Gates, runner: StepRunner
) -> tuple[list[Example], Gates]:
    """The pictures with their descriptors, and the gates that have seen all groups."""
    pictures = observe(pictures, pictures, ["cutout", "is_plain"], runner, probes)
    leaf_gates = [
        {"gate": gate} for gate in runner.map("gates", _leaf_gate, range(GROUPS + 1), pictures=pictures)
    ]

    def is_clear(picture: Example) -> bool:
        return is_clear_leaf(picture, leaf_gates[picture.group])

    real = [each for each in pictures if not each.copy]
    picked = [each for each in real if each.subject is Subject.ONE_LEAF]
    doubtful = [each for each in real if not is_clear(each)]
    wanted = [*doubtful, *(each for each in pictures if each.subject is not Subject.ONE_LEAF)]
    wanted += first_of_each(
        [*picked, *(each for each in pictures if each.source == DRAWN)], CENTRES_PER_SPECIES
    )
    pictures = observe(pictures, wanted, ["centre"], runner, probes)
    gates = [
        own | {"subject": learn_subject_gate(teaching(pictures, group))}
        for group, own in enumerate(leaf_gates)
    ]

    def needs_window(picture: Example) -> bool:
        if is_clear(picture):
            return picture.subject is not Subject.ONE_LEAF
        return subject_of(picture.centre, gates[picture.group]) is Subject.ONE_LEAF

    wanted = [
        *first_of_each(picked, WINDOWS_PER_SPECIES),
        *(each for each in pictures if not each.copy and needs_window(each)),
    ]
    pictures = observe(pictures, wanted, ["window"], runner, probes)
    return [_combined(each, gates[each.group]) for each in pictures], gates[GROUPS]


def _combined(picture: Example, gates: Gates) -> Example:
    if picture.copy:
        return replace(picture, combined=picture.cutout)
    with suppress(NoLeafError):
        return replace(picture, combined=choose_view(picture, gates, with_picture=True).pack())
    return picture
