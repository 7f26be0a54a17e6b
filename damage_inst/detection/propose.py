"""The first step: from a sight's beliefs to candidates, in that view's pixels."""

from dataclasses import replace

import cv2
import numpy as np

from damage_inst.core.defect import Box, Defect, Mask, components
from damage_inst.core.pieces import join
from damage_inst.detection.linking import link_ends
from damage_inst.detection.sight import PROBABILITY, Belief, Sight, belief_at
from damage_inst.detection.spec import ClassRule, ModelSpec

DOUBTFUL = 0.3  # a candidate under its reporting line is kept for a person if it scores this much
_CREST_WINDOW = 7  # pixels a side, within which a crest is the highest
_CREST_DEPTH = 20  # how far below that its pixels may lie, in steps of belief


def propose(sight: Sight, spec: ModelSpec) -> list[Defect]:
    """Each connected region above its class's threshold, with its breaks bridged, and its score."""
    candidates = []
    for cls, belief in sight.beliefs.items():
        rule = spec.rule(cls)
        inside = _inside(belief, rule)
        # Tile by tile, as labelling the whole of a large photo would take four bytes a pixel.
        cores = (tile.core for tile in sight.tiles)
        parts = [part for core in cores for part in components(cls, inside[core.slices()], *core[:2])]
        regions = join(parts, spec.gap)
        if cls.slender:
            regions = link_ends(regions, spec.reach, Box.of(belief))
        for region in regions:
            if max(region.mask.shape) >= rule.min_size:
                candidates.append(
                    replace(region, score=score(belief[region.box.slices()][region.mask], rule))
                )
    return [each for each in candidates if each.score >= min(DOUBTFUL, spec.reporting_line(each.cls))]


def _inside(belief: Belief, rule: ClassRule) -> Mask:
    """Above the threshold, or on the crest of a fainter line, which lengthens a crack but keeps it slim."""
    inside = belief > int(belief_at(rule.threshold))
    if rule.faint:
        crest = cv2.subtract(cv2.dilate(belief, np.ones((_CREST_WINDOW,) * 2, np.uint8)), _CREST_DEPTH)
        inside |= belief > cv2.max(crest, int(belief_at(rule.faint)))
    return inside


def score(beliefs: Belief, rule: ClassRule) -> float:
    """The mean probability of a candidate's best pixels, so that a faint tail costs a plain crack nothing.

    Where it has fewer pixels than the rule asks for, the missing ones count as zero.
    """
    count = rule.evidence or max(len(beliefs), 1)
    return float(PROBABILITY[np.sort(beliefs, kind="stable")[-count:]].sum() / count)
