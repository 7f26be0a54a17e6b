"""How a worker gets the model, which can't itself be sent to it."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

from damage_inst.detection.detector import Detector
from damage_inst.detection.models import load_model

_loading = Lock()


@dataclass(frozen=True)
class ModelChoice:
    path: Path
    digest: str
    device: str
    tiled: bool
    threads: int | None

    def load(self) -> Detector:
        """The detector, which the threads of a process share."""
        with _loading:
            return _load(self)


@lru_cache(maxsize=1)
def _load(choice: ModelChoice) -> Detector:
    return load_model(choice.path, device=choice.device, tiled=choice.tiled, threads=choice.threads)
