"""A photo with its findings and their numbers, as a picture."""

from pathlib import Path

import numpy as np

from damage_inst.core.classes import IGNORED
from damage_inst.io.drawing import outlined
from damage_inst.io.photos import write_image
from damage_inst.io.tags import Tag, draw_tags
from damage_inst.reports.data import ReportedPhoto
from damage_inst.reports.photo_files import PhotoFiles, read_jpeg

_LEAST_TAG, _TAGS_A_SIDE = 16, 55  # a tag's height: in pixels, and as a share of the longer side


def write_overlay(path: Path, photo: ReportedPhoto, files: PhotoFiles) -> None:
    """Draw the findings of `photo` over the preview in its `files`, and save that as `path`."""
    preview, (drawn, masked) = read_jpeg(files.preview), files.read_shapes()
    scale = preview.shape[1] / photo.size[0]
    shapes = [(each.cls, drawn[each.id].rings) for each in photo.findings]
    picture = outlined(preview, [(IGNORED, masked), *shapes] if masked else shapes, scale)
    tags = []
    for finding in photo.findings:
        x, y = drawn[finding.id].anchor
        tags.append(Tag(finding.defect, (x * scale, y * scale), finding.cls.colour))
    lines = [np.vstack([ring, ring[:1]]) * scale for _, rings in shapes for ring in rings]
    draw_tags(picture, tags, max(max(picture.shape) // _TAGS_A_SIDE, _LEAST_TAG), lines)
    write_image(path, picture)
