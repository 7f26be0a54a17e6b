"""Which class each value or colour of a set's masks is: by the call, or by the set's own legend."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from damage_inst.core.classes import BACKGROUND, IGNORED, RESERVED, VOID, find_class, name_key
from damage_inst.core.errors import InputError
from damage_inst.datasets.formats.mask_images import BLACK, WHITE, colour_code, is_colour, take_census
from damage_inst.datasets.legend import Legend
from damage_inst.datasets.sheet import Context

# What sets call their class 0, besides the names of BACKGROUND.
_SOUND = {"concrete", "wall", "pavement", "road", "intact", "normal", "none", "other", "noncrack", "nocrack"}


class Naming(NamedTuple):
    names: Mapping[int, str]  # by code; none if the masks are to be read as the palette's paint
    classes: Sequence[str]  # the damage that the masks may hold
    by_index: bool = True  # indexed images are read by their indexes, and not by their colours

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 1


def name_codes(paths: Sequence[Path], legend: Legend | None, context: Context) -> Naming:
    """Look at all of `paths`, and name what they hold. What neither the call nor `legend` says is refused."""
    if legend and not legend.lists(context.classes):
        legend = None  # the call names other classes than the set does
    numbers = {**(legend.numbers if legend else {}), **context.numbered}
    colours = {colour_code(colour): name for colour, name in (legend.colours if legend else {}).items()}
    stated = [*numbers.values(), *colours.values()] or context.classes
    classes = [name for name in dict.fromkeys(stated) if _is_damage(name)]
    census = take_census(paths, binary=len(classes) == 1)

    painted = {
        colour_code(p.colour) for p in context.palette.paints if any(find_class(n, [p.cls]) for n in classes)
    }
    known_colours = {BLACK, *colours, *filter(is_colour, context.numbered), *(() if numbers else painted)}
    by_colour = len(census.by_colour) == len(census.by_index) and census.by_colour.keys() <= known_colours
    by_index = census.indexes_are_labels and not by_colour
    counts = census.by_index if by_index else census.by_colour

    if not legend and not numbers:
        return Naming(_in_rising_order(counts, context.classes, paths[0].parent), classes, by_index)
    has_colours = any(map(is_colour, counts))
    if has_colours and not colours and not any(map(is_colour, numbers)) and not context.numbered:
        return Naming(_in_rising_order(counts, classes, paths[0].parent), classes, by_index)
    names: dict[int, str] = {}
    settled = {BLACK, WHITE, *context.numbered} if context.numbered else {BLACK}  # without the legend
    if legend and not counts.keys() <= settled:
        names = colours if has_colours else _legend_values(legend, counts, classes, colours, context)
    names = {BLACK: BACKGROUND.name, colour_code(IGNORED.colour): IGNORED.name, **names, **context.numbered}
    if not has_colours and (_is_damage(names[BLACK]) or counts.keys() - {BLACK, WHITE}):
        names.setdefault(WHITE, BACKGROUND.name if _is_damage(names[BLACK]) else IGNORED.name)
    return Naming(names, classes, by_index)


def _is_damage(name: str) -> bool:
    return not find_class(name, RESERVED) and name_key(name) not in _SOUND


def _legend_values(
    legend: Legend, counts: Counter[int], classes: Sequence[str], greys: Mapping[int, str], context: Context
) -> dict[int, str]:
    names = {number: name for number, name in legend.numbers.items() if number >= 0}
    values = counts.keys() - {BLACK}
    if values <= greys.keys():
        names = dict(greys)
    elif len(classes) == 1 and len(values) == 1 and not context.numbered:  # binary masks, in any value
        return _in_rising_order(counts, classes, legend.path.parent)
    elif BLACK in names and all(map(_is_damage, names.values())):  # it lists no background, as YOLO's don't
        if max(names) + 1 not in values:
            from_one = ",".join(f"{number + 1}={name}" for number, name in names.items())
            from_zero = ",".join(f"{number}={name}" for number, name in {**names, 0: "background"}.items())
            raise InputError(
                f"{legend.path}: lists no background. If the masks count its classes from 1, give "
                f"--classes {from_one}; if {names[0]} is the background, --classes {from_zero}."
            )
        names = {number + 1: name for number, name in names.items()}
    if WHITE in names and find_class(names[WHITE], [VOID]) and 1 in names:  # Pascal VOC's word for ignored
        names[WHITE] = IGNORED.name
    return {number: BACKGROUND.name if name_key(name) in _SOUND else name for number, name in names.items()}


def _in_rising_order(counts: Counter[int], given: Sequence[str], folder: Path) -> dict[int, str]:
    """Give the names to the non-zero values of the whole set. Colours have no order, and so get none."""
    values = sorted(counts.keys() - {BLACK})
    if any(map(is_colour, values)) and (len(values) > 1 or len(given) > 1):
        return {}
    classes = list(given)
    if not _is_damage(classes[0]):  # the list starts at value 0
        del classes[0]
        if values and set(values) - {WHITE} and set(values) <= {*range(len(given)), WHITE}:
            return {WHITE: IGNORED.name, **dict(enumerate([BACKGROUND.name, *classes]))}
    names = {BLACK: BACKGROUND.name}
    if values == [*range(1, len(classes) + 1), WHITE] and len(classes) > 1:
        names[values.pop()] = IGNORED.name
    _refuse_unclear(counts, values, classes or list(given), folder)
    return names | dict(zip(values, classes, strict=False))


def _refuse_unclear(
    counts: Counter[int], values: Collection[int], classes: Sequence[str], folder: Path
) -> None:
    first = classes[0]
    if len(classes) == 1 and counts[WHITE] > 4 * counts[BLACK]:
        raise InputError(
            f"{folder}: these masks are mostly white. If the damage is black, give --classes "
            f"0={first}; if it is white, 255={first}."
        )
    if list(values) == [1, WHITE] and len(classes) == 1:
        raise InputError(
            f"{folder}: the masks hold both 1 and 255. If both are damage, give --classes "
            f"1={first},255={first}; if 255 is to be ignored, 1={first}."
        )
    # Beside 1 and 2, 255 is more often a region to ignore than the next class.
    white_among_indexes = len(values) > 1 and list(values) == [*range(1, len(values)), WHITE]
    if values and (len(values) != len(classes) or white_among_indexes):
        shown = ", ".join(map(str, list(values)[:12])) + (" and more" if len(values) > 12 else "")
        raise InputError(
            f"{folder}: the masks hold {len(values)} non-zero values ({shown}), which the {len(classes)} "
            f"names in --classes don't settle. Name each value, as in --classes {min(values)}={first}."
        )
