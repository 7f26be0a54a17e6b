"""Orthophotos are inspected by window, in their own coordinates."""

import json

import ezdxf
import numpy as np
import pytest
from helpers import block, grain, rows, save, write_coco
from survey.toys import mark
from survey.walls import register

import damage_inst
from damage_inst.core.defect import Box
from damage_inst.io import rasters
from damage_inst.survey import photo_job

rasterio = pytest.importorskip("rasterio")
from rasterio.transform import Affine  # noqa: E402
from rasterio.warp import transform  # noqa: E402

EAST, NORTH = 404_000, 3_285_000
UTM = Affine(0.002, 0, EAST, 0, -0.002, NORTH)


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(rasters, "WINDOW", 256)
    monkeypatch.setattr(rasters, "OVERLAP", 64)


def deck():
    """A crack through three windows and a spall on a seam, with no data on the right."""
    pixels = grain(1000, 400)
    mark(pixels, "crack", 40, 60, 500, 4)
    mark(pixels, "spalling", 170, 180, 110, 80)
    pixels[:, 600:] = 0
    return pixels


def write_raster(path, pixels, crs="EPSG:32617", place=UTM, **options):
    height, width, bands = pixels.shape
    profile = {"width": width, "height": height, "count": bands, "dtype": pixels.dtype, "nodata": 0}
    with rasterio.open(path, "w", "GTiff", crs=crs, transform=place, **profile, **options) as raster:
        raster.write(np.moveaxis(pixels, 2, 0))
    return path


def test_defects_count_once_and_lie_in_the_right_place(models, tmp_path):
    out = tmp_path / "out"
    result = damage_inst.inspect(
        write_raster(tmp_path / "deck.tif", deck(), BIGTIFF="YES"), out=out, model=models[0]
    )
    long, spall = register(out)  # and nothing where there is no data, black as it is
    assert result.photos == 8  # of 10 windows
    assert (long["surface"], len(rows(out)) > 4) == ("deck.tif", True)
    assert float(long["length_mm"]) == pytest.approx(1000, rel=0.01)
    assert float(spall["area_mm2"]) == pytest.approx(220 * 160, rel=0.01)

    line, area = json.loads((out / "defects.geojson").read_text())["features"]
    x, y = transform("EPSG:4326", "EPSG:32617", *np.array(area["geometry"]["coordinates"][0]).T)
    bounds = np.subtract([min(x), min(y), max(x), max(y)], [EAST, NORTH] * 2)
    assert bounds == pytest.approx([0.34, -0.52, 0.56, -0.36], abs=0.002)
    assert (line["geometry"]["type"], line["properties"]["defect"]) == ("MultiLineString", "C1")

    drawing = ezdxf.readfile(out / "maps" / "deck.dxf")
    [ring] = drawing.modelspace().query("LWPOLYLINE[layer=='spalling']")
    assert drawing.units == ezdxf.units.M
    assert np.min(ring.get_points("xy"), axis=0) - (EAST, NORTH) == pytest.approx([0.34, -0.52], abs=0.002)


@pytest.mark.parametrize(
    ("crs", "place", "mm_per_px"),
    [
        ("EPSG:2263", Affine(0.01, 0, 1e6, 0, -0.01, 2e5), 3.048),  # US feet
        ("EPSG:3857", Affine(0.004, 0, 0, 0, -0.004, 8_399_738), 2),  # at 60° north, where it doubles lengths
        ("EPSG:4326", Affine(2e-8, 0, 10, 0, -1e-8, 60), 1.115),
        ('LOCAL_CS["wall",UNIT["metre",1]]', Affine(0.0018, 0.0024, 0, 0.0024, -0.0018, 0), 3),
    ],
)
def test_the_scale_is_that_on_the_ground(crs, place, mm_per_px, tmp_path):
    xx, xy, yy = rasters.read_ground(write_raster(tmp_path / "a.tif", grain(), crs, place)).pixel_mm
    assert (xx, xy, yy) == pytest.approx((mm_per_px, 0, mm_per_px), abs=0.01)


def test_a_black_speck_is_data_and_a_sliver_along_the_rim_is_not(tmp_path):
    pixels = grain(200, 100)
    pixels[40:44, 50:90] = pixels[:3, 20:] = 0
    read, valid = rasters.read_window(write_raster(tmp_path / "a.tif", pixels), Box(10, 0, 200, 100))
    assert (~valid).sum() == 3 * 180
    assert read[41, 50].max() == 0 and read[1, 50].min() > 100


def test_a_world_file_is_in_metres_unless_told_otherwise(models, tmp_path, caplog):
    photo = save(tmp_path / "wall.tif", deck()[:90, :200])
    photo.with_suffix(".tfw").write_bytes(b"0.002\r\n0\r\n0\r\n-0.002\r\n100\r\n200\r\n")
    damage_inst.inspect(photo, out=tmp_path / "out", model=models[0])
    assert (rows(tmp_path / "out")[0]["photo"], rows(tmp_path / "out")[0]["mm_per_px"]) == ("wall.tif", "2.0")
    assert "taken to be in metres" in caplog.text
    assert not (tmp_path / "out" / "defects.geojson").exists()
    damage_inst.inspect(out=tmp_path / "out", mm_per_px=0.6)
    assert rows(tmp_path / "out")[0]["mm_per_px"] == "0.6"


def test_it_resumes_at_the_next_window(models, tmp_path, monkeypatch):
    path, detect, seen = write_raster(tmp_path / "deck.tif", deck()), photo_job._detect, []

    def stopping(model, pixels):
        seen.append(1)
        if len(seen) > 5:
            raise KeyboardInterrupt
        return detect(model, pixels)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(photo_job, "_detect", stopping)
        damage_inst.inspect(path, out=tmp_path / "out", model=models[0])
    assert damage_inst.inspect(path, out=tmp_path / "out").reused >= 4
    assert len(register(tmp_path / "out")) == 2


def test_labels_hold_for_the_whole_raster(tmp_path):
    path = write_raster(tmp_path / "deck.tif", deck())
    labels = write_coco(tmp_path / "labels.json", {path: [block(40, 60, 500, 4)]})
    assert damage_inst.inspect(path, out=tmp_path / "out", annotations=labels).photos == 1
    assert damage_inst.inspect(path, out=tmp_path / "out").reused == 1
    assert float(register(tmp_path / "out")[0]["length_mm"]) == pytest.approx(1000, rel=0.01)


def test_what_is_no_picture_is_named(models, tmp_path, monkeypatch, caplog):
    write_raster(tmp_path / "heights.tif", np.ones((40, 40, 1), np.float32))
    write_raster(tmp_path / "small.tif", deck()[:90, :200])
    [failure] = damage_inst.inspect(tmp_path, out=tmp_path / "out", model=models[0]).failures
    assert "heights.tif: holds float32 values" in failure
    monkeypatch.setattr(rasters, "has_rasterio", lambda: False)
    assert damage_inst.inspect(tmp_path / "small.tif", out=tmp_path / "plain", model=models[0]).unscaled == 1
    assert ".[geo]" in caplog.text
