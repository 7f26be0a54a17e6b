"""The first page: what was found, the worst of it, and how far it can be trusted."""

from collections import Counter

from damage_inst.core.classes import DamageClass
from damage_inst.reports.quantities import Total
from damage_inst.reports.text import blocks
from damage_inst.reports.text.blocks import Block, Cell, Section, class_cell
from damage_inst.reports.text.defects import worst_table
from damage_inst.reports.text.facts import Facts, is_reviewed
from damage_inst.reports.text.scope import review_in_words
from damage_inst.reports.text.totals import class_totals
from damage_inst.reports.units import MM_IN, counted, figure


def summary(facts: Facts) -> Section:
    report = facts.report
    content = [blocks.paragraph(text) for text in report.details.summary.split("\n\n") if text.strip()]
    with_findings = sum(bool(photo.findings) for photo in report.photos)
    photos = ("photos", f"{len(report.photos):,}", f"{with_findings:,} with findings")
    content += [
        blocks.paragraph(_overview(facts)),
        blocks.cards([photos, *(_class_card(facts, cls) for cls in report.classes)]),
        _caution(facts),
    ]
    if report.register:
        is_graded = any(entry.grade for entry in report.register)
        content += [
            blocks.heading("The worst defects" if is_graded else "The largest defects"),
            worst_table(facts),
        ]
        if is_graded and len(facts.elements) > 1:
            content += [blocks.heading("All defects by grade"), class_totals(facts)]
    return Section("summary", "Summary", content)


def _overview(facts: Facts) -> str:
    report = facts.report
    where = f" of {counted(len(facts.elements), 'element')}" if len(facts.elements) > 1 else ""
    found = counted(len(report.register), "defect") if report.register else "no defect"
    sentences = [
        f"The inspection covered {counted(len(report.photos), 'photo')}{where}, "
        f"looked for {blocks.classes_in_words(report.classes)}, and found {found}."
    ]
    if report.comparison:
        kinds = Counter[str](each.change for each in report.comparison.changes)
        changed = [f"{kinds[kind]:,} {kind}" for kind in ("new", "grown") if kinds[kind]]
        found = blocks.listed(changed) if changed else "none new or grown"
        sentences.append(f"A comparison with the earlier inspection shows {found}.")
    gaps = {
        "photos too poor to rely on": sum(bool(photo.faults) for photo in report.photos),
        "photos with no scale": sum(photo.scale is None for photo in report.photos),
        "files not inspected": len(report.failures),
    }
    if named := [f"{gap}: {count:,}" for gap, count in gaps.items() if count]:
        sentences.append(f"Its gaps are listed under “What was inspected” ({'; '.join(named)}).")
    return " ".join(sentences)


def _class_card(facts: Facts, cls: DamageClass) -> tuple[Cell, str, str]:
    total = Total.of([entry for entry in facts.report.register if entry.cls == cls])
    unit = facts.units.coarse
    if total.length_mm is not None:
        amount = f"{figure(total.length_mm / MM_IN[unit])} {unit}"
    elif total.area_mm2 is not None:
        amount = f"{figure(total.area_mm2 / MM_IN[unit] ** 2)} {unit}²"
    else:
        return class_cell(cls), f"{total.count:,}", "no scale" if total.count else "none found"
    return (
        class_cell(cls),
        f"{total.count:,}",
        f"over {amount}" if total.without_scale else f"{amount} in all",
    )


def _caution(facts: Facts) -> Block:
    report = facts.report
    limits = "Photos show only the surface, and only where they were taken."
    if all(map(is_reviewed, report.photos)):
        return blocks.paragraph(f"{review_in_words(facts)} {limits}")
    unreviewed = sum(entry.status == "unreviewed" for entry in report.register)
    title = "Not every photo has been reviewed by a person"
    if unreviewed:
        title = f"{unreviewed:,} of {counted(len(report.register), 'defect')} not reviewed by a person"
    return blocks.notice(
        title,
        "A model misses some damage, and takes some stains, joints and shadows for damage. What no person "
        "has checked is marked “unreviewed”, and a photo without findings does not prove that the concrete "
        f"is sound. {review_in_words(facts)} {limits}",
    )
