import json

import cv2
import numpy as np
import pytest
from helpers import block, grain, save
from PIL import Image
from PIL.ExifTags import IFD, Base

from damage_inst import InputError, measure_defect, read_photo, write_marker_sheet
from damage_inst.core.classes import REBAR, SPALLING
from damage_inst.core.defect import from_mask
from damage_inst.measure.marker import marker_image
from damage_inst.measure.marker_scale import find_marker
from damage_inst.measure.photo_csv import PhotoNotes
from damage_inst.measure.photo_scale import scale_photo
from damage_inst.measure.scale import Scale
from damage_inst.synthetic.brushes import to_bytes
from damage_inst.synthetic.distractors import concrete
from damage_inst.synthetic.gauges import distorted, photographed, tilted_marker, undistorted

SURFACE = to_bytes(concrete(np.random.default_rng(0), 400, 400))


@pytest.mark.parametrize(("tilt", "turn"), [(0, 0), (30, 90), (30, 215)])
def test_a_tilted_marker_gives_true_sizes(tilt, turn):
    pixels, to_photo = tilted_marker(SURFACE, 0.4, 100, tilt, turn)
    corners = cv2.perspectiveTransform(np.array([[[0.0, 100], [300, 100], [300, 120], [0, 120]]]), to_photo)
    bar = from_mask(
        REBAR, cv2.fillPoly(np.zeros(pixels.shape[:2], np.uint8), corners.round().astype(np.int32), 1)
    )
    sizes = measure_defect(bar, pixels, find_marker(pixels, 100)).mm
    assert (sizes.length, sizes.width_mean, sizes.area) == pytest.approx((300, 20, 6000), rel=0.03)


def test_no_marker_gives_no_scale_and_the_sheet_is_a_page(tmp_path):
    assert find_marker(SURFACE, 100) is None
    write_marker_sheet(tmp_path / "sheet.pdf", 80)
    assert b"/MediaBox [ 0 0 595.2" in (tmp_path / "sheet.pdf").read_bytes()  # 210 mm


@pytest.mark.parametrize("barrel", [0.02, -0.01])
def test_a_marker_in_the_corner_of_a_distorting_lens(barrel):
    pixels, to_photo = tilted_marker(SURFACE, 0.4, 100, 5, 40, at=(-5.5, -3.6))
    scale = find_marker(distorted(pixels, barrel), 100)
    scale = Scale.from_json(json.loads(json.dumps(scale.to_json())))
    ends = np.array([[2400.0, 1500], [2800, 1850]])
    true = cv2.perspectiveTransform(undistorted(ends, pixels.shape, barrel)[None], np.linalg.inv(to_photo))[0]
    error = (
        np.linalg.norm(np.diff(scale.to_mm(ends + 0.5), axis=0)) / np.linalg.norm(np.diff(true, axis=0)) - 1
    )
    near, far = scale.uncertainties(np.array([scale.anchor, ends[0]]))
    assert abs(error) < min(0.01, far)
    assert near < far / 5


@pytest.mark.parametrize(("cell", "disagree"), [(30, False), (20, True)])
def test_of_two_markers_the_nearer_counts_and_that_is_said(tmp_path, cell, disagree):
    wall = cv2.resize(SURFACE, (1500, 1000)).astype(np.float32)
    wall[300:570, 100:370] = marker_image(30)[..., None]
    wall[300 : 300 + 9 * cell, 1100 : 1100 + 9 * cell] = marker_image(cell)[..., None]
    pixels = photographed(wall, 0.8)
    found = scale_photo(save(tmp_path / "a.jpg", pixels), pixels, PhotoNotes(), marker_mm=105)
    assert "2 markers" in found.remarks[0] and ("disagree by 50%" in found.remarks[0]) == disagree
    left, right = (measure_defect(block(x, 620, 30, 40, SPALLING), pixels, found.scale) for x in (200, 1150))
    assert (left.mm.extent, right.mm.extent) == pytest.approx((25, 25 * 30 / cell), rel=0.01)
    assert (right.scale_uncertainty > 0.4) == disagree
    assert found.is_on_marker(block(1150, 350, 30, 40))


def scaled(tmp_path, size=(400, 300), distance=2000, xmp="", software=None, **tags):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif).update({Base[name]: value for name, value in tags.items()})
    if software:
        exif[Base.Software] = software
    path = save(tmp_path / "a.jpg", grain(*size), exif=exif, xmp=xmp.encode())
    return scale_photo(path, read_photo(path), PhotoNotes(camera_distance_mm=distance))


PHONE = {"FocalLength": 6.0, "FocalLengthIn35mmFilm": 26}
PHONE_MM_PER_PX = (2000 - 6) / (26 / 43.267 * 500)


@pytest.mark.parametrize("size", [(400, 300), (300, 400), (400, 225)])
def test_a_wide_frame_has_the_scale_of_its_sensor(tmp_path, size):
    assert scaled(tmp_path, size, **PHONE).scale.mm_per_px == pytest.approx(PHONE_MM_PER_PX, rel=0.001)


@pytest.mark.parametrize(
    "tags", [{"FocalLengthIn35mmFilm": 100}, {"FocalPlaneXResolution": 100.0, "FocalPlaneResolutionUnit": 3}]
)
def test_a_long_lens_close_up_follows_the_thin_lens_equation(tmp_path, tags):
    scale = scaled(tmp_path, (360, 240), 500, FocalLength=100.0, **tags).scale
    assert scale.mm_per_px == pytest.approx(0.4, rel=0.001)  # a quarter of life size, on 0.1 mm pixels
    assert 0.05 < scale.uncertainty < 0.15


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ExifImageWidth": 800, "ExifImageHeight": 600}, "cropped or resized, from 800×600"),
        ({"size": (400, 330)}, "cropped"),
        ({"xmp": '<rdf:Description crs:HasCrop="True"/>'}, "cropped"),
        ({"software": "GIMP 2.10"}, "GIMP"),
        ({"FocalPlaneXResolution": 1000.0, "FocalPlaneResolutionUnit": 3}, "disagree"),
        ({"DigitalZoomRatio": 2.0}, "2× digital zoom"),
        ({"distance": 15}, "too near"),
        ({"FocalLengthIn35mmFilm": 0}, "no focal length"),
    ],
)
def test_a_camera_distance_is_refused_where_it_would_be_wrong(tmp_path, changes, cause):
    with pytest.raises(InputError, match=rf"a\.jpg: .*{cause}"):
        scaled(tmp_path, **PHONE | changes)


@pytest.mark.parametrize(
    ("xmp", "has_scale", "remark"),
    [
        ('drone-dji:LRFStatus="Normal" drone-dji:LRFTargetDistance="2.000"', True, ""),
        ("<drone-dji:LRFTargetDistance>2</drone-dji:LRFTargetDistance>", True, ""),
        ('drone-dji:LRFStatus="TooClose" drone-dji:LRFTargetDistance="2.000"', False, ""),
        ('drone-dji:LRFTargetDistance="0.000" drone-dji:RelativeAltitude="+2.00"', False, ""),
        ('drone-dji:LRFTargetDistance="2" drone-dji:GimbalPitchDegree="-45.0"', False, "pitch of -45°"),
    ],
)
def test_a_drones_laser_range_gives_a_scale_and_its_height_does_not(tmp_path, xmp, has_scale, remark):
    found = scaled(tmp_path, distance=None, xmp=xmp, **PHONE)
    assert (found.scale and found.scale.mm_per_px) == (
        pytest.approx(PHONE_MM_PER_PX, 0.001) if has_scale else None
    )
    assert remark in " ".join(found.remarks) and bool(remark) == bool(found.remarks)


@pytest.mark.parametrize("points", [[0, 0, 65, 10], [-1, 0, 10, 10], [5, 5, 10, 49]])
def test_points_outside_the_photo_are_refused(tmp_path, points):
    with pytest.raises(InputError, match="outside this 64×48 photo"):
        scale_photo(save(tmp_path / "a.jpg", grain()), grain(), PhotoNotes(mm_per_px=1, points=points))
