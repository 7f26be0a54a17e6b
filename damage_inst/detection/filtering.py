"""The last step: which candidates are reported, which are left for a person, and which are dropped."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from damage_inst.core.classes import CRACK, REBAR, SPALLING
from damage_inst.core.defect import Box, Defect, shared_area
from damage_inst.core.pieces import join
from damage_inst.core.spalls import include_bars
from damage_inst.detection.linking import link_ends
from damage_inst.detection.propose import DOUBTFUL
from damage_inst.detection.spec import ModelSpec

MOST_DOUBTFUL = 30  # in a photo; nobody looks through more
_SURE_REACH = 5  # times the model's reach, from the end of a finding
_LIKELY = 0.5  # a doubtful stretch that scores this much may continue a finding
_HEAD_START = 0.6
_SAME = 0.6  # a candidate with this share of its pixels on another is that other


class Candidates(NamedTuple):
    findings: list[Defect]  # what is reported
    doubtful: list[Defect]  # under the reporting line, likeliest first, for a person to look through


def sort_out(candidates: Sequence[Defect], spec: ModelSpec, frame: Box) -> Candidates:
    """Join the `candidates` in a `frame` into whole defects, on each side of the reporting line."""
    findings = join([each for each in candidates if spec.reports(each)])
    doubtful = [each for each in candidates if not spec.reports(each) and each.score >= DOUBTFUL]
    doubtful = sorted(doubtful, key=lambda each: -each.score)[: 2 * MOST_DOUBTFUL]
    findings = _end_to_end(findings, doubtful, _SURE_REACH * spec.reach, frame)
    doubtful = join([d for d in doubtful if not _lies_on(d, (f for f in findings if f.cls == d.cls))])
    if spec.context:
        outvoted = [each for each in findings if _lies_on(each, _rivals(each, findings))]
        findings, doubtful = [each for each in findings if each not in outvoted], doubtful + outvoted
    return Candidates(include_bars(findings), sorted(doubtful, key=lambda each: -each.score)[:MOST_DOUBTFUL])


def _end_to_end(
    findings: Sequence[Defect], doubtful: Sequence[Defect], reach: int, frame: Box
) -> list[Defect]:
    """`findings`, with each crack linked to the others and the likely `doubtful` ones that continue it."""
    sure = [each for each in findings if each.cls == CRACK]
    likely = [
        d
        for d in doubtful
        if d.cls == CRACK and d.score >= _LIKELY and not any(shared_area(d, s) for s in sure)
    ]
    cracks = []
    for crack in link_ends([*sure, *likely], reach, frame):
        if scores := [each.score for each in sure if shared_area(crack, each)]:
            cracks.append(replace(crack, score=max(scores)))
    return cracks + [each for each in findings if each.cls != CRACK]


def _rivals(finding: Defect, findings: Sequence[Defect]) -> list[Defect]:
    """A dark band is a crack or else a bar or a spall, and the one that has seen more of it wins.

    A spall that fills a wide crack covers about as much as the crack, so the crack has a head start.
    """
    if finding.cls == CRACK:
        return [each for each in findings if each.cls == REBAR and _HEAD_START * each.area > finding.area]
    if finding.cls in {REBAR, SPALLING}:
        return [each for each in findings if each.cls == CRACK and each.area >= _HEAD_START * finding.area]
    return []


def _lies_on(defect: Defect, others: Iterable[Defect]) -> bool:
    return sum(shared_area(defect, other) for other in others) >= _SAME * defect.area
