"""Detection with a model that labels every pixel: propose, verify, and merge the views."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect, Mask, as_bytes, components, paint
from damage_inst.core.pieces import join
from damage_inst.detection.linking import Places, pixel_points
from damage_inst.detection.outlines import in_photo, mean_width
from damage_inst.detection.propose import DOUBTFUL, propose
from damage_inst.detection.sight import Sight
from damage_inst.detection.spec import ModelSpec, Predictor
from damage_inst.detection.verify import Verifier
from damage_inst.io.photos import Pixels

_VOUCHED = 0.25  # a candidate with this share of its pixels on a coarser view's finding needs no other look
_PATIENCE = 3  # verifying a view, from its largest candidate down, ends once so many in a row are refuted
_WIDE = 40  # pixels in the next finer view; a crack this wide may show it no more than its edges
_BESIDE = 5  # view pixels from a finer view's crack, within which a coarser one is the same crack
_MOSTLY_MISSED = 0.4  # a finer view has drawn less than this share of such a crack
_LEAST_STRETCH = 12  # view pixels of a crack that the finer views missed; less is a sliver of one they saw


def find_regions(pixels: Pixels, sights: Sequence[Sight], predictor: Predictor) -> list[Defect]:
    """The candidates in all `sights` of a photo, in its own pixels, doubtful ones too."""
    spec = predictor.spec
    seen: dict[Sight, list[Defect]] = {}
    for sight in sights:
        candidates = propose(sight, spec)
        seen[sight] = _verified(candidates, sight, seen, predictor) if sight.is_quick else candidates
    found = []
    for number, sight in enumerate(sights):
        finer = {each: seen[each] for each in sights[number + 1 :]}
        guide = next(iter(finer)).image if finer else pixels
        own = _not_seen_finer(seen[sight], sight, finer, spec, is_glance=spec.glance and number == 0)
        found += [in_photo(each, sight, guide, Box.of(pixels), spec.rule(each.cls).threshold) for each in own]
    return [defect for defect in found if defect]


def _verified(
    candidates: Sequence[Defect], sight: Sight, coarser: dict[Sight, list[Defect]], predictor: Predictor
) -> list[Defect]:
    spec, verifier, verified = predictor.spec, Verifier(sight, predictor), []
    refuted = 0  # in a row
    for candidate in sorted(candidates, key=lambda each: -each.area):
        rule = spec.rule(candidate.cls)
        voucher = _voucher(candidate, sight, coarser, spec)
        if voucher and rule.coarse:
            continue  # the whole network has outlined it already
        if voucher:
            verified.append(replace(candidate, score=voucher.score))
        elif spec.reports(candidate) and refuted < _PATIENCE:
            verified.append(verifier(candidate))
            refuted = 0 if verified[-1].score >= DOUBTFUL else refuted + 1
        elif spec.reports(candidate):  # among so many false lines, it is left for a person to look at
            verified.append(replace(candidate, score=min(DOUBTFUL, spec.reporting_line(candidate.cls) / 2)))
        else:
            verified.append(candidate)  # doubtful as it is, and not worth the time
    return verified


def _voucher(
    candidate: Defect, sight: Sight, coarser: dict[Sight, list[Defect]], spec: ModelSpec
) -> Defect | None:
    """The finding of a coarser view that `candidate` lies on, if there is one."""
    for other, defects in coarser.items():
        findings = [each for each in defects if each.cls == candidate.cls and spec.reports(each)]
        if not findings:
            continue
        columns, rows = _pixels_in(other, candidate, sight).T
        for finding in findings:
            if finding.holds(columns, rows).mean() >= _VOUCHED:
                return finding
    return None


def _not_seen_finer(
    candidates: Sequence[Defect],
    sight: Sight,
    finer: dict[Sight, list[Defect]],
    spec: ModelSpec,
    is_glance: bool,
) -> list[Defect]:
    """`candidates`, less the stretches of cracks that a finer view has drawn more exactly."""
    kept = []
    for cls in sight.beliefs:
        own = [each for each in candidates if each.cls == cls]
        if not (own and finer and cls.slender) or (spec.rule(cls).coarse and not is_glance):
            kept += own
            continue
        drawn = _drawn_finer(cls, sight, finer, spec)
        wide = round(_WIDE * sight.image.shape[1] / next(iter(finer)).image.shape[1])
        for candidate in own:
            window = candidate.box.grown(_BESIDE).within(Box.of(sight.image))
            mask = paint([candidate], window)
            parts = components(cls, _opened(mask, wide), window.x0, window.y0, candidate.score)
            finer_here = drawn[window.slices()]
            # A glance draws too roughly to add to a crack. It stands in only where most of one was missed.
            if not is_glance or (
                mean_width(candidate) >= wide / 2 and finer_here[mask].mean() < _MOSTLY_MISSED
            ):
                parts += _missed_stretches(candidate, mask, finer_here, window)
            kept += join([part for part in parts if max(part.mask.shape) >= _LEAST_STRETCH])
    return kept


def _drawn_finer(cls: DamageClass, sight: Sight, finer: dict[Sight, list[Defect]], spec: ModelSpec) -> Mask:
    """The pixels of `sight` in which a finer view has a finding of `cls`."""
    drawn = np.zeros(sight.image.shape[:2], bool)
    for other, defects in finer.items():
        for finding in (each for each in defects if each.cls == cls and spec.reports(each)):
            columns, rows = _pixels_in(sight, finding, other).T
            drawn[rows, columns] = True
    return drawn


def _missed_stretches(candidate: Defect, mask: Mask, drawn: Mask, window: Box) -> list[Defect]:
    """The parts of `mask` that are not beside anything `drawn`, each long enough to touch it again."""
    missed = mask & ~_dilated(drawn, _BESIDE)
    stretches = (part for part in components(candidate.cls, missed) if max(part.mask.shape) >= _BESIDE)
    reaching = _dilated(paint(stretches, Box.of(mask)), _BESIDE + 1) & mask
    return components(candidate.cls, reaching, window.x0, window.y0, candidate.score)


def _pixels_in(target: Sight, defect: Defect, source: Sight) -> Places:
    """The columns and rows of `target` for the pixels of a defect of `source`."""
    size = np.array(target.image.shape[1::-1])
    points = (pixel_points(defect) + 0.5) * size / source.image.shape[1::-1]
    return np.clip(points.astype(int), 0, size - 1)


def _disc(diameter: int) -> NDArray[np.uint8]:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def _dilated(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(as_bytes(mask), _disc(2 * radius + 1)).view(bool)


def _opened(mask: Mask, width: int) -> Mask:
    """The parts of `mask` that are at least `width` wide."""
    return cv2.morphologyEx(as_bytes(mask), cv2.MORPH_OPEN, _disc(width)).view(bool)
