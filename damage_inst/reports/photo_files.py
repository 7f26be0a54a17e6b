"""The files of each photo that go with the page: a preview, the outlines, and sharp tiles at its defects.

The PDF is made from them too, so it decodes no original and needs none. Outlines and tiles are JSON in
a script, because a page that is opened from a disk may load scripts and may not read files.
"""

import base64
import io
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from damage_inst.core.classes import IGNORED
from damage_inst.core.defect import Box, Defect, Points
from damage_inst.core.errors import reading
from damage_inst.io.files import write_text
from damage_inst.io.photos import Pixels
from damage_inst.reports.data import ReportedFinding, ReportedPhoto

PAGE_DATA = "photos"  # their folder, in the results
PREVIEW_SIDE = 1600  # pixels on the longer side
TILE = 256  # pixels a side, at the photo's own resolution
SHARP_MARGIN = 128  # pixels around a defect that are sharp too

Tiles = dict[str, str]  # from a tile's "column,row" to its JPEG file in base 64

_TILE_QUALITY = 80
_REDUCTIONS = ((1 / 4, cv2.IMREAD_REDUCED_COLOR_4), (1 / 2, cv2.IMREAD_REDUCED_COLOR_2))
_CELL = 16  # pixels a side of the grid on which tiles are chosen
_OUTLINE_TOLERANCE = 0.8  # pixels


@dataclass(frozen=True)
class Drawn:
    """What is drawn of a finding, in its photo's pixels."""

    rings: list[Points]
    centrelines: list[Points]
    anchor: tuple[float, float]  # a point on it, for its number


@dataclass(frozen=True)
class PhotoFiles:
    folder: Path  # the results
    key: str

    @property
    def preview(self) -> Path:
        return self.folder / PAGE_DATA / f"{self.key}.jpg"

    @property
    def shapes(self) -> Path:
        return self.folder / PAGE_DATA / f"{self.key}.js"

    @property
    def sharp(self) -> Path:
        return self.folder / PAGE_DATA / f"{self.key}-sharp.js"

    def write_shapes(self, photo: ReportedPhoto) -> None:
        """Write the outlines of `photo`, whose files these are."""
        masked = [ring for outline in photo.masked for ring in simple_rings(outline.to_defect(IGNORED))]
        findings = {finding.id: _shape(finding) for finding in photo.findings}
        _write_script(self.shapes, {"findings": findings, "masked": _flat(masked)})

    def read_shapes(self) -> tuple[dict[str, Drawn], list[Points]]:
        """The findings by their ids, and the rings of the regions that are masked out."""
        shapes = json.loads(script_json(self.shapes))
        findings = {
            finding: Drawn(_points(shape["rings"]), _points(shape["centrelines"]), tuple(shape["anchor"]))
            for finding, shape in shapes["findings"].items()
        }
        return findings, _points(shapes["masked"])

    def write_tiles(self, tiles: Tiles) -> None:
        """Replace the sharp tiles with `tiles`."""
        _write_script(self.sharp, dict(sorted(tiles.items())))

    def read_tiles(self) -> Tiles:
        """Empty if there are none, or if their file is damaged; they can be cut again."""
        try:
            return dict(json.loads(script_json(self.sharp)))
        except (FileNotFoundError, ValueError):
            return {}

    def crops(self, size: tuple[int, int], views: Sequence[tuple[Box, int]]) -> list[Pixels]:
        """Parts of a photo of `size`, as sharp as its files allow. A view is a box and a width to come."""
        finest = max(width / box.shape[1] for box, width in views)
        preview = read_jpeg(self.preview, finest * size[0] / preview_width(size))
        shrunk = preview.shape[1] / size[0]
        tiles = self.read_tiles() if any(width > box.shape[1] * shrunk for box, width in views) else {}
        crops = []
        for box, width in views:
            wanted = min(width / box.shape[1], 1)
            # Tiles must fall on whole pixels, so they are laid at a scale that is a power of two.
            scale = 2.0 ** int(np.ceil(np.log2(wanted))) if wanted > shrunk else shrunk
            canvas = _from_preview(preview, size, box, scale)
            if wanted > shrunk:
                _lay_tiles(canvas, tiles, box, scale)
            height = max(round(width * box.shape[0] / box.shape[1]), 1)
            blend = cv2.INTER_AREA if width < canvas.shape[1] else cv2.INTER_CUBIC
            crops.append(cv2.resize(canvas, (width, height), interpolation=blend))
        return crops


def read_jpeg(path: Path, scale: float = 1) -> Pixels:
    """A JPEG file of our own, at about `scale` times its size or more. Smaller is several times faster."""
    flag = next((flag for shrunk, flag in _REDUCTIONS if scale <= 1.15 * shrunk), cv2.IMREAD_COLOR)
    with reading(path):
        data = np.frombuffer(path.read_bytes(), np.uint8)
        if not len(data) or (decoded := cv2.imdecode(data, flag)) is None:
            raise ValueError("is damaged. Delete it, and it is made again.")
    pixels: Pixels = cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB, decoded)
    return pixels


def _from_preview(preview: Pixels, size: tuple[int, int], box: Box, scale: float) -> Pixels:
    across, down = preview.shape[1] / size[0], preview.shape[0] / size[1]
    to_preview = np.array(
        [  # OpenCV counts from the centre of the first pixel
            [across / scale, 0, (box.x0 + 0.5 / scale) * across - 0.5],
            [0, down / scale, (box.y0 + 0.5 / scale) * down - 0.5],
        ]
    )
    sides = [max(round(side * scale), 1) for side in box.shape[::-1]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    canvas: Pixels = cv2.warpAffine(preview, to_preview, sides, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return canvas


def _lay_tiles(canvas: Pixels, tiles: Tiles, box: Box, scale: float) -> None:
    for name, packed in tiles.items():
        place = _tile_box(name)
        if not all(place.within(box).shape):
            continue
        tile = np.asarray(Image.open(io.BytesIO(base64.b64decode(packed))).reduce(round(1 / scale)))
        x, y = round((place.x0 - box.x0) * scale), round((place.y0 - box.y0) * scale)
        part = Box(x, y, x + tile.shape[1], y + tile.shape[0]).within(Box.of(canvas))
        if all(part.shape):
            canvas[part.slices()] = tile[part.slices(x, y)]


def picture_missing(name: str) -> str:
    """What to tell a user about the photo or map `name`."""
    return f"{name}: its picture is missing. Give `damage-inst inspect` the photos' folder again."


def preview_width(size: tuple[int, int]) -> float:
    """Of a photo of `size`."""
    return size[0] * min(PREVIEW_SIDE / max(size), 1)


def needs_tiles(size: tuple[int, int]) -> bool:
    """Whether a photo of `size` is finer than its preview."""
    return max(size) > PREVIEW_SIDE


def tiles_at(outlines: Iterable[Sequence[Points]], size: tuple[int, int]) -> set[str]:
    """The names of the tiles that cover `outlines`, each a defect's rings, in a photo of `size`."""
    columns, rows = (-(-side // TILE) for side in size)
    cells = TILE // _CELL
    grid = np.zeros((rows * cells, columns * cells), np.uint8)
    for rings in outlines:
        coarse = [(ring // _CELL).astype(np.int32) for ring in rings]
        cv2.fillPoly(grid, coarse, 1)
    grid = cv2.dilate(grid, np.ones((2 * SHARP_MARGIN // _CELL + 1,) * 2, np.uint8))
    used = grid.reshape(rows, cells, columns, cells).any(axis=(1, 3))
    return {f"{column},{row}" for row, column in np.argwhere(used).tolist()}


def cut_tiles(pixels: Pixels, names: Collection[str]) -> Tiles:
    """The tiles with these `names`, from the photo `pixels`."""
    tiles = {}
    for name in names:
        part = cv2.cvtColor(pixels[_tile_box(name).slices()], cv2.COLOR_RGB2BGR)
        _, jpeg = cv2.imencode(".jpg", part, [cv2.IMWRITE_JPEG_QUALITY, _TILE_QUALITY])
        tiles[name] = base64.b64encode(jpeg).decode()
    return tiles


def _tile_box(name: str) -> Box:
    column, row = map(int, name.split(","))
    return Box(column * TILE, row * TILE, (column + 1) * TILE, (row + 1) * TILE)


def simple_rings(defect: Defect) -> list[Points]:
    """The outer edges and holes of `defect`, with as few corners as a drawing needs."""
    simple = [cv2.approxPolyDP(ring, _OUTLINE_TOLERANCE, True)[:, 0] for ring in defect.outlines]
    pairs = zip(simple, defect.outlines, strict=True)
    return [(fewer if len(fewer) >= 3 else ring).astype(float) for fewer, ring in pairs]


def svg_path(lines: Iterable[Points], closed: bool) -> str:
    """SVG's path data for `lines`, to a tenth of a unit."""
    end = "Z" if closed else ""
    return "".join("M" + " ".join(map(str, line)) + end for line in _flat(lines))


def _shape(finding: ReportedFinding) -> dict[str, Any]:
    rings, lines = simple_rings(finding.mask()), finding.lines()
    widest = finding.fields.get("widest_x"), finding.fields.get("widest_y")
    if lines.centrelines:
        longest = max(lines.centrelines, key=lambda line: np.ptp(line, axis=0).max())
        anchor = (longest[(len(longest) - 1) // 2] + longest[len(longest) // 2]) / 2
    else:  # its top right, where a number goes by choice
        corners = np.concatenate(rings)
        anchor = corners[np.argmax(corners[:, 0] - corners[:, 1])]
    return {
        "box": finding.outline.box,
        "rings": _flat(rings),
        "centrelines": _flat(lines.centrelines),
        "anchor": anchor.round(1).tolist(),
        "widest": None if None in widest else widest,
        "profile": [branch.tolist() for branch in lines.profile],
    }


def _flat(lines: Iterable[Points]) -> list[list[float]]:
    rounded = (line.round(1).ravel() for line in lines)
    return [(line if (line % 1).any() else line.astype(int)).tolist() for line in rounded]


def _points(lines: Iterable[Sequence[float]]) -> list[Points]:
    return [np.array(line, float).reshape(-1, 2) for line in lines]


def _write_script(path: Path, content: Mapping[str, Any]) -> None:
    text = json.dumps(content, separators=(",", ":")).replace(
        "<", "\\u003c"
    )  # it may come to stand in a page
    write_text(path, f'loaded("{PAGE_DATA}/{path.name}",\n{text}\n);\n')


def script_json(path: Path) -> str:
    """The JSON that the script `path` holds."""
    _, text, _ = path.read_text(encoding="utf-8").splitlines()
    return text
