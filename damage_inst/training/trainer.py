"""The training loop, as each process runs it."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import torch
from detectron2.config import CfgNode
from detectron2.utils import comm
from detectron2.utils.events import EventStorage
from torch import Tensor

from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Dataset
from damage_inst.detection.detector import Detector
from damage_inst.detection.spec import ModelSpec
from damage_inst.io.progress import track
from damage_inst.training.checkpoints import BEST, LAST, Checkpoint, build_model
from damage_inst.training.data.samples import Samples, build_loader
from damage_inst.training.evaluator import DamageEvaluator
from damage_inst.training.history import History, Row
from damage_inst.training.predictor import TorchPredictor
from damage_inst.training.solver import Solver
from damage_inst.training.start_weights import load_start_weights, locate

log = logging.getLogger(__name__)

_LOG_PERIOD = 20
_SCORE = "val/damage_iou"  # chooses the best checkpoint


@dataclass(frozen=True)
class Job:
    cfg: CfgNode
    spec: ModelSpec
    train_sets: Sequence[Dataset]
    val_sets: Sequence[Dataset]

    @property
    def folder(self) -> Path:
        return Path(self.cfg.OUTPUT_DIR)


def start(job: Job) -> tuple[Solver, int, list[Row]]:
    """The solver, the next step and the history: from the last checkpoint, or from the beginning."""
    torch.manual_seed(job.cfg.SEED)
    if (job.folder / LAST).is_file():
        last = Checkpoint.load(job.folder / LAST, ["MODEL.DEVICE", job.cfg.MODEL.DEVICE])
        assert last.progress is not None
        solver, step = Solver(job.cfg, last.build()), last.progress["step"]
        solver.restore(last.progress["solver"], last.weights, step)
        log.info("Resuming from step %d.", step)
        return solver, step, last.progress["history"]
    model = build_model(job.cfg, job.spec)
    if job.cfg.MODEL.WEIGHTS:
        load_start_weights(model, job.spec, locate(job.cfg.MODEL.WEIGHTS))
    return Solver(job.cfg, model), 0, []


def fit(job: Job) -> Solver:
    cfg, is_main = job.cfg, comm.is_main_process()
    solver, first, rows = start(job)
    loader = build_loader(cfg, Samples(cfg, job.spec, job.train_sets), first)
    last, recent, began = cfg.SOLVER.MAX_ITER, [], time.monotonic()
    with ExitStack() as stack:
        storage = stack.enter_context(EventStorage())  # Detectron2's heads insist on one
        history = stack.enter_context(closing(History(job.folder, rows, first))) if is_main else None
        for step, batch in enumerate(
            track(loader, "Training", last - first) if is_main else loader, first + 1
        ):
            torch.manual_seed((cfg.SEED * 1_000_003 + step) * 1009 + comm.get_rank())
            try:
                recent.append(solver.step(step - 1, batch))
            except FloatingPointError as error:
                raise _diverged(job, step) from error
            storage.step()
            validating = bool(job.val_sets) and (step == last or _is_due(step, cfg.TEST.EVAL_PERIOD))
            saving = validating or step == last or _is_due(step, cfg.SOLVER.CHECKPOINT_PERIOD)
            if not saving and not _is_due(step, _LOG_PERIOD):
                continue

            row = {"iteration": step, "lr": solver.optimizer.param_groups[-1]["lr"], **_mean_losses(recent)}
            recent.clear()
            if not torch.tensor(row["total_loss"]).isfinite() or (saving and not _is_finite(solver)):
                raise _diverged(job, step)
            if saving:
                solver.synchronise()
            if validating:
                row |= _validate(job, solver)
            is_best = validating and all(row.get(_SCORE, 0) >= earlier.get(_SCORE, 0) for earlier in rows)
            rows.append(row)
            if history:
                history.show(row)
                if saving:
                    _save(job, solver, step, rows, is_best)
                    history.save()
                if validating or step == last or _is_due(step, _LOG_PERIOD * max(last // 400, 1)):
                    _report(row, last, (time.monotonic() - began) / (step - first))
    return solver


def _is_due(step: int, period: int) -> bool:
    return period > 0 and step % period == 0


def _mean_losses(steps: Sequence[dict[str, Tensor]]) -> Row:
    """Over steps and processes, so that all of them stop if one diverges."""
    means = torch.stack([torch.stack(list(losses.values())) for losses in steps]).mean(dim=0)
    if comm.get_world_size() > 1:
        torch.distributed.all_reduce(means)
    values = (means / comm.get_world_size()).tolist()
    return {"total_loss": sum(values), **dict(zip(steps[0], values, strict=True))}


def _is_finite(solver: Solver) -> bool:
    return bool(torch.stack([parameter.isfinite().all() for parameter in solver.model.parameters()]).all())


def _diverged(job: Job, step: int) -> InputError:
    kept = f"{job.folder / LAST} is the last good checkpoint. " if (job.folder / LAST).is_file() else ""
    return InputError(
        f"Training diverged by step {step}: the loss is no longer a number. {kept}"
        f"Add --resume and SOLVER.BASE_LR {job.cfg.SOLVER.BASE_LR / 10:g} to go on with a lower rate."
    )


def _validate(job: Job, solver: Solver) -> Row:
    detector = Detector(TorchPredictor(solver.result.eval(), job.spec))
    figures = DamageEvaluator(*job.val_sets).run(detector)["damage"]
    solver.model.train()
    return {f"val/{name}": value for name, value in figures.items()}


def _save(job: Job, solver: Solver, step: int, rows: list[Row], is_best: bool) -> None:
    weights = solver.result.state_dict()
    if is_best:  # first: if we are killed between the two, resuming arrives here again
        Checkpoint(job.spec, job.cfg, weights).save(job.folder / BEST)
    progress = {"step": step, "solver": solver.state(), "history": rows}
    Checkpoint(job.spec, job.cfg, weights, progress).save(job.folder / LAST)


def _report(row: Row, last: int, seconds_a_step: float) -> None:
    scores = "".join(
        f", {name[8:]} IoU {value:.1f}%" for name, value in row.items() if name.startswith("val/iou_")
    )
    minutes = (last - row["iteration"]) * seconds_a_step / 60
    log.info(
        "Step %d of %d: loss %.3f%s; %.1f min to go",
        row["iteration"],
        last,
        row["total_loss"],
        scores,
        minutes,
    )
