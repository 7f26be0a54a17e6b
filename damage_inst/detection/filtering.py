"""The last step: which candidates are reported, which are left for a person, and which are dropped."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from damage_inst.core.classes import CRACK, REBAR
from damage_inst.core.defect import Defect, shared_area
from damage_inst.core.pieces import join
from damage_inst.core.spalls import include_bars
from damage_inst.detection.propose import DOUBTFUL
from damage_inst.detection.spec import ModelSpec

MOST_DOUBTFUL = 30  # in a photo; nobody looks through more
_SAME = 0.5  # a candidate with this share of its pixels on another is that other


class Candidates(NamedTuple):
    findings: list[Defect]  # what is reported
    doubtful: list[Defect]  # under the reporting line, likeliest first, for a person to look through


def sort_out(candidates: Sequence[Defect], spec: ModelSpec) -> Candidates:
    """Join the `candidates` of all views into whole defects, on each side of the reporting line."""
    findings = join([each for each in candidates if spec.reports(each)])
    doubtful = [each for each in candidates if not spec.reports(each) and each.score >= DOUBTFUL]
    doubtful = sorted(doubtful, key=lambda each: -each.score)[: 2 * MOST_DOUBTFUL]
    doubtful = join([d for d in doubtful if not _lies_on(d, (f for f in findings if f.cls == d.cls))])
    if spec.context:
        outvoted = [each for each in findings if _lies_on(each, _rivals(each, findings))]
        findings, doubtful = [each for each in findings if each not in outvoted], doubtful + outvoted
    return Candidates(include_bars(findings), sorted(doubtful, key=lambda each: -each.score)[:MOST_DOUBTFUL])


def _rivals(finding: Defect, findings: Sequence[Defect]) -> list[Defect]:
    """A dark line is a crack or a bar, and not both: the larger finding has seen more of it."""
    other = {CRACK: REBAR, REBAR: CRACK}.get(finding.cls)
    return [each for each in findings if each.cls == other and each.area > finding.area]


def _lies_on(defect: Defect, others: Iterable[Defect]) -> bool:
    return sum(shared_area(defect, other) for other in others) >= _SAME * defect.area
