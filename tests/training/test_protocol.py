"""Which photos train, choose and score."""

import logging
from statistics import mean

import pytest
from helpers import tiny

import damage_inst
from damage_inst import InputError
from damage_inst.cli import main
from damage_inst.core.classes import CRACK
from damage_inst.io.files import file_digest
from damage_inst.training import load_config
from damage_inst.training.checkpoints import LAST, Checkpoint
from damage_inst.training.run import plan


@pytest.mark.parametrize(
    "line",
    [
        "--train a.json b.json --val v1.json V2.JSON SEED 1",
        "--val=v1.json V2.JSON --train a.json --train b.json SEED 1",
        "SEED 1 --val v1.json V2.JSON --out run --train a.json b.json",
    ],
)
def test_each_dataset_goes_to_the_option_before_it(line, monkeypatch):
    calls = []
    monkeypatch.setattr(damage_inst, "train", lambda _, **given: calls.append(given), raising=False)
    with pytest.raises(SystemExit, match="0"):
        main(["train", "--config", "fast", *line.split()])
    [given] = calls
    assert (given["train"], given["val"]) == (["a.json", "b.json"], ["v1.json", "V2.JSON"])
    assert given["options"] == ["SEED", "1"]


def test_validating_on_training_photos_is_remarked(scenes, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("damage_inst"), "propagate", True)
    plan(load_config("fast", ["DATASETS.TRAIN", [str(scenes)], "DATASETS.TEST", []]))
    assert "validation photos" not in caplog.text
    plan(load_config("fast", ["DATASETS.TRAIN", [str(scenes)], "DATASETS.TEST", [str(scenes)]]))
    assert "4 of the 4 validation photos" in caplog.text


def test_a_model_remembers_its_training_photos(scenes, dense_run):
    photos = [entry.path for entry in damage_inst.load_dataset(scenes).entries]
    assert set(damage_inst.load_model(dense_run).spec.trained_on) == {file_digest(p)[:12] for p in photos}


def test_thresholds_are_chosen_on_the_validation_set_and_stored(scenes, dense_run):
    chosen, plain = (Checkpoint.load(path).spec for path in (dense_run, dense_run / LAST))
    assert {plain.rule(cls).threshold for cls in plain.classes} == {0.5}
    assert len({chosen.rule(cls).threshold for cls in chosen.classes}) > 1
    after, before = (damage_inst.evaluate(scenes, model=path) for path in (dense_run, dense_run / LAST))
    assert after["overall"]["mean_f1"] > before["overall"]["mean_f1"]


def test_a_threshold_in_the_config_is_kept(scenes, dense_run, tmp_path):
    options = tiny("fast", "MODEL.WEIGHTS", dense_run, "INFERENCE.RULES.crack.threshold", 0.123)
    run = damage_inst.train("fast", train=scenes, val=scenes, out=tmp_path, options=options)
    assert Checkpoint.load(run).spec.rule(CRACK).threshold == 0.123


def test_folds_and_seeds_score_each_photo_unseen_and_resume(scenes, dense_run, tmp_path):
    def run():
        options = tiny("fast", "MODEL.WEIGHTS", dense_run, "SOLVER.BASE_LR", 1e-5)
        return damage_inst.cross_validate(
            "fast", train=scenes, out=tmp_path, folds=2, seeds=2, options=options
        )

    table = run()
    *runs, means, _ = table.rows
    assert [row[0] for row in runs] == ["fold1_seed0", "fold1_seed1", "fold2_seed0", "fold2_seed1"]
    for column in range(1, len(means)):
        known = [float(row[column]) for row in runs if row[column][0].isdigit()]
        assert float(means[column]) == pytest.approx(mean(known), abs=1e-3)
    assert max(map(float, means[1:])) > 0.3
    scored = []
    for fold in ("fold1", "fold2"):
        own = [
            file_digest(e.path)[:12] for e in damage_inst.load_dataset(tmp_path / f"{fold}_test.json").entries
        ]
        assert not set(own) & set(Checkpoint.load(tmp_path / f"{fold}_seed1").spec.trained_on)
        scored += own
    assert len(scored) == len(set(scored)) == 4
    stamp = (tmp_path / "fold2_seed1" / LAST).stat().st_mtime_ns
    assert run() == table and (tmp_path / "fold2_seed1" / LAST).stat().st_mtime_ns == stamp


def test_seeds_need_photos_to_score_on(scenes, tmp_path):
    with pytest.raises(InputError, match="--test"):
        damage_inst.cross_validate("fast", train=scenes, out=tmp_path / "runs", seeds=2)
    assert not (tmp_path / "runs").exists()
