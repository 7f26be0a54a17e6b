"""What every format's reader returns, and what it is given."""

import difflib
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from damage_inst.core.classes import (
    IGNORED,
    RESERVED,
    DamageClass,
    class_named,
    find_class,
    name_key,
    without_number,
)
from damage_inst.core.defect import Defect
from damage_inst.core.errors import InputError
from damage_inst.datasets.palette import Palette
from damage_inst.io.photos import Pixels

BOXES_LEFT_OUT = "boxes without an outline left out"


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
    part: str | None = None  # of a published split, where the label file states one
    source_photo: str | None = None  # see `Entry.source`


def own_names(label_file: Path, stated: str | None) -> tuple[str, ...]:
    """What the photo of a file that labels one photo may be called, where the file states a name too."""
    if not stated:
        return (str(label_file),)
    # Else the file's own name comes first: people rename photo and file together, and leave the text.
    agree = Path(stated.replace("\\", "/")).stem == label_file.stem
    return (stated, str(label_file)) if agree else (str(label_file), stated)


def blank_sheet(photo: Path) -> Sheet:
    """The labels of a photo without damage."""
    return Sheet(photo, (str(photo.absolute()),), lambda _: [])


@dataclass
class Context:
    """The user's choices for one conversion, and the remarks that it gathers."""

    palette: Palette
    classes: Sequence[str] = ()  # names for mask values or YOLO ids, in order
    numbered: Mapping[int, str] = field(default_factory=dict)  # names given as `N=name`
    rename: Mapping[str, str] = field(default_factory=dict)
    line_width: int = 5
    fill_boxes: bool = False
    scores: bool = False  # these are predictions, so a YOLO line may end in a score
    notes: Counter[str] = field(default_factory=Counter)
    labelled: set[DamageClass] = field(default_factory=set)  # classes that the files say they label
    _known: list[DamageClass] = field(default_factory=list)
    _expected: set[str] = field(default_factory=set)  # the keys of names that are classes as they stand
    _met: set[DamageClass] = field(default_factory=set)  # in the files, before any renaming
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.expect(*self.classes, *self.numbered.values(), *self.rename, *self.rename.values())

    def expect(self, *names: str) -> None:
        """Take these names for classes, even if they end in a number."""
        self._expected.update(map(name_key, names))

    def declare(self, cls: DamageClass) -> None:
        """Keep the colour, aliases and slenderness that a file gives for a class."""
        self._known.append(cls)

    def mention(self, *labels: str) -> None:
        """Record that the files list these labels, whether or not they use them."""
        self._met.update(self.named(label) for label in labels)

    def resolve(self, label: str) -> DamageClass:
        """The class that a label in a file stands for."""
        if label.isdecimal():
            label = self.numbered.get(int(label), label)
        if not self.recognises(label) and self.recognises(without_number(label)):
            label = without_number(label)
        self.mention(label)
        return self.renamed(label)

    def renamed(self, name: str) -> DamageClass:
        cls = self.named(name)
        new_name = next((new for old, new in self.rename.items() if self.named(old) == cls), None)
        return cls if new_name is None else self.named(new_name)

    def named(self, name: str) -> DamageClass:
        with self._lock:
            cls = class_named(name, [*RESERVED, *self.palette.classes, *self._known])
            if cls not in self._known:
                self._known.append(cls)  # so that `Joints` finds the `joint` that came before it
        return cls

    def recognises(self, label: str) -> bool:
        """Whether `label` names a class of the palette or of the call, a built-in one, or `IGNORED`."""
        known = [*self.palette.known_classes, IGNORED]
        return name_key(label) in self._expected or find_class(label, known) is not None

    def refuse_idle_renames(self) -> None:
        """Once all is read: stop if a name to be changed is neither in the files nor a known class."""
        labels = sorted(cls.name for cls in self._met - set(RESERVED))
        for old in self.rename:
            if self.named(old) not in {*self._met, *self.palette.known_classes, *RESERVED}:
                close = difflib.get_close_matches(self.named(old).name, labels, 1)
                fix = f"Did you mean {close[0]}?" if close else f"They have {', '.join(labels) or 'none'}."
                raise InputError(f"--rename: the labels have no class {old}. {fix}")

    def note(self, remark: str, count: int = 1) -> None:
        if count:
            with self._lock:
                self.notes[remark] += count
