"""What every format's reader returns, and what it is given."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from damage_inst.core.classes import DamageClass, class_named, find_class, name_key
from damage_inst.core.defect import Defect
from damage_inst.datasets.palette import Palette
from damage_inst.io.photos import Pixels


@dataclass(frozen=True)
class Canvas:
    """The photo that a sheet's labels are drawn on."""

    width: int
    height: int
    pixels: Callable[[], Pixels]


@dataclass(frozen=True)
class Sheet:
    """The labels of one photo. They are drawn on demand, so a whole set is never in memory."""

    source: Path
    photo_names: tuple[str, ...]  # what the photo may be called, likeliest first
    draw: Callable[[Canvas], list[Defect]]
    size: tuple[int, int] | None = None  # width and height, where the labels state them
    embedded_photo: Callable[[], Pixels | None] | None = None


@dataclass
class Context:
    """The user's choices for one conversion, and the remarks that it gathers."""

    palette: Palette
    classes: Sequence[str] = ()  # names for mask values or YOLO ids
    rename: Mapping[str, str] = field(default_factory=dict)
    line_width: int = 5
    notes: Counter[str] = field(default_factory=Counter)
    labelled: set[DamageClass] = field(default_factory=set)  # classes that the files say they label
    _known: list[DamageClass] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def declare(self, cls: DamageClass) -> None:
        """Keep the colour, aliases and slenderness that a file gives for a class."""
        self._known.append(cls)

    def resolve(self, label: str) -> DamageClass:
        """The class that a label in a file stands for."""
        cls = self.named(label)
        new_name = next((new for old, new in self.rename.items() if self.named(old) == cls), None)
        return cls if new_name is None else self.named(new_name)

    def named(self, name: str) -> DamageClass:
        with self._lock:
            cls = class_named(name, [*self.palette.classes, *self._known])
            if cls not in self._known:
                self._known.append(cls)  # so that `Joints` finds the `joint` that came before it
        return cls

    def recognises(self, label: str) -> bool:
        """Whether `label` names a class of the palette or of the call, or a built-in one."""
        given = map(name_key, [*self.rename, *self.classes])
        return name_key(label) in given or find_class(label, self.palette.known_classes) is not None

    def note(self, remark: str, count: int = 1) -> None:
        if count:
            with self._lock:
                self.notes[remark] += count
