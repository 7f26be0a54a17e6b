"""What a person has said about which photos overlap."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from damage_inst.core.errors import InputError, reading
from damage_inst.placing import homography
from damage_inst.placing.links import Link, tied
from damage_inst.placing.plane import Pair
from damage_inst.survey.edits import Part, Tie
from damage_inst.survey.state import PhotoState


@dataclass
class Ties:
    """All by the ids of photos. About any two photos, the latest word holds."""

    links: dict[Pair, Link] = field(default_factory=dict)
    parted: set[Pair] = field(default_factory=set)
    alone: set[int] = field(default_factory=set)  # these are joined to no photo but by a later tie
    stamp: list[int] = field(default_factory=list)  # the numbers of the edits

    @staticmethod
    def of(edits: Sequence[tuple[int, Part | Tie]], photos: Sequence[int]) -> "Ties":
        """What the `edits`, each with its number, say about the `photos` of one element."""
        ties, among = Ties(), {None, *photos}
        for number, edit in sorted(edits, key=lambda each: each[0]):
            if edit.other not in among:
                continue
            ties.stamp.append(number)
            about = {edit.photo} if edit.other is None else {edit.photo, edit.other}
            ties.links = {pair: link for pair, link in ties.links.items() if not about <= set(pair)}
            ties.parted = {pair for pair in ties.parted if about != set(pair)}
            if isinstance(edit, Tie):
                ties.links[edit.photo, edit.other] = _link(edit)
            elif edit.other is None:
                ties.alone.add(edit.photo)
            else:
                ties.parted.add((edit.photo, edit.other))
        return ties


def check_tie(tie: Tie, first: PhotoState, second: PhotoState) -> None:
    """Raise an `InputError` unless the points of `tie` can be the same places in its two photos."""
    photo, other = first.photo, second.photo
    if first.element != second.element:
        raise InputError(f"{photo.name} and {other.name}: are of different elements. Give them one first.")
    if photo.id == other.id:
        raise InputError(f"{photo.name}: can't be tied to itself. Choose another photo.")
    for each, points in zip((photo, other), np.hsplit(np.array(tie.points), 2), strict=True):
        if each.file.window:
            raise InputError(f"{each.name}: is a part of an orthophoto, whose place is known already.")
        if not homography.is_inside(points, each.file.size).all():
            raise InputError(f"{each.name}: a point to tie it by lies outside it.")
    with reading(f"{photo.name} and {other.name}"):
        _link(tie)


def _link(tie: Tie) -> Link:
    return tied(*np.hsplit(np.array(tie.points), 2))
