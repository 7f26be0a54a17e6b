"""The `learn` command's function: a head for the model, tried on photos that it has not seen."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass, class_named, in_order
from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Annotation, Entry
from damage_inst.datasets.formats.coco import load_dataset
from damage_inst.datasets.sources import source_groups
from damage_inst.detection import fitting
from damage_inst.detection.detector import Detector
from damage_inst.detection.fitting import Moments, Regression
from damage_inst.detection.head import HEAD_KEY, Head, LearnedPredictor, with_head
from damage_inst.detection.models import model_file
from damage_inst.detection.onnx import OnnxPredictor
from damage_inst.detection.samples import Remembering, Sample, sample_photo
from damage_inst.detection.spec import TRAINED_ON_DIGITS
from damage_inst.evaluation.counts import Protocol, count_photo
from damage_inst.evaluation.tables import Table, fraction
from damage_inst.evaluation.tally import Tally
from damage_inst.io.files import file_digest, write_bytes
from damage_inst.io.parallel import threaded_map
from damage_inst.io.progress import track
from damage_inst.survey.folder import holds_survey
from damage_inst.survey.reviewed import reviewed_photos

_FOLDS = 5
_MOST_HELD_OUT = 30  # photos whose samples stay in memory, to be tried on
_ENOUGH = 10  # photos that show a class; with fewer, its figures are a guess
_FEWEST_TRUE = 3  # photos that show a known class, for the head to do more than drop its false alarms


@dataclass
class Score:
    """How a model did for one class, on the photos that were held out."""

    pixels: Tally = field(default_factory=Tally)  # its `iou`, `precision` and `recall`
    false_alarms: int = 0  # findings that touch no label


@dataclass
class Learning:
    """What `learn` did. Each mapping goes by a class's name."""

    path: Path
    photos: int
    held_out: int = 0  # each of them was scored by a head that had not seen it
    examples: dict[str, int] = field(default_factory=dict)  # the photos that show each class
    before: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    after: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    remarks: list[str] = field(default_factory=list)

    def table(self) -> Table:
        """The scores, before and after."""
        header = ["Class", "Photos with it", "IoU before", "IoU after", "False alarms before", "After"]
        rows = []
        for name, count in self.examples.items():
            scores = [side.get(name) for side in (self.before, self.after)]
            ious = [fraction(each.pixels.iou if each else None) for each in scores]
            rows.append(
                [
                    name,
                    str(count),
                    *ious,
                    *(str(each.false_alarms) if each else fraction(None) for each in scores),
                ]
            )
        note = f"On {self.held_out} photos, each held out in turn. The model itself learned from all."
        return Table("What was learned", header, rows, note if self.held_out else "")


class _Example(NamedTuple):
    entry: Entry
    classes: tuple[DamageClass, ...]  # those that it is labelled for
    fold: int = 0


class _HeldOut(NamedTuple):
    example: _Example
    samples: list[Sample]
    network: Remembering


def learn(
    *examples: Path | str, out: Path | str, model: Path | str | None = None, images: Path | str | None = None
) -> Learning:
    """Fit a head on a model's frozen features, and write both as one ONNX file. See docs/reviewing.md.

    Args:
        examples: Results folders, whose reviewed photos are taken, and datasets. They are only read.
        out: The file to write.
        model: An ONNX file with a foundation model in it; by default the shipped one. Of a model that was
            itself learned, only the network is taken.
        images: The photos' folder, for other people's COCO files.
    """
    out, source = Path(out), model_file(model)
    _check_files(out, source)
    network = OnnxPredictor(source)
    if not network.spec.context:
        raise InputError(f"{source}: has no foundation model, so it has no features to learn from.")
    photos = _read_examples(examples, images, network.spec.classes)
    shown = Counter(
        cls for each in photos for cls in {a.cls for a in each.entry.annotations} & {*each.classes}
    )
    classes = in_order(cls for each in photos for cls in each.classes)
    learning = Learning(out, len(photos), examples={cls.name: shown[cls] for cls in classes})

    moments, held_out = _look_at(photos, network)
    teacher = _Teacher(network.spec.classes, shown, moments, held_out)
    for each in track(held_out, "Trying it out", len(held_out)):
        _score(each, teacher.head(without=each.example.fold), learning)
    learning.held_out = len(held_out)

    worse = [cls for cls in classes if cls in network.spec.classes and _is_worse(learning, cls.name)]
    kept = [each for each in teacher.head().corrections if DamageClass.from_json(each.cls) not in worse]
    learning.remarks = _remarks(learning, network.spec.classes, classes, worse)
    digests = tuple(file_digest(each.entry.path)[:TRAINED_ON_DIGITS] for each in photos)
    head = Head(corrections=kept, trained_on=digests)
    if HEAD_KEY in network.metadata:
        learning.remarks.append(
            f"What {source.name} had learned is not kept, and “before” is the model without it."
        )
    write_bytes(out, with_head(source.read_bytes(), head, network.metadata.get(HEAD_KEY)))
    return learning


def _check_files(out: Path, source: Path) -> None:
    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out}: the name must end in .onnx.")
    if source.suffix.lower() != ".onnx":
        raise InputError(f"{source}: is no ONNX file. Make one with `damage-inst export`.")
    if out.exists() and HEAD_KEY not in OnnxPredictor(out, "cpu", 1).metadata:
        raise InputError(f"{out}: is a model that `learn` did not write. Choose another name.")


def _read_examples(
    sources: Sequence[Path | str], images: Path | str | None, known: Sequence[DamageClass]
) -> list[_Example]:
    """Each photo with its fold, in an order that is mixed, and the same in every run."""
    photos: list[_Example] = []
    for source in sources:
        if holds_survey(source):
            photos += [_Example(entry, tuple(classes)) for entry, classes in reviewed_photos(source)]
        elif Path(source).is_dir():
            raise InputError(
                f"{source}: holds no survey. Give a results folder, or a dataset from `convert`."
            )
        else:
            dataset = load_dataset(source, images)
            photos += [
                _Example(entry, tuple(dataset.classes)) for entry in dataset.entries if dataset.classes
            ]
    if not photos:
        raise InputError("There is nothing to learn from. Give reviewed results, or a dataset with photos.")
    groups = source_groups([each.entry for each in photos], by_content=False)
    random.Random(0).shuffle(groups)
    # Photos with the same classes come together, so that a rare class is spread over the folds.
    by_class = sorted(
        groups, key=lambda group: sorted({a.cls.name for a in photos[group[0]].entry.annotations})
    )
    folds = {index: place % _FOLDS for place, group in enumerate(by_class) for index in group}
    return [_in_known_terms(photos[index], known, folds[index]) for group in groups for index in group]


def _in_known_terms(photo: _Example, known: Sequence[DamageClass], fold: int) -> _Example:
    """`photo` in its `fold`, with each class that is an alias of a `known` one taken as that."""
    named = {cls: class_named(cls.name, [*known, cls]) for cls in photo.classes}
    labels = [Annotation(named[a.cls], a.segmentation) for a in photo.entry.annotations if a.cls in named]
    return _Example(replace(photo.entry, annotations=labels), tuple(in_order(named.values())), fold)


Folds = dict[tuple[int, tuple[DamageClass, ...]], Moments]  # by fold, and by the classes that are labelled


def _look_at(photos: Sequence[_Example], network: OnnxPredictor) -> tuple[Folds, list[_HeldOut]]:
    moments: Folds = {}
    held_out: list[_HeldOut] = []
    can_hold_out = len({each.fold for each in photos}) > 1

    def look(photo: _Example) -> tuple[_HeldOut, Moments]:
        entry, remembering = photo.entry, Remembering(network)
        samples = list(
            sample_photo(entry.pixels(), entry.defects(), entry.ignored(), photo.classes, remembering)
        )
        return _HeldOut(photo, samples, remembering), Moments.of(samples)

    for seen, own in track(threaded_map(look, photos), "Learning", len(photos)):
        key = seen.example.fold, seen.example.classes
        moments[key] = moments[key] + own if key in moments else own
        if can_hold_out and len(held_out) < _MOST_HELD_OUT:
            held_out.append(seen)
    return moments, held_out


class _Teacher:
    """Makes the head from all folds, or from all but one."""

    def __init__(
        self,
        known: Sequence[DamageClass],
        shown: Mapping[DamageClass, int],
        moments: Folds,
        held_out: Sequence[_HeldOut],
    ) -> None:
        self._known, self._shown = known, shown
        self._fits: dict[int | None, dict[DamageClass, Regression]] = {
            without: fitting.regress([each for (fold, _), each in moments.items() if fold != without])
            for without in {None, *(each.example.fold for each in held_out)}
        }
        self._trials: dict[DamageClass, dict[int, NDArray]] = defaultdict(dict)
        for example, samples, _ in held_out:
            fits = self._fits[example.fold]
            for cls in filter(fits.__contains__, example.classes):
                counts = fitting.try_blends(samples, cls, fits[cls], self._blends(cls))
                self._trials[cls][example.fold] = self._trials[cls].get(example.fold, 0) + counts

    def head(self, without: int | None = None) -> Head:
        corrections = []
        for cls, fit in self._fits[without].items():
            if cls in self._known and self._shown[cls] < _FEWEST_TRUE:
                corrections.append(fit.correction(cls, fitting.VETO))
            elif self._shown[cls]:
                blend = fitting.best_blend(self._trials[cls], self._blends(cls), without)
                corrections.append(fit.correction(cls, blend))
        return Head(corrections=corrections)

    def _blends(self, cls: DamageClass) -> list[fitting.Blend]:
        return fitting.KNOWN_CLASS if cls in self._known else fitting.NEW_CLASS


def _score(photo: _HeldOut, head: Head, learning: Learning) -> None:
    """Add to `learning` what the network finds in `photo`, with and without `head`."""
    entry, classes = photo.example.entry, photo.example.classes
    pixels = entry.pixels()
    sides = (learning.before, photo.network), (learning.after, LearnedPredictor(photo.network, head))
    for scores, predictor in sides:
        if not (
            scored := [cls for cls in classes if cls in predictor.spec.classes or scores is learning.after]
        ):
            continue
        found = Detector(predictor)(pixels)
        size = entry.width, entry.height
        counts = count_photo("", size, entry.drawn(), found, scored, Protocol(piece_size=0), entry.ignored())
        for cls, own in counts.classes.items():
            scores[cls.name].pixels += own.pixels
            scores[cls.name].false_alarms += own.false_defects


def _is_worse(learning: Learning, name: str) -> bool:
    before, after = (side.get(name, Score()).pixels for side in (learning.before, learning.after))
    return bool(before.true) and (after.iou or 0) < (before.iou or 0)


def _remarks(
    learning: Learning,
    known: Sequence[DamageClass],
    classes: Sequence[DamageClass],
    worse: Sequence[DamageClass],
) -> list[str]:
    remarks = []
    if not learning.held_out:
        remarks.append("One photo is too few to hold any out, so nothing says how well this works.")
    for cls in classes:
        count = learning.examples[cls.name]
        if cls in worse:
            remarks.append(f"For {cls.name}, learning did harm, so the model is left as it was.")
        elif cls in known and count < _FEWEST_TRUE:
            remarks.append(
                f"Too few photos show {cls.name}, so only its false alarms were learned. "
                "True damage that looks like them may be dropped too."
            )
        elif not count:
            remarks.append(f"No photo shows {cls.name}, so it was not learned.")
        elif count < _ENOUGH:
            remarks.append(f"Too few photos show {cls.name} to rely on: {count}. Aim for {_ENOUGH} or more.")
    return remarks
