"""The tables of docs/measuring.md.

measuring.py drawn FOLDER       cracks drawn on the photos of sound concrete in FOLDER
measuring.py marker FOLDER      markers drawn on them
measuring.py real FILE.json...  datasets with pixel-tight crack labels
"""

import io
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from PIL import Image

from damage_inst import load_dataset
from damage_inst.core.classes import CRACK
from damage_inst.core.defect import Box, Mask, distance_to, from_mask, paint
from damage_inst.core.thinning import thin
from damage_inst.evaluation.tables import Table
from damage_inst.io.photos import Pixels, find_photos, read_photo
from damage_inst.measure.marker_scale import find_marker
from damage_inst.measure.measures import Measures, measure_defect
from damage_inst.synthetic import gauges

CRACKS = 30  # of each row, each under three outlines
WIDTHS = [(w, w) for w in (1, 2, 3, 4, 6, 12, 25, 60, 120, 200)] + [(3, 9, 3)]


class Reading(NamedTuple):
    true: float
    value: float | None
    uncertainty: float | None
    is_bound: bool | None


def share(outcomes: Sequence[bool]) -> str:
    return f"{np.mean(outcomes):.0%}" if outcomes else "–"


def surface(rng: Generator, photos: Sequence[Path], side: int) -> Pixels:
    tile = read_photo(photos[int(rng.integers(len(photos)))])
    return np.pad(tile, ((0, side), (0, side), (0, 0)), "reflect")[:side, :side]


def drawn_cracks(
    rng: Generator, photos: Sequence[Path], widths: Sequence[float]
) -> Iterator[tuple[Reading, Reading]]:
    """The mean and the maximum width of each crack: under a line, a tight mask and a loose one."""
    widest = max(widths)
    length = max(400, 4 * widest)
    side = int(length + max(112, 2.5 * widest))
    for degrees in np.linspace(0, 180, CRACKS, endpoint=False):
        stroke = gauges.winding_stroke(rng, (side / 2, side / 2), length, widths, degrees)
        darkness, blur = rng.uniform(0.45, 0.8), rng.uniform(0.5, 1.1)
        pixels, tight = gauges.gauge_crack(surface(rng, photos, side), [stroke], darkness, blur, 0)
        line = gauges.traced([stroke], pixels.shape, (rng.uniform(-0.2, 0.2, 2) * min(widths)).tolist())
        for outline in (line, tight, tight.widened(int(rng.uniform(2, 7) + widest / 10))):
            measures = measure_defect(outline, pixels)
            px = measures.px
            yield (
                Reading(
                    stroke.widths.mean(),
                    px.width_mean,
                    px.width_mean_uncertainty,
                    measures.width_mean_is_bound,
                ),
                Reading(widest, px.width_max, px.width_max_uncertainty, measures.width_max_is_bound),
            )


def reading_cells(readings: Sequence[Reading]) -> list[str]:
    exact = [(true, abs(value - true), doubt) for true, value, doubt, _ in readings if value and doubt]
    bounds = [value >= true for true, value, _, is_bound in readings if value and is_bound]
    return [
        f"{np.median([error for _, error, _ in exact]):.2f}" if exact else "–",
        share([error <= max(0.2, 0.03 * true) for true, error, _ in exact]),
        share([error <= doubt for _, error, doubt in exact]),
        f"{len(bounds)} ({sum(bounds)})",
    ]


def drawn(folder: Path) -> Table:
    rng, photos = np.random.default_rng(0), find_photos(folder)
    cases = {
        f"{widths[0]} px" if len(widths) == 2 else "3 to 9 to 3 px": list(drawn_cracks(rng, photos, widths))
        for widths in WIDTHS
    }
    cases["All from 3 px"] = [pair for pairs in cases.values() for pair in pairs if pair[0].true >= 3]
    rows = []
    for name, pairs in cases.items():
        means, maxima = zip(*pairs, strict=True)
        rows.append(
            [name, *reading_cells(means), *reading_cells(maxima), str(sum(not m.value for m in means))]
        )
    cells = ["error, px", "close", "covered", "bounds (true)"]
    header = ["Crack", f"Mean: {cells[0]}", *cells[1:], f"Max: {cells[0]}", *cells[1:], "Unknown"]
    return Table(f"Widths of {CRACKS} drawn cracks a row, each under three outlines", header, rows)


def marker_errors(rng: Generator, pixels: Pixels, to_photo: np.ndarray, barrel: float) -> np.ndarray:
    """The error of short lengths all over the photo, and their stated uncertainty, as (lengths, 2)."""
    scale = find_marker(gauges.distorted(pixels, barrel) if barrel else pixels, 100)
    assert scale is not None
    starts = rng.uniform((100, 100), (2900, 1900), (50, 2))
    ends = np.array([starts, starts + rng.normal(0, 50, starts.shape)])
    on_wall = cv2.perspectiveTransform(
        gauges.undistorted(ends, pixels.shape, barrel), np.linalg.inv(to_photo)
    )
    measured = np.linalg.norm(scale.to_mm(ends[0] + 0.5) - scale.to_mm(ends[1] + 0.5), axis=1)
    errors = np.abs(measured / np.linalg.norm(on_wall[0] - on_wall[1], axis=1) - 1)
    return np.column_stack([errors, scale.uncertainties(starts)])


def marker(folder: Path) -> Table:
    rng, photos, rows = np.random.default_rng(0), find_photos(folder), []
    views = [
        ("in a corner", (-5.5, -3.6), 5),
        *(("near the middle", (-2.2, -0.6), tilt) for tilt in (0, 30, 45)),
    ]
    for place, at, tilt in views:
        scenes = [
            gauges.tilted_marker(surface(rng, photos, 512), 0.4, 100, tilt, turn, at)
            for turn in (20, 110, 245, 315)
        ]
        for barrel in (0, 0.02):
            errors, doubts = np.vstack([marker_errors(rng, *scene, barrel) for scene in scenes]).T
            figures = [f"{100 * value:.1f}" for value in (errors.mean(), errors.max(), doubts.mean())]
            rows.append(
                [f"{place}, tilted {tilt}°", f"{barrel:.0%}", *figures, share(list(errors <= doubts))]
            )
    header = ["Marker", "Barrel", "Mean error, %", "Worst, %", "Stated, ± %", "Covered"]
    return Table("Length errors all over the photo, with a marker", header, rows)


def variants(pixels: Pixels, mask: Mask) -> list[tuple[Pixels, Mask]]:
    """The same crack: cropped by 5×3 px, turned, recompressed, and under a line and a loose mask."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=80)
    return [
        (pixels[3:, 5:], mask[3:, 5:]),
        (np.rot90(pixels), np.rot90(mask)),
        (read_photo(file), mask),
        (pixels, thin(mask)),
        (pixels, distance_to(mask) <= 4),
    ]


def is_steady(before: Measures, pixels: Pixels, mask: Mask) -> bool:
    defect = from_mask(CRACK, mask)
    a, b = before.px.width_max, defect and measure_defect(defect, np.ascontiguousarray(pixels)).px.width_max
    return abs(a - b) <= max(0.5, 0.1 * a) if a and b else a == b


def real_column(file: Path) -> dict[str, str]:
    """Figures for the largest crack of each photo."""
    steady, means, maxima, unknown, bounds, doubts, seconds = [], [], [], [], [], [], []
    for entry in (entry for entry in load_dataset(file).entries if entry.defects()):
        pixels, crack = entry.pixels(), max(entry.defects(), key=lambda defect: defect.area)
        start = time.process_time()
        measures = measure_defect(crack, pixels)
        seconds.append(time.process_time() - start)
        mask, px = paint([crack], Box.of(pixels)), measures.px
        steady.append([is_steady(measures, *variant) for variant in variants(pixels, mask)])
        unknown.append(px.width_max is None)
        if not (px.width_max and px.width_mean and px.length):
            continue
        bounds.append(bool(measures.width_max_is_bound))
        if px.width_max_uncertainty:
            doubts.append(px.width_max_uncertainty / px.width_max)
            maxima.append(px.width_max / np.quantile(2 * distance_to(~mask)[thin(mask)] - 1, 0.95))
        if not measures.width_mean_is_bound:
            means.append(px.width_mean / (crack.area / px.length))

    def quartiles(ratios: ArrayLike) -> str:
        return "{1:.2f} ({0:.2f} to {2:.2f})".format(
            *np.quantile(np.asarray(ratios, float), [0.25, 0.5, 0.75])
        )

    changes = [
        "a 5×3 px crop",
        "a quarter turn",
        "JPEG at quality 80",
        "a line for a mask",
        "a mask 4 px looser",
    ]
    return {
        "Cracks": str(len(steady)),
        **{
            f"Maximum steady under {name}": share(each)
            for name, each in zip(changes, zip(*steady, strict=True), strict=True)
        },
        "Maximum steady under all of the first three": share([all(each[:3]) for each in steady]),
        "Mean width ÷ the label's: median (quartiles)": quartiles(means),
        "Maximum width ÷ the label's": quartiles(maxima),
        "Uncertainty of the maximum, median": f"± {np.median(doubts):.0%}",
        "Maximum is only a bound": share(bounds),
        "Width unknown": share(unknown),
        "Time for a crack, mean": f"{1000 * np.mean(seconds):.0f} ms",
    }


def real(files: Sequence[Path]) -> Table:
    columns = [real_column(file) for file in files]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return Table("The largest crack of each photo", ["", *(file.stem for file in files)], rows)


if __name__ == "__main__":
    part, paths = sys.argv[1], [Path(each) for each in sys.argv[2:]]
    print((real(paths) if part == "real" else {"drawn": drawn, "marker": marker}[part](paths[0])).markdown())
