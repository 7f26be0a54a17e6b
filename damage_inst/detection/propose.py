"""The first step: from a sight's beliefs to candidates, in that view's pixels."""

from dataclasses import replace

import numpy as np

from damage_inst.core.defect import Box, Defect, components
from damage_inst.core.pieces import join
from damage_inst.detection.linking import link_ends
from damage_inst.detection.sight import PROBABILITY, Belief, Sight, belief_at
from damage_inst.detection.spec import ClassRule, ModelSpec

DOUBTFUL = 0.3  # a candidate under its reporting line is kept for a person if it scores this much
_SPECK = 14  # pixels long; the quick layers leave thousands of shorter marks, which would be slow to join
_LEAST_QUICK = 3  # times `min_size`, for the quick layers: their short lines are mostly grain and scratches


def propose(sight: Sight, spec: ModelSpec) -> list[Defect]:
    """Each connected region above its class's threshold, with its breaks bridged, and its score."""
    candidates = []
    for cls, belief in sight.beliefs.items():
        rule = spec.rule(cls)
        cut = int(belief_at(rule.threshold))
        # Tile by tile, as labelling the whole of a large photo would take four bytes a pixel.
        parts = [
            part
            for _, core in sight.tiles
            for part in components(cls, belief[core.slices()] > cut, core.x0, core.y0)
            if not (sight.is_quick and _is_speck(part, core))
        ]
        regions = join(parts, spec.gap)
        if cls.slender:
            regions = link_ends(regions, spec.reach, Box.of(belief))
        for region in regions:
            if max(region.mask.shape) >= rule.min_size * (_LEAST_QUICK if sight.is_quick else 1):
                candidates.append(
                    replace(region, score=score(belief[region.box.slices()][region.mask], rule))
                )
    return [each for each in candidates if each.score >= min(DOUBTFUL, spec.reporting_line(each.cls))]


def _is_speck(part: Defect, core: Box) -> bool:
    """Whether it is short, and not because the tile's edge has cut it."""
    return max(part.mask.shape) < _SPECK and part.box.within(core.grown(-1)) == part.box


def score(beliefs: Belief, rule: ClassRule) -> float:
    """The mean probability of a candidate's best pixels, so that a faint tail costs a plain crack nothing.

    Where it has fewer pixels than the rule asks for, the missing ones count as zero.
    """
    count = rule.evidence or max(len(beliefs), 1)
    return float(PROBABILITY[np.sort(beliefs, kind="stable")[-count:]].sum() / count)
