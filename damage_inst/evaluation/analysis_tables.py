"""The tables that go beyond the two papers': intervals, comparisons, thresholds, confusion and sizes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from damage_inst.evaluation.intervals import RESAMPLES, Key, look_up
from damage_inst.evaluation.slender import WIDTH_BANDS
from damage_inst.evaluation.summary import PURPOSES, RATIOS
from damage_inst.evaluation.tables import UNDEFINED, Table, fraction

Metrics = Mapping[str, Any]  # what `metrics.json` holds


def analysis_tables(metrics: Metrics) -> dict[str, Table]:
    """By file name, those tables of one contender that have anything to show."""
    tables = {
        "intervals": interval_table(metrics),
        "thresholds": threshold_table(metrics),
        "confusion": confusion_table(metrics),
        "widths": width_table(metrics),
        "sizes": size_table(metrics),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _headlines(contenders: Sequence[Metrics]) -> Iterator[tuple[str, Key]]:
    """The title and the place of each headline figure that any of them has."""
    figures: dict[str, Key] = {"Mean damage IoU": ("overall", "damage_iou")}
    figures |= {f"{p.capitalize()} {name}": ("overall", p, name) for p in PURPOSES for name in RATIOS}
    within = f"F1 within {contenders[0]['protocol']['pixel_tolerance']:g} px"
    own = {
        "IoU": ["iou"],
        "F1": ["f1"],
        within: ["tolerant", "f1"],
        "clIoU": ["cl_iou"],
        "ODS": ["ods"],
        "OIS": ["ois"],
    }
    for name in contenders[0]["classes"]:
        figures |= {f"{name.capitalize()} {title}": ("classes", name, *key) for title, key in own.items()}
    return ((t, key) for t, key in figures.items() if any(look_up(m, key) is not None for m in contenders))


def _span(bounds: Sequence[float] | None, sign: str = "") -> str:
    return f"{bounds[0]:{sign}.3f} to {bounds[1]:{sign}.3f}" if bounds else UNDEFINED


def _method(metrics: Metrics) -> str:
    sources = metrics["protocol"]["source_photos"]
    if sources < 2:
        return "One source photo gives no interval."
    return f"Intervals are percentiles of {RESAMPLES:,} resamples of the {sources:,} source photos."


def interval_table(metrics: Metrics) -> Table:
    rows = [
        [title, fraction(look_up(metrics, key), 3), _span(look_up(metrics["intervals"], key))]
        for title, key in _headlines([metrics])
    ]
    return Table("With 95% intervals", ["Figure", "Value", "Interval"], rows, _method(metrics))


def comparison_table(comparison: Mapping[str, Any]) -> Table:
    """A column for each contender, and one for each later one's paired difference from the first."""
    models, differences = comparison["models"], comparison["differences"]
    first, contenders = comparison["baseline"], list(models.values())

    def score(metrics: Metrics, key: Key) -> str:
        value, bounds = fraction(look_up(metrics, key), 3), look_up(metrics["intervals"], key)
        return f"{value} ({_span(bounds)})" if bounds else value

    def change(difference: Mapping[str, Any] | None) -> str:
        if difference is None:
            return UNDEFINED
        value, bounds = f"{difference['value']:+.3f}", difference["interval"]
        mark = " †" if bounds and not bounds[0] <= 0 <= bounds[1] else ""
        return f"{value} ({_span(bounds, '+')}){mark}" if bounds else value

    rows = [
        [
            title,
            *(score(m, key) for m in contenders),
            *(change(look_up(d, key)) for d in differences.values()),
        ]
        for title, key in _headlines(contenders)
    ]
    for title, name, digits in (("File, MB", "megabytes", 1), ("Seconds a photo", "seconds_per_photo", 3)):
        costs = [fraction(comparison["costs"][model][name], digits) for model in models]
        rows.append([title, *costs, *[UNDEFINED] * len(differences)])
    header = ["Figure", *models, *(f"{name} - {first}" for name in differences)]
    note = f"{_method(contenders[0])} Differences are paired, and † marks a 95% interval that excludes 0."
    return Table("Comparison", header, rows, note)


def threshold_table(metrics: Metrics) -> Table:
    pixels = metrics["protocol"]["pixel_tolerance"]
    rows = [
        [
            name,
            tolerance,
            fraction(each["f1"], 3),
            fraction(each["ods"], 3),
            fraction(each["ods_threshold"], 2),
        ]
        + [fraction(each[key], 3) for key in ("ois", "ois_pooled")]
        for name, figures in metrics["classes"].items()
        for tolerance, each in (("0", figures), (f"{pixels:g}", figures["tolerant"]))
        if each["ods"] is not None
    ]
    header = ["Class", "Tolerance, px", "F1", "ODS", "ODS threshold", "OIS", "Pooled OIS"]
    note = (
        f"From the {metrics['protocol']['swept']}. ODS and OIS choose their thresholds on these very photos."
    )
    return Table("Over all thresholds", header, rows, note)


def confusion_table(metrics: Metrics) -> Table:
    names, pixels = metrics["confusion"]["classes"], metrics["confusion"]["pixels"]
    rows = [[name, *map(str, row)] for name, row in zip(names, pixels, strict=True)]
    note = "A row is a true class, and a column a predicted one. A slender class lies on top of others."
    return Table("Confusion, in pixels", ["Truth", *names], rows, note)


def width_table(metrics: Metrics) -> Table:
    rows = [
        [name, *(fraction(bands[band]["recall"], 3) for band in WIDTH_BANDS)]
        for name, figures in metrics["classes"].items()
        if (bands := figures["recall_by_width"])
    ]
    pixels = metrics["protocol"]["pixel_tolerance"]
    note = (
        f"The share of the true centreline within {pixels:g} px of a prediction, by the label's width there."
    )
    return Table("Recall by width", ["Class", *(f"{band} px" for band in WIDTH_BANDS)], rows, note)


def size_table(metrics: Metrics) -> Table:
    rows = [
        [name, size, str(errors["defects"])]
        + [fraction(errors[size][key], 2) for key in ("bias_px", "mean_absolute_px", "median_relative")]
        for name, figures in metrics["classes"].items()
        if (errors := figures["size_errors"])
        for size in ("length", "width")
    ]
    header = ["Class", "Size", "Defects", "Bias, px", "Mean error, px", "Median error, share"]
    return Table("Errors of size", header, rows, "Of the outlines, against the labels that they overlap.")


def photo_table(metrics: Metrics) -> Table:
    """A row for each photo and class."""
    names = list(next(iter(metrics["photos"][0]["classes"].values())))
    rows = [
        [photo["photo"], photo["source"], name, *(_cell(figures[key]) for key in names)]
        for photo in metrics["photos"]
        for name, figures in photo["classes"].items()
    ]
    return Table("By photo", ["photo", "source", "class", *names], rows)


def _cell(value: float | None) -> str:
    return str(value) if isinstance(value, int) else fraction(value)
