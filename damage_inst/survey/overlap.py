"""Telling whether two outlines in one photo are the same damage."""

from collections.abc import Iterator, Sequence

from damage_inst.core.defect import Defect, nearby_pairs, paint, shared_area

TOLERANCE = 3  # pixels; two tracings of one hairline may run side by side and share none
_SAME = 0.5  # the share of each that must lie on the other


def likeness(a: Defect, b: Defect) -> float:
    """From 0 to 1: the smaller of the shares that each has on the other."""
    return min(shared_area(a, b.widened(TOLERANCE)) / a.area, shared_area(b, a.widened(TOLERANCE)) / b.area)


def is_same(a: Defect, b: Defect) -> bool:
    """Whether `a` and `b` outline the same damage, whatever their classes."""
    return likeness(a, b) >= _SAME


def without(defect: Defect, others: Sequence[Defect]) -> Defect | None:
    """What is left of `defect` away from all `others`, if anything."""
    taken = paint((other.widened(TOLERANCE) for other in others), defect.box)
    return defect.redrawn(defect.mask & ~taken, defect.x, defect.y)


def pair_up(
    new: Sequence[Defect], old: Sequence[Defect], old_ids: Sequence[str], across_classes: bool = False
) -> dict[int, str]:
    """The id of the same damage for each index of `new` that has one. No id is given twice.

    Args:
        new: The outlines that need ids.
        old: Earlier outlines in the same photo.
        old_ids: The id of each of `old`. Several may share one.
        across_classes: Whether outlines of different classes may be paired, where none of one class is.
    """
    ids: dict[int, str] = {}
    given = set()
    for _, i, j in sorted(_candidates(new, old, across_classes), key=lambda each: each[0], reverse=True):
        if i not in ids and old_ids[j] not in given:
            ids[i] = old_ids[j]
            given.add(old_ids[j])
    return ids


def _candidates(
    new: Sequence[Defect], old: Sequence[Defect], across_classes: bool
) -> Iterator[tuple[tuple[bool, float], int, int]]:
    """How well each pair fits, and its two indexes."""
    if not (new and old):
        return
    for i, j in map(sorted, nearby_pairs([*new, *old], TOLERANCE)):
        if not i < len(new) <= j:
            continue
        a, b = new[i], old[j - len(new)]
        if (across_classes or a.cls == b.cls) and is_same(a, b):
            shared = shared_area(a, b)
            yield (a.cls == b.cls, shared / (a.area + b.area - shared)), i, j - len(new)
