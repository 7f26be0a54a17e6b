"""One step of training: precision, optimiser, schedule, clipping and the average of the weights."""

import copy
import warnings
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.solver import build_lr_scheduler
from detectron2.utils import comm
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from damage_inst.core.errors import InputError
from damage_inst.training.data.samples import Sample
from damage_inst.training.modeling import Model

# Under channels-last, a kernel's axes of length 1 may have either of two strides, and DDP remarks on it.
warnings.filterwarnings("ignore", "Grad strides do not match bucket view strides")


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def build_optimizer(cfg: CfgNode, model: nn.Module) -> torch.optim.Optimizer:
    solver = cfg.SOLVER
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            rate = solver.BASE_LR * (solver.ENCODER_LR_FACTOR if "encoder" in name.split(".") else 1)
            groups.setdefault((rate, solver.WEIGHT_DECAY if parameter.ndim > 1 else 0), []).append(parameter)
    parameters = [
        {"params": each, "lr": rate, "weight_decay": decay} for (rate, decay), each in groups.items()
    ]
    match solver.OPTIMIZER:
        case "SGD":
            return torch.optim.SGD(parameters, momentum=solver.MOMENTUM, nesterov=solver.NESTEROV, fused=True)
        case "Adam":
            return torch.optim.Adam(parameters, eps=1e-7, fused=True)  # Hadinata 2.5
        case "AdamW":
            return torch.optim.AdamW(parameters, fused=True)
    raise InputError(f"SOLVER.OPTIMIZER {solver.OPTIMIZER}: choose SGD, Adam or AdamW.")


class Solver:
    def __init__(self, cfg: CfgNode, model: Model) -> None:
        self.model = model.train()
        self.optimizer = build_optimizer(cfg, model)
        self.schedule = build_lr_scheduler(cfg, self.optimizer)
        self._options = cfg.SOLVER
        self._mixed = cfg.SOLVER.AMP.ENABLED and has_fast_bfloat16(model.device)
        self._average = copy.deepcopy(model) if cfg.SOLVER.AVERAGING else None
        self._parallel = (
            DistributedDataParallel(model, broadcast_buffers=False) if comm.get_world_size() > 1 else model
        )

    @property
    def result(self) -> Model:
        """The model to validate and to keep."""
        return self.model if self._average is None else self._average

    def step(self, number: int, batch: list[Sample]) -> dict[str, Tensor]:
        """Learn from `batch`. The losses stay on the device, so that nothing waits for it here."""
        with torch.autocast(self.model.device.type, torch.bfloat16, enabled=self._mixed):
            losses: dict[str, Tensor] = self._parallel(batch)
        self.optimizer.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        if (clipping := self._options.CLIP_GRADIENTS).ENABLED:
            if clipping.CLIP_TYPE == "value":
                nn.utils.clip_grad_value_(self.model.parameters(), clipping.CLIP_VALUE)
            else:
                nn.utils.clip_grad_norm_(
                    self.model.parameters(), clipping.CLIP_VALUE, clipping.NORM_TYPE, foreach=True
                )
        self.optimizer.step()
        if number + 1 < self._options.MAX_ITER:
            self.schedule.step()
        if self._average is not None:
            span = max(self._options.AVERAGING * (number + 1), 1)
            torch._foreach_lerp_(_floats(self._average), _floats(self.model), 1 / span)
        return {name: loss.detach() for name, loss in losses.items()}

    def synchronise(self) -> None:
        """Give every process the first one's norm statistics, which each has gathered for itself."""
        if comm.get_world_size() > 1:
            for buffer in (*self.model.buffers(), *self.result.buffers()):
                torch.distributed.broadcast(buffer, 0)

    def state(self) -> dict[str, Any]:
        return {"weights": self.model.state_dict(), "optimizer": self.optimizer.state_dict()["state"]}

    def restore(self, state: dict[str, Any], result: dict[str, Tensor], step: int) -> None:
        self.result.load_state_dict(result)
        self.model.load_state_dict(state["weights"])
        # The rates come from the config and the step, so that a run can be resumed with a longer schedule.
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": state["optimizer"]})
        self.schedule.last_epoch = min(step, self._options.MAX_ITER - 1)
        for group, rate in zip(self.optimizer.param_groups, self.schedule.get_lr(), strict=True):
            group["lr"] = rate


def _floats(model: nn.Module) -> list[Tensor]:
    return [
        tensor.detach() for tensor in (*model.parameters(), *model.buffers()) if tensor.is_floating_point()
    ]
