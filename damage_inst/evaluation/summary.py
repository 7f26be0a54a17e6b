"""From the counts of many photos to the figures of `metrics.json`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean, median
from typing import Any

from damage_inst.core.classes import REBAR, SPALLING, DamageClass, in_order
from damage_inst.evaluation.average_precision import average_precision
from damage_inst.evaluation.counts import ClassCounts, PhotoCounts, Protocol
from damage_inst.evaluation.slender import WIDTH_BANDS, SizePair
from damage_inst.evaluation.sweep import THRESHOLDS, Levels, best_f1, sweep
from damage_inst.evaluation.tally import Tally, ratio

FORMAT_VERSION = 1
PURPOSES = ("localization", "segmentation")
RATIOS = ("precision", "recall")


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are defined."""
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None


def average_rows(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Kim & Cho's averages: means over photos, not ratios of pooled counts."""
    return {
        purpose: {name: mean(row[purpose][name] for row in rows) for name in RATIOS} for purpose in PURPOSES
    }


def group_of(classes: Iterable[DamageClass]) -> str:
    """The block of Table 1 for a photo whose truth holds these classes."""
    kinds = {"spalling/rebar" if cls in {SPALLING, REBAR} else cls.name for cls in classes}
    return "collocated" if len(kinds) > 1 else kinds.pop() if kinds else "no damage"


def summarise(photos: Sequence[PhotoCounts], protocol: Protocol) -> dict[str, Any]:
    """The figures of `photos`, which were counted under `protocol`, less the intervals."""
    rows = [photo_row(photo) for photo in photos]
    classes = {
        cls.name: _class_figures(cls, [photo.classes[cls] for photo in photos if cls in photo.classes])
        for cls in in_order(cls for photo in photos for cls in photo.classes)
    }
    pooled_background = sum((photo.background for photo in photos), Tally())
    background = {"iou": pooled_background.iou, "f1": pooled_background.f1}
    groups = sorted(
        {row["group"] for row in rows}, key=lambda name: (name in {"collocated", "no damage"}, name)
    )
    return {
        "format_version": FORMAT_VERSION,
        "protocol": asdict(protocol),
        "overall": {
            **average_rows(rows),
            "accuracy": ratio(sum(p.correct_pixels for p in photos), sum(p.all_pixels for p in photos)),
            "mean_iou": mean(each["iou"] for each in (background, *classes.values())),
            "mean_f1": mean(each["f1"] for each in (background, *classes.values())),
            "damage_iou": mean(each["iou"] for each in classes.values()),
            **{key: mean(each[key] for each in classes.values()) for key in ("ap", "ap50", "ap75")},
            "photos_with_findings": mean(any(c.pixels.predicted for c in p.classes.values()) for p in photos),
        },
        "background": background,
        "classes": classes,
        "groups": {group: average_rows([row for row in rows if row["group"] == group]) for group in groups},
        "confusion": _confusion(photos),
        "photos": rows,
    }


def _ratios(tallies: Iterable[Tally]) -> dict[str, float | None]:
    total = sum(tallies, Tally())
    return {"precision": total.precision, "recall": total.recall}


def photo_row(photo: PhotoCounts) -> dict[str, Any]:
    return {
        "photo": photo.name,
        "group": group_of(cls for cls, counts in photo.classes.items() if counts.pixels.true),
        "localization": _ratios(counts.masks for counts in photo.classes.values()),
        "segmentation": _ratios(counts.pixels for counts in photo.classes.values()),
        "classes": {cls.name: _photo_figures(counts) for cls, counts in photo.classes.items()},
    }


def _photo_figures(counts: ClassCounts) -> dict[str, Any]:
    return {
        "true_pixels": counts.pixels.true,
        "predicted_pixels": counts.pixels.predicted,
        "shared_pixels": counts.pixels.right,
        **_ratios([counts.pixels]),
        "iou": counts.pixels.iou,
        "f1": counts.pixels.f1,
        "tolerant_f1": counts.near_pixels.f1,
        "cl_iou": counts.centreline.iou,
        "best_f1": None if counts.levels is None else best_f1(counts.levels),
        "false_defects": counts.false_defects,
    }


def _confusion(photos: Sequence[PhotoCounts]) -> dict[str, Any]:
    """Pixels, in a row for each true class and a column for each predicted one."""
    total = sum((photo.confusion for photo in photos), Counter())
    order = [None, *in_order(cls for photo in photos for cls in photo.classes)]
    return {
        "classes": [cls.name if cls else "background" for cls in order],
        "pixels": [[total[true, predicted] for predicted in order] for true in order],
    }


def _class_figures(cls: DamageClass, photos: Sequence[ClassCounts]) -> dict[str, Any]:
    pixels = sum((photo.pixels for photo in photos), Tally())
    near_pixels = sum((photo.near_pixels for photo in photos), Tally())
    return {
        "iou": pixels.iou,
        "f1": pixels.f1,
        "cl_iou": sum((photo.centreline for photo in photos), Tally()).iou if cls.slender else None,
        "segmentation": _ratios([pixels]),
        "localization": _ratios(photo.masks for photo in photos),
        "one_to_one": _ratios(photo.matches for photo in photos),
        "false_defects_per_photo": mean(photo.false_defects for photo in photos),
        **average_precision(photos),
        **_sweep_figures([photo.levels for photo in photos]),
        "tolerant": {
            **_ratios([near_pixels]),
            "f1": near_pixels.f1,
            **_sweep_figures([photo.near_levels for photo in photos]),
        },
        "recall_by_width": _recall_by_width(photos) if cls.slender else None,
        "size_errors": _size_errors([pair for photo in photos for pair in photo.sizes]),
    }


def _sweep_figures(photos: Sequence[Levels | None]) -> dict[str, Any]:
    levels = [each for each in photos if each is not None]
    if not levels:
        return dict.fromkeys(("ods", "ods_threshold", "ois", "ois_pooled", "curve"))
    figures = asdict(sweep(levels))
    curve = {"threshold": THRESHOLDS.tolist(), **{name: figures.pop(name) for name in RATIOS}}
    return {**figures, "curve": curve}


def _recall_by_width(photos: Sequence[ClassCounts]) -> dict[str, Any]:
    totals = (sum(band, Tally()) for band in zip(*(photo.by_width for photo in photos), strict=True))
    return {
        band: {"recall": total.recall, "centreline_pixels": total.true}
        for band, total in zip(WIDTH_BANDS, totals, strict=True)
    }


def _size_errors(pairs: Sequence[SizePair]) -> dict[str, Any] | None:
    if not pairs:
        return None
    lengths = [(pair.true.length, pair.predicted.length) for pair in pairs]
    widths = [(pair.true.width, pair.predicted.width) for pair in pairs]
    return {"defects": len(pairs), "length": _errors(lengths), "width": _errors(widths)}


def _errors(pairs: Sequence[tuple[float, float]]) -> dict[str, float]:
    """Of (true, predicted) sizes. A positive bias is a prediction that is too large."""
    return {
        "bias_px": fmean(predicted - true for true, predicted in pairs),
        "mean_absolute_px": fmean(abs(predicted - true) for true, predicted in pairs),
        "median_relative": median(abs(predicted - true) / true for true, predicted in pairs),
    }
