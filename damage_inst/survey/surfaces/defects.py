"""Which findings on a surface are one defect, and what a decision in one photo means for the others."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import shapely

from damage_inst.core.defect import linked_groups
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey
from damage_inst.survey.surfaces.sighting import Sighting, is_same_damage, near_pairs, size_of
from damage_inst.survey.surfaces.surface import Surface, surfaces_of

_DENIED = 0.7  # a finding with this share on what a person has rejected is rejected too


def sightings_on(surface: Surface) -> list[Sighting]:
    """All the findings of `surface`, rejected and doubtful ones too."""
    return [
        Sighting(state, finding, surface.places[state.photo.id])
        for state in surface.states
        for finding in state.findings
    ]


def group_findings(surface: Surface) -> list[list[Sighting]]:
    """The reported findings of `surface`, with those of one piece of damage together."""
    seen = [each for each in sightings_on(surface) if each.finding.is_reported]
    if len(surface.states) == 1:
        return [[each] for each in seen]
    pairs = (
        (i, j) for i, j in near_pairs(seen, seen) if i < j and seen[i].finding.cls == seen[j].finding.cls
    )
    links = [(i, j) for i, j in pairs if is_same_damage(seen[i], seen[j])]
    return [[seen[i] for i in group] for group in sorted(linked_groups(len(seen), links))]


def spread_decisions(survey: Survey, states: Sequence[PhotoState]) -> list[PhotoState]:
    """`states`, in which a model's finding is rejected if a person has denied that damage in another photo.

    This also holds for a photo that is added later. A rejection never hides damage much larger than itself.
    """
    denied: set[str] = set()
    for surface in surfaces_of(survey, states):
        if len(surface.states) > 1:
            denied.update(_denied_findings(sightings_on(surface)))
    return [
        replace(state, findings=[replace(f, rejected=True) if f.id in denied else f for f in state.findings])
        if any(finding.id in denied for finding in state.findings)
        else state
        for state in states
    ]


def _denied_findings(seen: Sequence[Sighting]) -> list[str]:
    judged = [each for each in seen if each.finding.rejected or each.finding.status == "edited"]
    unreviewed = [each for each in seen if each.finding.is_reported and each.finding.status == "unreviewed"]
    areas = defaultdict(list)
    for i, j in near_pairs(unreviewed, judged):
        areas[unreviewed[i]].append(judged[j].denied(unreviewed[i].finding.cls))
    return [
        each.finding.id
        for each, parts in areas.items()
        if size_of(each.body.intersection(shapely.union_all(parts)), each.body)
        > _DENIED * size_of(each.body, each.body)
    ]
