import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from detectron2.data import DatasetCatalog, DatasetMapper, build_detection_test_loader
from detectron2.evaluation import inference_on_dataset
from helpers import COMMAND, block, command, frame, save, tiny, write_coco
from hypothesis import given
from hypothesis import strategies as st

import damage_inst
from damage_inst import InputError
from damage_inst.core.classes import CRACK, SPALLING
from damage_inst.detection.spec import ModelSpec
from damage_inst.io.files import bundled
from damage_inst.training import DamageEvaluator, load_config, register_dataset
from damage_inst.training.checkpoints import LAST, Checkpoint
from damage_inst.training.config import model_spec
from damage_inst.training.data.crops import RandomCrop
from damage_inst.training.data.whole import WholePhoto
from damage_inst.training.run import validate


def test_a_tiny_dense_model_overfits(scenes, dense_run):
    metrics = damage_inst.evaluate(scenes, model=dense_run)
    assert metrics["overall"]["damage_iou"] > 0.6
    assert {"model_best.pth", "model_last.pth", "curves.png", "config.yaml"} <= {
        path.name for path in dense_run.iterdir()
    }
    assert list(dense_run.glob("events.out.tfevents*"))
    last = json.loads((dense_run / "metrics.json").read_text().splitlines()[-1])
    at_last = damage_inst.evaluate(scenes, model=dense_run / LAST)["overall"]["damage_iou"]
    assert last["val/damage_iou"] == pytest.approx(100 * at_last)


def test_a_tiny_mask_rcnn_overfits(scenes, rcnn_run):
    segmentation = damage_inst.evaluate(scenes, model=rcnn_run)["overall"]["segmentation"]
    assert min(segmentation.values()) > 0.5


@pytest.mark.parametrize("run", ["dense_run", "rcnn_run"])
def test_a_trained_model_finds_the_same_defects_as_onnx(run, request, scenes, tmp_path):
    run = request.getfixturevalue(run)
    exported = damage_inst.export(run, out=tmp_path / "model.onnx").path
    detectors = damage_inst.load_model(run), damage_inst.load_model(exported)
    photos = [entry.pixels() for entry in damage_inst.load_dataset(scenes).entries]
    for pixels in (*photos, np.zeros((40, 50, 3), np.uint8)):
        ours, theirs = ([(d.cls, d.box, d.area) for d in detector(pixels)] for detector in detectors)
        assert theirs == [
            (cls, pytest.approx(box, abs=1), pytest.approx(area, abs=3)) for cls, box, area in ours
        ]


def test_int8_export(dense_run, scenes, tmp_path):
    assert damage_inst.export(dense_run, out=tmp_path / "model.onnx", int8=[scenes]).agreement > 0.9


@pytest.fixture(scope="module")
def marked_photo(tmp_path_factory):
    """An L of white on black, labelled exactly."""
    folder = tmp_path_factory.mktemp("marked")
    parts = [block(20, 10, 60, 14, SPALLING), block(20, 24, 16, 30, SPALLING)]
    photo = save(folder / "a.png", frame(parts, 120, 80)[..., None].repeat(3, 2) * np.uint8(255))
    return damage_inst.load_dataset(write_coco(folder / "a.json", {photo: parts})).entries[0]


@given(st.integers(0, 10_000))
def test_labels_follow_the_pixels_through_every_augmentation(marked_photo, seed):
    rng = np.random.default_rng(seed)
    pixels, defects = WholePhoto(128, max_padding=40, zoom=(0.7, 1.6))(marked_photo, rng)
    crop, planes = RandomCrop(ModelSpec("dense", (SPALLING,), 64, tiled=True), 64, zoom=(0.5, 2))(
        marked_photo, rng
    )
    assert (frame(defects, 128, 128) != (pixels[..., 0] > 127)).sum() <= 0.12 * (
        pixels[..., 0] > 127
    ).sum() + 20
    assert np.array_equal(planes[0], crop[..., 0] > 127)


def test_the_papers_augmentations_reach_all_eight_orientations(marked_photo):
    for flips in (True, False):
        views = {
            WholePhoto(64, flips)(marked_photo, np.random.default_rng(seed))[0].tobytes()
            for seed in range(60)
        }
        assert len(views) == (8 if flips else 4)


def test_a_users_own_detectron2_script(scenes, rcnn_run):
    register_dataset("scenes", scenes, piece_size=40)
    records = DatasetCatalog.get("scenes")
    assert sum(len(r["annotations"]) for r in records) > sum(
        len(e.annotations) for e in damage_inst.load_dataset(scenes).entries
    )
    checkpoint = Checkpoint.load(rcnn_run)
    cfg = checkpoint.cfg
    cfg.INPUT.MIN_SIZE_TEST = 0
    assert len(DatasetMapper(cfg, is_train=True)(records[0])["instances"].gt_masks) > 1
    figures = inference_on_dataset(
        checkpoint.build(), build_detection_test_loader(cfg, "scenes"), DamageEvaluator("scenes")
    )
    ours = damage_inst.evaluate(scenes, model=rcnn_run)["overall"]["segmentation"]["recall"]
    assert figures["damage"]["segmentation_recall"] == pytest.approx(100 * ours, abs=6)


def weights(run):
    return Checkpoint.load(run / LAST).weights


def assert_same(a, b):
    assert a.keys() == b.keys() and all(torch.equal(a[key], b[key]) for key in a)


def arguments(scenes, out, *options):
    settings = tiny(
        "fast", "SOLVER.MAX_ITER", 120, "SOLVER.CHECKPOINT_PERIOD", 20, "INPUT.COLOUR", 1, *options
    )
    return [
        str(each)
        for each in ("train", "--config", "fast", "--train", scenes, "--out", out, "--resume", *settings)
    ]


def test_a_killed_run_resumes_to_the_same_weights(scenes, tmp_path):
    assert command(*arguments(scenes, tmp_path / "whole")).returncode == 0
    last = tmp_path / "killed" / LAST
    for how, delay in ((signal.SIGKILL, 0.13), (signal.SIGINT, 0.05)):
        before = last.stat().st_mtime_ns if last.exists() else 0
        with subprocess.Popen(
            [*COMMAND, *arguments(scenes, tmp_path / "killed")], stderr=subprocess.PIPE, text=True
        ) as process:
            while process.poll() is None and not (last.exists() and last.stat().st_mtime_ns > before):
                time.sleep(0.01)
            time.sleep(delay)
            process.send_signal(how)
            assert "Traceback" not in process.stderr.read()
        assert process.returncode != 0
    assert "Resuming" in command(*arguments(scenes, tmp_path / "killed")).stderr
    assert_same(weights(tmp_path / "whole"), weights(tmp_path / "killed"))
    assert (tmp_path / "whole" / "metrics.json").read_text() == (
        tmp_path / "killed" / "metrics.json"
    ).read_text()


def test_a_run_folder_is_never_overwritten(scenes, tmp_path):
    def train(out, *options, resume=False):
        return damage_inst.train(
            "fast", train=[scenes], out=out, options=tiny("fast", *options), resume=resume
        )

    run = train(tmp_path / "run")
    with pytest.raises(InputError, match="--resume"):
        train(run)
    with pytest.raises(InputError, match="another run, with SEED 0"):
        train(run, "SEED", 1, resume=True)
    with pytest.raises(InputError, match="holds other files"):
        train(tmp_path, resume=True)
    assert Checkpoint.load(train(run, "SOLVER.MAX_ITER", 3, resume=True)).progress["step"] == 3


def test_divergence_stops_clearly_and_keeps_the_last_good_checkpoint(scenes, tmp_path):
    options = tiny("mrcnn_56")
    run = damage_inst.train("mrcnn_56", train=[scenes], out=tmp_path, options=options)
    before = weights(run)
    with pytest.raises(InputError, match="diverged"):
        damage_inst.train(
            "mrcnn_56",
            train=[scenes],
            out=run,
            resume=True,
            options=[*options, "SOLVER.BASE_LR", 1e20, "SOLVER.MAX_ITER", 30],
        )
    assert_same(before, weights(run))


@pytest.mark.parametrize(
    "options",
    [["SOLVER.NO_SUCH", 1], ["SOLVER.MAX_ITER", "many"], ["SEED"], ["MODEL.ENCODER.NAME", "nonesuch"]],
)
def test_a_bad_option_is_an_input_error(options):
    with pytest.raises(InputError, match=options[0]):
        load_config("fast", options)


def test_eval_only_takes_the_options(rcnn_run, scenes):
    def iou(*options):
        [metrics] = validate("mrcnn_56_cpu", val=scenes, out=rcnn_run, options=options)
        return metrics["overall"]["damage_iou"]

    assert iou() > iou("MODEL.ROI_HEADS.SCORE_THRESH_TEST", 1.0) == 0
    with pytest.raises(InputError, match="no longer fit"):
        iou("MODEL.FPN.OUT_CHANNELS", 40)


def test_a_rule_for_a_misspelt_class_is_refused():
    with pytest.raises(InputError, match="Did you mean crack"):
        model_spec(load_config("fast", ["INFERENCE.RULES.crak.threshold", 0.3]), [CRACK])


@pytest.mark.parametrize("typed", ["[spalling, rebar]", "spalling,rebar", "['spalling', 'rebar']"])
def test_a_list_of_names_needs_no_quotes(typed):
    assert load_config("fast", ["DATASETS.CLASSES", typed]).DATASETS.CLASSES == ["spalling", "rebar"]


@pytest.mark.parametrize("file", sorted(bundled("configs").glob("*.yaml")), ids=lambda file: file.stem)
def test_every_config_loads_and_takes_a_rule(file):
    cfg = load_config(file.name, ["INFERENCE.RULES.crack.threshold", 0.3])
    assert model_spec(cfg, [CRACK]).rule(CRACK).threshold == 0.3


RANK_SCRIPT = """
import sys, torch
from damage_inst.training import load_config
from damage_inst.training.launch import Cluster, launch
from damage_inst.training.run import plan
from damage_inst.training.trainer import fit

def work():
    solver = fit(plan(load_config("mrcnn_56_cpu", sys.argv[2:])))
    torch.save(solver.model.state_dict(), f"{sys.argv[1]}/rank{torch.distributed.get_rank()}.pth")

launch(work, Cluster(), on_gpu=False)
"""


def test_two_ranks_under_torchrun_hold_the_same_weights(scenes, tmp_path):
    (tmp_path / "ranks.py").write_text(RANK_SCRIPT)
    options = tiny(
        "mrcnn_56_cpu",
        "SOLVER.MAX_ITER",
        4,
        "DATASETS.TRAIN",
        [str(scenes)],
        "DATASETS.TEST",
        [],
        "OUTPUT_DIR",
        tmp_path,
    )
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    subprocess.run([*torchrun, tmp_path / "ranks.py", tmp_path, *map(str, options)], check=True)
    assert_same(torch.load(tmp_path / "rank0.pth"), torch.load(tmp_path / "rank1.pth"))


def test_two_processes_validate_as_one_does(scenes, dense_run, tmp_path):
    options = "SOLVER.MAX_ITER", 4, "MODEL.WEIGHTS", dense_run, "SOLVER.BASE_LR", 1e-4
    done = command(*arguments(scenes, tmp_path / "run", *options), "--num-gpus", 2, "--val", scenes)
    assert done.returncode == 0, done.stderr
    shared = json.loads((tmp_path / "run" / "metrics.json").read_text().splitlines()[-1])
    alone = damage_inst.evaluate(scenes, model=tmp_path / "run" / LAST)["overall"]
    assert alone["damage_iou"] > 0.2
    assert (shared["val/damage_iou"], shared["val/ap"]) == pytest.approx(
        (100 * alone["damage_iou"], 100 * alone["ap"]), abs=0.01
    )


def test_the_grid_writes_its_tables_and_resumes(scenes, tmp_path):
    def run():
        return damage_inst.ablate(
            "kim-cho", train=[scenes], test=scenes, out=tmp_path, options=tiny("mrcnn_56")
        )

    [table] = run()
    stamp = (tmp_path / "masks_28" / LAST).stat().st_mtime_ns
    assert len(table.rows) == 3 and (tmp_path / "claims.tex").is_file()
    assert run() == [table] and (tmp_path / "masks_28" / LAST).stat().st_mtime_ns == stamp
