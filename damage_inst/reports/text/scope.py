"""What was looked for, in which photos, how good they were, and what a person has checked."""

from collections import defaultdict

from damage_inst.reports.data import ReportedPhoto
from damage_inst.reports.text import blocks
from damage_inst.reports.text.blocks import Block, Column, Section, classes_in_words, listed, photo_numbers
from damage_inst.reports.text.facts import Facts, is_reviewed
from damage_inst.reports.units import counted


def review_in_words(facts: Facts) -> str:
    photos, register = facts.report.photos, facts.report.register
    reviewed = sum(map(is_reviewed, photos))
    checked = sum(entry.status != "unreviewed" for entry in register)
    if reviewed == len(photos):
        return "A person has reviewed every photo in full."
    if not reviewed and not checked:
        return "No photo has been reviewed in full."
    return (
        f"A person has reviewed {reviewed:,} of {counted(len(photos), 'photo')} in full, "
        f"and has checked {checked:,} of {counted(len(register), 'defect')}."
    )


def scope(facts: Facts) -> Section:
    report = facts.report
    rejected = sum(photo.rejected for photo in report.photos)
    sentences = [
        f"The photos were searched for {classes_in_words(report.classes)}. Damage of any other kind "
        f"is not in this report. The findings come from {report.source}.",
        review_in_words(facts),
    ]
    if rejected:
        sentences.append(f"The report leaves out {counted(rejected, 'finding')} that a person rejected.")
    content = [blocks.paragraph(" ".join(sentences)), _by_element(facts)]
    poor = [(number, photo) for number, photo in enumerate(report.photos, 1) if photo.faults]
    if rows := [blocks.row(str(number), f"{photo.name}: {listed(photo.faults)}") for number, photo in poor]:
        title, columns = (
            "Photos to take again",
            [Column("No.", 1), Column("Photo, and why it is too poor", 12)],
        )
        content += [blocks.heading(title), blocks.table(title, columns, rows)]
    if rows := [blocks.row(remark, photo_numbers(numbers)) for remark, numbers in _remarks(facts).items()]:
        columns = [Column("Remark", 3), Column("Applies to", 2)]
        content += [
            blocks.heading("Remarks on the photos"),
            blocks.table("Remarks on the photos", columns, rows),
        ]
    if rows := [blocks.row(failure) for failure in report.failures]:
        columns = [Column("File, and the cause", 1)]
        content += [blocks.heading("Files not inspected"), blocks.table("Files not inspected", columns, rows)]
    return Section("scope", "What was inspected", content)


def _by_element(facts: Facts) -> Block:
    groups: dict[str, list[ReportedPhoto]] = defaultdict(list)
    for photo in facts.report.photos:
        groups[photo.element].append(photo)
    titles = ("Photos", "Without findings", "Too poor", "Without scale", "Reviewed in full")
    columns = [
        Column("Element", 30),
        *(Column(t, 11, True) for t in titles),
        Column("Finest crack", 13, True),
    ]
    rows = []
    for element in facts.elements:
        photos = groups[element]
        counts = (
            len(photos),
            sum(not photo.findings for photo in photos),
            sum(bool(photo.faults) for photo in photos),
            sum(photo.scale is None for photo in photos),
            sum(map(is_reviewed, photos)),
        )
        finest = facts.finest_crack([photo for photo in photos if not photo.faults])
        rows.append(blocks.row(facts.element_name(element), *(f"{count:,}" for count in counts), finest))
    return blocks.table("Photos by element", columns, rows)


def _remarks(facts: Facts) -> dict[str, list[int]]:
    """Each sentence, with the numbers of the photos that it is true of. The gravest come first."""
    report = facts.report
    remarks: list[tuple[int, str, int]] = []  # rank, sentence, photo
    for number, photo in enumerate(report.photos, 1):
        own = [(3, remark) for remark in photo.remarks]
        if lacking := [cls for cls in report.classes if cls not in photo.looked_for]:
            own.append((1, f"Not searched for {classes_in_words(lacking)}."))
        if photo.masked:
            own.append((1, "A part is masked out, and was not inspected."))
        if photo.scale is None:
            own.append((2, "No scale, so sizes are in pixels, and add to no length, area or grade."))
        if not photo.findings:
            own.append((5, "No findings."))
        remarks += [(rank, sentence, number) for rank, sentence in own]
    for name, reason in report.layout.apart:
        if name in facts.photo_numbers:
            remarks.append(
                (4, f"On no crack map, so damage may count twice. {reason}", facts.photo_numbers[name])
            )
    for surface in report.layout.surfaces:
        numbers = [facts.photo_numbers[name] for name in surface.photos if name in facts.photo_numbers]
        remarks += [(3, remark, number) for remark in surface.remarks for number in numbers]
    grouped = defaultdict(list)
    for _, sentence, number in sorted(remarks, key=lambda each: each[0]):
        grouped[sentence].append(number)
    return grouped


def photo_table(facts: Facts) -> Block:
    """Every photo, with or without findings."""
    columns = [
        *(Column("No.", 5), Column("Photo", 30), Column("Size of a pixel", 10, True)),
        *(Column("Scale from", 28), Column("Finest crack", 9, True), Column("Findings", 9.5, True)),
        *(Column("Reviewed", 11.5), Column("Faults", 12)),
    ]
    rows = [
        blocks.row(
            str(number),
            photo.name,
            facts.units.width(photo.scale.mm_per_px) if photo.scale else "no scale",
            photo.scale.origin if photo.scale else "",
            facts.finest_crack([photo]),
            f"{len(photo.findings):,}" if photo.findings else "none",
            "in full" if is_reviewed(photo) else "in part" if _is_begun(photo) else "no",
            ", ".join(photo.faults),
        )
        for number, photo in enumerate(facts.report.photos, 1)
    ]
    return blocks.table("List of photos", columns, rows)


def _is_begun(photo: ReportedPhoto) -> bool:
    return bool(photo.reviewed or photo.rejected or any(f.status != "unreviewed" for f in photo.findings))
