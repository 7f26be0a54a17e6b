import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import ezdxf
import numpy as np
import openpyxl
import pytest
from helpers import COMMAND, block, command, grain, rows, save, write_coco
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from survey.toys import toy_photo

import damage_inst
from damage_inst import InputError
from damage_inst.core.classes import REBAR, SPALLING
from damage_inst.survey import photo_job, pipeline
from damage_inst.survey.folder import open_survey
from damage_inst.synthetic import make_scene
from damage_inst.synthetic.gauges import tilted_marker

HEADER = "photo,id,class,score,area_px,length_px,width_mean_px,width_max_px,"
HEADER += "area_mm2,length_mm,width_mean_mm,width_max_mm"


@pytest.fixture
def photos(tmp_path):
    for n, name in enumerate(("pier 1/a.jpg", "pier 1/b.jpg", "span/deck/a.jpg")):
        save(tmp_path / "photos" / name, make_scene(n, 384, 288).pixels)
    return tmp_path / "photos"


@pytest.fixture
def labelled(tmp_path):
    """A photo with EXIF, and the labels of a 40×20 spall and a 100×8 bar."""
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif)[Base.FocalLengthIn35mmFilm] = 36  # so the focal length is the 300 px width
    exif.get_ifd(IFD.GPSInfo).update(
        {
            GPS.GPSLatitudeRef: "S",
            GPS.GPSLatitude: (33.0, 30.0, 0.0),
            GPS.GPSLongitudeRef: "E",
            GPS.GPSLongitude: (151.0, 15.0, 0.0),
        }
    )
    photo = save(tmp_path / "photos" / "=1+1.jpg", grain(300, 200), exif=exif)
    return write_coco(
        tmp_path / "labels.json", {photo: [block(10, 20, 40, 20, SPALLING), block(100, 100, 100, 8, REBAR)]}
    )


def outputs(out):
    """The survey, less its times, and the exports."""
    with open_survey(out, write=False) as survey:
        states = [survey.state(photo.id) for photo in survey.photos()]
    names = ("defects.csv", "register.csv", "defects.json", "report.html")
    return [(s.photo, s.findings, s.reading) for s in states], [(out / name).read_text() for name in names]


def test_the_shipped_model_needs_no_torch_and_opens_no_connection(photos, tmp_path):
    script = """
import sys
sys.modules.update(torch=None, detectron2=None, timm=None)
sys.addaudithook(lambda event, _: event.startswith("socket.") and sys.exit("network: " + event))
from damage_inst.cli import main
main(sys.argv[1:])"""
    python = [sys.executable, "-c", script]
    done = subprocess.run(
        [*python, "inspect", photos, "--out", tmp_path / "out"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    found = rows(tmp_path / "out")
    assert (tmp_path / "out" / "defects.csv").read_text().startswith(HEADER)
    assert not any(row["area_mm2"] or row["grade"] for row in found)
    images = json.loads((tmp_path / "out" / "defects.json").read_text())["images"]
    assert {image["element"] for image in images} == {"pier 1", "span/deck"}
    done = subprocess.run([*python, "train", "--config", "fast"], capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "make env" in done.stderr


def test_a_broken_photo_is_named_and_the_rest_go_on(photos, tmp_path):
    (photos / "broken.jpg").write_bytes(b"")
    save(photos / "sound.png", np.full((64, 64, 3), 150, np.uint8))
    done = command("inspect", photos, "--out", tmp_path / "out")
    assert done.returncode == 1 and "broken.jpg" in done.stderr
    entries = damage_inst.load_dataset(tmp_path / "out" / "defects.json").entries
    assert len(entries) == 4 and all(entry.path.is_file() for entry in entries)
    page = (tmp_path / "out" / "report.html").read_text()
    assert "broken.jpg" in page and str(tmp_path) not in page


@pytest.mark.parametrize(
    "extra", [["--mm-per-px", "0"], ["--rule", "none"], ["--model", "none.onnx"], ["--reject", "none"]]
)
def test_a_bad_call_writes_nothing(photos, tmp_path, extra):
    done = command("inspect", photos, "--out", tmp_path / "out", *extra)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_only_what_changed_is_done_again(site, models, monkeypatch):
    photos = site
    out = photos / "results"  # its overlays must not be taken for photos
    assert damage_inst.inspect(photos, out=out, model=models[0]).reused == 0
    first = outputs(out)
    assert damage_inst.inspect(photos, out=out).reused == 3 and outputs(out) == first
    toy_photo(photos / "pier1" / "a.png", 9)
    assert damage_inst.inspect(photos, out=out).reused == 2

    ids = [row["id"] for row in rows(out)]
    assert ids
    monkeypatch.setattr(photo_job, "_detect", lambda *_: pytest.fail("a new scale needs no new detection"))
    assert damage_inst.inspect(photos, out=out, mm_per_px=0.5, rule="width-limit").reused == 0
    assert [row["id"] for row in rows(out)] == ids and all(row["area_mm2"] for row in rows(out))


def test_other_work_is_never_overwritten(photos, tmp_path):
    with pytest.raises(InputError, match="holds other files"):
        damage_inst.inspect(photos, out=photos)
    damage_inst.inspect(photos / "span", out=tmp_path / "out")
    with pytest.raises(InputError, match="other photos"):
        damage_inst.inspect(photos / "pier 1", out=tmp_path / "out")


def test_a_rejection_lasts_until_it_is_restored(labelled, tmp_path):
    def ids(**options):
        damage_inst.inspect(out=tmp_path / "out", annotations=labelled, **options)
        return [row["id"] for row in rows(tmp_path / "out")]

    spall, bar = ids()
    (tmp_path / "list.txt").write_text(f"{spall.lower()}  a shadow\r\n")
    assert ids(reject=[tmp_path / "list.txt"]) == ids() == [bar]
    assert len(json.loads((tmp_path / "out" / "defects.json").read_text())["annotations"]) == 1
    assert ids(restore=spall) == [spall, bar]
    assert ids(reject=f"{spall}, {bar}") == []
    with pytest.raises(InputError, match=r"^D3F9: is neither"):
        ids(reject=",".join([spall] * 30 + ["D3F9"]))


def test_a_misspelt_class_in_a_rule_is_refused_and_an_absent_one_is_not(labelled, tmp_path):
    def inspect(name):
        (tmp_path / "rule.yaml").write_text(f"classes: {{{name}: {{grades: [{{grade: fix}}]}}}}")
        return damage_inst.inspect(out=tmp_path / "out", annotations=labelled, rule=tmp_path / "rule.yaml")

    with pytest.raises(InputError, match="Did you mean spalling"):
        inspect("spaling")
    assert inspect("leak").photos == 1


def test_drawings_positions_and_the_workbook_read_back(labelled, tmp_path):
    (tmp_path / "photos.csv").write_text("photo;element;camera_distance_m\n=1+1.jpg;{=2+2};0,6\n")
    out = tmp_path / "out"
    damage_inst.inspect(
        out=out, annotations=labelled, photo_csv=tmp_path / "photos.csv", rule="aashto-reinforced", dxf=True
    )
    spall, _ = rows(out)
    assert (spall["photo"], spall["score"], spall["grade"]) == ("'=1+1.jpg", "", "at least CS2")
    assert (float(spall["mm_per_px"]), float(spall["area_mm2"])) == pytest.approx((2, 3200))

    drawing = ezdxf.readfile(out / "dxf" / "=1+1.dxf")
    assert drawing.units == ezdxf.units.MM
    [outline] = drawing.modelspace().query('LWPOLYLINE[layer=="spalling"]')
    assert sorted(np.round(outline.get_points("xy"), 6).tolist()) == [
        [20, 320],
        [20, 360],
        [100, 320],
        [100, 360],
    ]
    [centreline] = (
        line for line in drawing.modelspace().query('LWPOLYLINE[layer=="rebar"]') if not line.closed
    )
    assert np.ptp(centreline.get_points("x")) == pytest.approx(200, abs=3)

    [feature] = json.loads((out / "photos.geojson").read_text())["features"]
    assert feature["geometry"] == {"type": "Point", "coordinates": [151.25, -33.5]}

    book = openpyxl.load_workbook(out / "defects.xlsx")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    header, first, _ = book["Defects"].values
    cells = dict(zip(header, first, strict=True))
    assert (cells["photo"], cells["element"], cells["area_mm2"]) == (
        "=1+1.jpg",
        "{=2+2}",
        pytest.approx(3200),
    )
    assert ("{=2+2}", "spalling", "at least CS2", 1, None, 3200, 0) in [r[:7] for r in book["Totals"].values]


def test_a_marker_gives_the_scale_and_is_no_defect(models, tmp_path):
    save(tmp_path / "photos" / "a.jpg", tilted_marker(np.full((8, 8, 3), 150, np.uint8), 0.4, 100, 20, 30)[0])
    assert damage_inst.inspect(tmp_path / "photos", out=tmp_path / "out", model=models[2]).defects.total()
    result = damage_inst.inspect(tmp_path / "photos", out=tmp_path / "out", marker_mm=100)
    [image] = json.loads((tmp_path / "out" / "defects.json").read_text())["images"]
    assert (image["scale_origin"], result.defects.total()) == ("100 mm marker", 0)


def test_a_missed_marker_is_named(labelled, tmp_path):
    done = command("inspect", "--annotations", labelled, "--out", tmp_path / "out", "--marker-mm", 100)
    assert "No marker was found." in done.stderr and "Photos: 1, such as =1+1.jpg" in done.stderr


@pytest.fixture(scope="module")
def batch(tmp_path_factory, models):
    """Photos and a model, and the outputs of an undisturbed run in a folder beside them."""
    folder = tmp_path_factory.mktemp("batch")
    for n in range(40):
        toy_photo(folder / "photos" / f"{n:02}.png", n % 36)  # with some copies
    shutil.copy(models[0], folder / "toy.onnx")
    damage_inst.inspect(folder / "photos", out=folder / "plain", model=folder / "toy.onnx")
    return folder, outputs(folder / "plain")


def records(out):
    return len(list(out.glob("photos/[!.]*.jpg")))


def test_workers_give_the_same_results(batch):
    folder, expected = batch
    assert (
        command(
            "inspect",
            folder / "photos",
            "--out",
            folder / "workers",
            "--workers",
            2,
            "--model",
            folder / "toy.onnx",
        ).returncode
        == 0
    )
    assert outputs(folder / "workers") == expected


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_results(batch):
    from distributed import Client, LocalCluster

    folder, expected = batch
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        victim, killed_at = min(client.run(os.getpid).values()), []

        def kill_part_way():
            while records(folder / "dask") < 3:
                time.sleep(0.005)
            os.kill(victim, signal.SIGKILL)
            killed_at.append(records(folder / "dask"))

        threading.Thread(target=kill_part_way, daemon=True).start()
        damage_inst.inspect(
            folder / "photos",
            out=folder / "dask",
            model=folder / "toy.onnx",
            cluster=cluster.scheduler_address,
        )
    assert killed_at[0] < 40
    assert outputs(folder / "dask") == expected


def test_it_carries_on_after_being_killed(batch):
    folder, expected = batch
    out, rng = folder / "killed", np.random.default_rng(0)
    for how in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        before = records(out)
        with subprocess.Popen(
            [*COMMAND, "inspect", folder / "photos", "--out", out, "--model", folder / "toy.onnx"],
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            while process.poll() is None and records(out) == before:
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.02))
            process.send_signal(how)
            assert "Traceback" not in process.stderr.read()
        assert process.returncode != 0
    assert 2 <= damage_inst.inspect(folder / "photos", out=out).reused < 40
    assert outputs(out) == expected and not list(out.rglob(".partial*"))


def test_it_carries_on_after_a_full_disk(batch, monkeypatch):
    folder, expected = batch
    out, real_write = folder / "full", pipeline.write_bytes

    def write_until_full(path, data):
        if records(out) >= 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        real_write(path, data)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(pipeline, "write_bytes", write_until_full)
        damage_inst.inspect(folder / "photos", out=out, model=folder / "toy.onnx")
    assert damage_inst.inspect(folder / "photos", out=out).reused >= 5
    assert outputs(out) == expected


def test_a_project_can_move_with_its_results(photos, tmp_path):
    damage_inst.inspect(photos, out=photos / "results")
    moved = shutil.move(photos, tmp_path / "elsewhere")
    assert damage_inst.inspect(moved, out=moved / "results").reused == 3


def test_a_survey_can_grow_and_shrink_but_is_not_replaced_by_a_part(site, models, tmp_path):
    out = tmp_path / "out"
    damage_inst.inspect(site / "pier1", out=out, model=models[0])
    rejected, *others = (row["id"] for row in rows(out))
    shutil.copytree(site / "pier1", site / "pier3")
    damage_inst.inspect(site, out=out, reject=[rejected])
    assert [row["id"] for row in rows(out) if row["element"] == "pier1"] == others
    assert len({row["id"] for row in rows(out)}) == len(rows(out))
    with pytest.raises(InputError, match="also covers 4 other photos"):
        damage_inst.inspect(site / "pier2", out=out)
    shutil.rmtree(site / "pier3")
    damage_inst.inspect(site, out=out)
    assert len(list(out.rglob("*.jpg"))) == 2 * 3  # a preview and an overlay each


def test_labels_are_not_measured_on_another_photo_of_the_same_name(labelled, tmp_path):
    save(tmp_path / "other" / "=1+1.jpg", grain(300, 200, seed=1))
    with pytest.raises(InputError, match="found no photo"):
        damage_inst.inspect(tmp_path / "other", out=tmp_path / "out", annotations=labelled)
