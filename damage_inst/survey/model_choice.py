"""Which model a call uses, and how a worker gets it, since it can't itself be sent."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

from damage_inst import __version__
from damage_inst.detection.detector import Detector
from damage_inst.detection.models import load_model
from damage_inst.survey.settings import Model
from damage_inst.survey.stored import digest_of

_loading = Lock()


@dataclass(frozen=True)
class ModelChoice:
    path: Path
    digest: str  # of the file
    device: str
    tiled: bool
    threads: int | None

    @property
    def key(self) -> str:
        """Changes with whatever could change its findings."""
        return digest_of(__version__, self.digest, self.tiled)

    def load(self) -> Detector:
        """The detector, which the threads of a process share."""
        with _loading:
            return _load(self)

    def describe(self) -> Model:
        """As the survey records it."""
        classes = tuple(cls.name for cls in self.load().spec.classes)
        return Model(key=self.key, title=f"the model {self.path.name} ({self.digest[:8]})", classes=classes)


@lru_cache(maxsize=1)
def _load(choice: ModelChoice) -> Detector:
    return load_model(choice.path, device=choice.device, tiled=choice.tiled, threads=choice.threads)
