"""From what was seen of a defect in both surveys' photos to the word for its change."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from damage_inst.reports.surface_data import ChangeKind
from damage_inst.survey.compare.looking import Evidence, Widening

_LEAST_SEEN = 0.3  # of a defect, to say anything of it
_MOSTLY = 0.7
_WHOLE = 0.95
_LONGER, _LEAST_PIXELS = 0.05, 12  # the least lengthening: as a share, and in pixels
_LARGER = 0.08  # the least growth of a patch
# The least widening. A crack that is only wet gets darker, and one that is only out of focus gets wider.
_DARKER, _WIDER, _WIDER_PIXELS = 1.13, 0.06, 0.15
# Blur alone gives a hairline its breadth, so it widens mostly by getting darker, and must then do so by more.
_HAIRLINE_PIXELS, _HAIRLINE_DARKER = 4.5, 1.22
_PIECES = 3  # in a row, that are enough for a long crack to have widened


class Side(NamedTuple):
    """A defect as one survey has outlined it."""

    size: float  # its length or area, in the units of `evidence`
    evidence: Evidence

    @property
    def seen(self) -> float:
        return min(self.evidence.seen / self.size, 1)

    @property
    def is_absent_elsewhere(self) -> bool:
        return self.evidence.differs > _MOSTLY * self.evidence.seen


def judge(old: Side | None, new: Side | None, is_line: bool) -> tuple[ChangeKind, str]:
    """The change, and a sentence that gives its ground.

    Args:
        old: The defect in the earlier survey, if that has it.
        new: And in the later one.
        is_line: Whether it was looked at as a crack, and not as a patch.
    """
    sides = [side for side in (old, new) if side]
    if new and not old and new.seen >= _LEAST_SEEN and new.is_absent_elsewhere:
        return "new", "The earlier photos show this place without it."
    if growth := _growth(old, new, is_line):
        return "grown", growth
    if max(side.seen for side in sides) < _LEAST_SEEN:
        if any(side.evidence.covered > _LEAST_SEEN * side.size for side in sides):
            return "not seen", "The photos of one survey are too poor here, or something hides the place."
        return "not seen", f"The {'later' if old else 'earlier'} photos do not cover it."
    if old and not new and old.is_absent_elsewhere:
        if old.evidence.covered < _WHOLE * old.size or old.seen < _MOSTLY:
            return "not seen", "The later photos show only a part of its place, and it is not in that part."
        return "gone", "The later photos show this place without it. It may have been repaired or covered."
    words = "The photos show no growth beyond what measuring may be off by."
    if len(sides) == 1:
        words += (
            f" Both surveys' photos show it, though only the {'earlier' if old else 'later'} lists it so."
        )
    if (seen := sides[0].seen) < _MOSTLY:
        words += f" Only {seen:.0%} of it could be compared."
    return "unchanged", words


def _growth(old: Side | None, new: Side | None, is_line: bool) -> str:
    """In words; empty if there is none."""
    sentences = []
    if new and new.evidence.differs:
        added, pixel = new.evidence.differs, new.evidence.pixel
        before = max(new.size - added, pixel)
        least = max(_LONGER * before, _LEAST_PIXELS * pixel) if is_line else _LARGER * before
        if added > least and (is_line or added > (_LEAST_PIXELS * pixel) ** 2):
            word = "longer" if is_line else "larger"
            sentences.append(f"It is about {added / before:.0%} {word}: the earlier photos lack that part.")
    later = new.evidence.widenings if new else []
    earlier = [_reversed(each) for each in old.evidence.widenings] if old else []
    sentences.append(_widening(max(later, earlier, key=lambda pieces: sum(each.length for each in pieces))))
    return " ".join(sentences).strip()


def _reversed(piece: Widening) -> Widening:
    return Widening(piece.length, piece.other, piece.own, piece.doubt, 1 / max(piece.darkness, 1e-6))


def _widening(pieces: Sequence[Widening]) -> str:
    """In words, the most that a run of `pieces` has surely widened by; empty if none has."""
    wider, darker = [], []
    for start in range(max(len(pieces) - _PIECES, 0) + 1 if pieces else 0):
        run = pieces[start : start + _PIECES]
        lengths = np.array([each.length for each in run])
        own, other, darkness = np.average(
            [(e.own, e.other, e.darkness) for e in run], axis=0, weights=lengths
        )
        doubt = math.hypot(*(lengths * [each.doubt for each in run])) / lengths.sum()
        if darkness > _DARKER and own - other > max(_WIDER * other, _WIDER_PIXELS) + doubt:
            wider.append(darkness - 1)
        elif darkness > _HAIRLINE_DARKER and other < min(own + doubt, _HAIRLINE_PIXELS):
            darker.append(darkness - 1)
    if wider:
        return f"It is about {max(wider):.0%} wider, in whole or in part."
    if darker:
        return (
            f"It is about {max(darker):.0%} wider, or else damp: so fine a crack looks the same either way."
        )
    return ""
