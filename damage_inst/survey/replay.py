"""A photo's findings as they stand: the model's proposals, with a person's edits played over them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from damage_inst.core.classes import IGNORED, DamageClass, class_named
from damage_inst.core.defect import Defect, paint
from damage_inst.core.outline import Outline
from damage_inst.survey import overlap
from damage_inst.survey.edits import Decisions, LoggedEdit
from damage_inst.survey.findings import Finding, Proposal

_LEAST_NEW = 0.3  # a proposal with less than this share outside the decided outlines is one of those
_CROSSING = 0.8  # and one with more than this share outside them merely crosses or touches them


def decide(edits: Iterable[LoggedEdit], classes: Sequence[DamageClass]) -> Decisions:
    """What the `edits` of one photo, which are in order and in force, add up to."""
    decisions = Decisions(classes)
    for logged in edits:
        for proposal in logged.proposals:
            if proposal.id not in decisions.findings:
                decisions.findings[proposal.id] = _unreviewed(proposal, class_named(proposal.cls, classes))
                decisions.seen_with[proposal.id] = proposal.model
        decisions.model = logged.model
        logged.edit.apply(decisions)
    return decisions


def standing_findings(
    proposals: Sequence[Proposal], model: str | None, decisions: Decisions
) -> list[Finding]:
    """The findings that a person decided on, and those `proposals` of `model` that add to them."""
    findings = list(decisions.findings.values())
    # Beside the proposals that a person saw, an edit speaks only of its own subject.
    unseen = [finding for finding in findings if decisions.seen_with[finding.id] != model]
    classes = {name: class_named(name, decisions.classes) for name in {each.cls for each in proposals}}
    for proposal in proposals:
        if proposal.id in decisions.findings:
            continue
        cls = classes[proposal.cls]
        if (outline := _undecided_part(proposal.outline, cls, unseen)) is None:
            continue
        finding = _unreviewed(proposal.model_copy(update={"outline": outline}), cls)
        reviewed_with = decisions.reviewed.get(cls.name)
        if reviewed_with and model not in reviewed_with:  # a person has said that there is no more of it
            finding = replace(finding, doubtful=True)
        findings.append(finding)
    return _unmasked([each for each in findings if each.id not in decisions.joined], decisions.masked)


def _unmasked(findings: Sequence[Finding], masked: Sequence[Outline]) -> list[Finding]:
    """What is left of `findings` outside the `masked` regions."""
    left = []
    for finding in findings:
        near = tuple(region for region in masked if all(region.box.within(finding.outline.box).shape))
        if not near:
            left.append(finding)
        elif outline := _outside(finding.outline, near):
            left.append(replace(finding, outline=outline))
    return left


@lru_cache(maxsize=1024)  # a photo's state is asked for again after each edit
def _outside(outline: Outline, regions: tuple[Outline, ...]) -> Outline | None:
    defect = outline.to_defect(IGNORED)
    covered = paint((region.to_defect(IGNORED) for region in regions), defect.box)
    rest = defect.redrawn(defect.mask & ~covered, defect.x, defect.y)
    return Outline.of(rest, outline.size) if rest else None


def _unreviewed(proposal: Proposal, cls: DamageClass) -> Finding:
    return Finding(
        proposal.id, cls, proposal.outline, "unreviewed", proposal.score, proposal.doubtful, proposal=proposal
    )


def _undecided_part(outline: Outline, cls: DamageClass, decided: Sequence[Finding]) -> Outline | None:
    """What a new model's `outline` adds to the `decided` findings, which it may have split or joined."""
    reach = outline.box.grown(overlap.TOLERANCE)
    judged: list[Defect] = []  # all that a person has looked at here
    kept: list[Defect] = []  # and what of that is counted already
    for finding in decided:
        if finding.cls == cls and all(reach.within(finding.outline.box).shape):
            judged.append(finding.defect())
            if finding.is_reported:
                kept.append(judged[-1])
        first = finding.proposal
        if first and first.cls == cls.name and all(reach.within(first.outline.box).shape):
            judged.append(first.outline.to_defect(cls))
    if not judged:
        return outline
    defect = outline.to_defect(cls)
    new = overlap.without(defect, judged)
    if new is None or new.area < _LEAST_NEW * defect.area or any(overlap.is_same(defect, j) for j in judged):
        return None
    # A rejected speck takes nothing out of a larger finding: hiding damage is the worse mistake.
    uncounted = overlap.without(defect, kept)
    if uncounted is None or uncounted.area > _CROSSING * defect.area:
        return outline
    return Outline.of(uncounted, outline.size)
