"""`train`: check the config, the data and the folder, then start the processes."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from detectron2.config import CfgNode

from damage_inst.core.arguments import Paths, path_list
from damage_inst.core.classes import DamageClass, class_named, in_order
from damage_inst.core.errors import InputError, raise_all
from damage_inst.datasets.check import quick_problems
from damage_inst.datasets.dataset import Dataset
from damage_inst.datasets.sources import shared_photos
from damage_inst.detection.detector import Detector
from damage_inst.detection.spec import TRAINED_ON_DIGITS
from damage_inst.evaluation.evaluate import evaluate
from damage_inst.io.files import claim_folder, file_digest, write_text
from damage_inst.io.parallel import threaded_map
from damage_inst.training.checkpoints import LAST, Checkpoint
from damage_inst.training.config import load_config, model_spec
from damage_inst.training.data.catalog import dataset_file, find_dataset
from damage_inst.training.launch import Cluster, launch
from damage_inst.training.predictor import TorchPredictor
from damage_inst.training.start_weights import locate
from damage_inst.training.thresholds import choose_thresholds
from damage_inst.training.trainer import Job, fit

log = logging.getLogger(__name__)

# What may differ when a run is resumed. Anything else would make it another run.
_MAY_CHANGE = (
    *("OUTPUT_DIR", "MODEL.DEVICE", "MODEL.WEIGHTS", "DATALOADER.", "INFERENCE.", "TEST."),
    *("SOLVER.MAX_ITER", "SOLVER.BASE_LR", "SOLVER.CHECKPOINT_PERIOD", "SOLVER.AMP."),
)


def train(
    config: str | Path,
    *,
    train: Paths = (),
    val: Paths = (),
    out: str | Path | None = None,
    images: str | Path | None = None,
    options: Sequence[object] = (),
    resume: bool = False,
    num_gpus: int = 1,
    num_machines: int = 1,
    machine_rank: int = 0,
    dist_url: str = "auto",
) -> Path:
    """Train a model, and return its run folder. Without `train` and `out`, the config's own apply.

    Args:
        config: A built-in config's name, or a YAML file.
        train: The datasets to learn from.
        val: The datasets that choose the best checkpoint and its thresholds.
        out: The run folder.
        images: The photos' folder, for other people's COCO files.
        options: `KEY VALUE` changes to the config.
        resume: Go on from the run's last checkpoint, if it has one.
        num_gpus: Processes on each machine; they run on the CPU if it has no GPU.
        num_machines: How many machines share the work.
        machine_rank: This machine's number, from 0.
        dist_url: The first machine's address, as `tcp://HOST:PORT`.
    """
    cfg = _configure(config, train, val, out, options)
    cluster = Cluster(max(num_gpus, 1), num_machines, machine_rank, dist_url)
    if (
        cfg.SOLVER.MAX_ITER < 1
        or cfg.SOLVER.IMS_PER_BATCH < 1
        or cfg.SOLVER.IMS_PER_BATCH % cluster.world_size
    ):
        raise InputError(
            "SOLVER.MAX_ITER must be positive, "
            f"and SOLVER.IMS_PER_BATCH a multiple of the {cluster.world_size} processes."
        )
    job = plan(cfg, Path(images) if images else None)
    if (job.folder / LAST).is_file():
        _check_resumable(job, resume)
    elif cfg.MODEL.WEIGHTS and not locate(cfg.MODEL.WEIGHTS).is_file():
        raise InputError(f"MODEL.WEIGHTS {cfg.MODEL.WEIGHTS}: no such file.")
    if cluster.is_first:
        claim_folder(job.folder, "train")
        write_text(job.folder / "config.yaml", cfg.dump())
        photos, names = (
            sum(len(each.entries) for each in job.train_sets),
            [cls.name for cls in job.spec.classes],
        )
        log.info(
            "Training on %d photos for %s, in %d × %s.",
            photos,
            ", ".join(names),
            cluster.world_size,
            cfg.MODEL.DEVICE,
        )
    launch(partial(fit, job), cluster, on_gpu=cfg.MODEL.DEVICE != "cpu")
    if cluster.is_first and job.val_sets and cfg.TEST.CHOOSE_THRESHOLDS:
        choose_thresholds(job.folder, job.val_sets)
    return job.folder


def validate(
    config: str | Path,
    *,
    val: Paths = (),
    out: str | Path | None = None,
    images: str | Path | None = None,
    options: Sequence[object] = (),
) -> list[dict[str, Any]]:
    """Detectron2's `--eval-only`: the metrics of `MODEL.WEIGHTS`, if given, or else of the run folder."""
    cfg = _configure(config, (), val, out, options)
    model = locate(cfg.MODEL.WEIGHTS) if "MODEL.WEIGHTS" in options else Path(cfg.OUTPUT_DIR)
    if not cfg.DATASETS.TEST:
        raise InputError("--eval-only needs a set to score. Give --val FILE.json.")
    detector = Detector(TorchPredictor.load(model, options=options))
    return [evaluate(dataset_file(name), model=detector, images=images) for name in cfg.DATASETS.TEST]


def _configure(
    config: str | Path,
    train: Paths,
    val: Paths,
    out: str | Path | None,
    options: Sequence[object],
) -> CfgNode:
    """The config with the command's own datasets and folder in it."""
    cfg = load_config(config, options)
    if train:
        cfg.DATASETS.TRAIN = tuple(_dataset_name(each) for each in path_list(train))
    if train or val:
        cfg.DATASETS.TEST = tuple(_dataset_name(each) for each in path_list(val))
    if out:
        cfg.OUTPUT_DIR = str(out)
    return cfg


def _dataset_name(dataset: str | Path) -> str:
    return str(Path(dataset).resolve() if str(dataset).lower().endswith(".json") else dataset)


def plan(cfg: CfgNode, images: Path | None = None) -> Job:
    """Load and check the datasets, and settle the classes."""
    train_sets = [find_dataset(name, images) for name in cfg.DATASETS.TRAIN]
    val_sets = [find_dataset(name, images) for name in cfg.DATASETS.TEST]
    for name, dataset in zip((*cfg.DATASETS.TRAIN, *cfg.DATASETS.TEST), train_sets + val_sets, strict=True):
        raise_all([f"{name}: {problem}" for problem in quick_problems(dataset)])
    _remark_on_shared_photos(train_sets, val_sets)
    classes = _classes(cfg, train_sets)
    val_sets = [Dataset([cls for cls in each.classes if cls in classes], each.entries) for each in val_sets]
    digests = threaded_map(file_digest, (entry.path for dataset in train_sets for entry in dataset.entries))
    trained_on = sorted({digest[:TRAINED_ON_DIGITS] for digest in digests})
    return Job(cfg, model_spec(cfg, classes, trained_on), train_sets, val_sets)


def _remark_on_shared_photos(train_sets: Sequence[Dataset], val_sets: Sequence[Dataset]) -> None:
    seen, held_out = (
        Dataset([], [e for each in sets for e in each.entries]) for sets in (train_sets, val_sets)
    )
    if held_out.entries and (shared := shared_photos(seen, held_out)):
        log.warning(
            "Warning: %d of the %d validation photos are also trained on, or are copies of such photos "
            "(%s and %s). The validation scores will be too good; make the sets with `convert --split`.",
            len(shared),
            len(held_out.entries),
            *shared[0],
        )


def _classes(cfg: CfgNode, train_sets: Sequence[Dataset]) -> list[DamageClass]:
    present = in_order(
        a.cls for dataset in train_sets for entry in dataset.entries for a in entry.annotations
    )
    wanted = in_order(class_named(name, present) for name in cfg.DATASETS.CLASSES) or present
    if not present or not set(wanted) <= set(present):
        missing = ", ".join(cls.name for cls in wanted if cls not in present) or "damage"
        raise InputError(f"The training sets hold no {missing}, so there is nothing to learn it from.")
    return wanted


def _check_resumable(job: Job, resume: bool) -> None:
    if not resume:
        raise InputError(
            f"{job.folder}: holds a run. Add --resume to go on with it, or choose another folder."
        )
    last = Checkpoint.load(job.folder / LAST)
    before, now = (dict(_flattened(yaml.safe_load(cfg.dump()))) for cfg in (last.cfg, job.cfg))
    changed = [key for key in now if now[key] != before.get(key) and not key.startswith(_MAY_CHANGE)]
    if changed or last.spec.classes != job.spec.classes:
        what = ", ".join(f"{key} {before.get(key)}" for key in changed) or "other classes"
        raise InputError(
            f"{job.folder}: holds another run, with {what}. Repeat its command, or choose another folder."
        )


def _flattened(node: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in node.items():
        yield from (
            _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
        )
