"""Finding the photos that overlap, without trying every pair."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from damage_inst.core.errors import InputError
from damage_inst.io.parallel import threaded_map
from damage_inst.io.progress import track
from damage_inst.placing.candidates import likely_pairs
from damage_inst.placing.features import Descriptors, Features, find_features, small_copy
from damage_inst.placing.layout import loose_neighbours
from damage_inst.placing.links import Match, match_photos
from damage_inst.placing.plane import Pair, View
from damage_inst.survey.photos import Photo
from damage_inst.survey.previews import read_preview
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey
from damage_inst.survey.surfaces.tables import SurfaceTables

FEW = 5  # photos, of which every pair is tried
_REACH = 4  # photos before and after one that is still alone: a close-up follows its overview


class FeatureCache:
    """The features of a survey's photos. Those of 2,000 would fill a gigabyte, so they wait on the disk."""

    def __init__(self, survey: Survey, scratch: Path) -> None:
        self._survey, self._scratch, self._tables = survey, scratch, SurfaceTables(survey)

    def features(self, photo: Photo) -> Features | None:
        """None if neither the photo nor its preview can be read."""
        try:
            pixels = read_preview(self._survey.folder, photo)
        except InputError:
            return None
        path = self._scratch / f"{photo.key}.npz"
        if path.is_file():
            with np.load(path) as saved:
                return Features(small_copy(pixels), photo.file.size, saved["points"], saved["descriptors"])
        features = find_features(pixels, photo.file.size)
        np.savez(path, points=features.points, descriptors=features.descriptors)
        return features

    def prepare(self, photos: Iterable[Photo], keep_summaries: bool = False) -> dict[int, Descriptors]:
        """Find the features of `photos` on all cores, each once. Returns their summaries, by id."""
        due = list({each.id: each for each in photos if not self._has(each)}.values())
        summaries = {}
        found = track(threaded_map(self.features, due), "Reading photos' grain", len(due))
        for photo, features in zip(due, found, strict=True):
            summaries[photo.id] = features.summary.copy() if features else np.zeros((0, 128), np.uint8)
        with self._survey.database.transaction():
            for photo_id, summary in summaries.items():
                if keep_summaries and len(summary):
                    self._tables.save_summary(photo_id, summary)
        return summaries

    def summaries(self, photos: Sequence[Photo], keep: bool) -> list[Descriptors]:
        """The summary of each of `photos`. With `keep`, the survey stores those that it lacked."""
        known = {photo.id: each for photo in photos if (each := self._tables.summary(photo.id)) is not None}
        known |= self.prepare((photo for photo in photos if photo.id not in known), keep)
        return [known[photo.id] if photo.id in known else self._summary(photo) for photo in photos]

    def _summary(self, photo: Photo) -> Descriptors:
        features = self.features(photo)
        return features.summary.copy() if features else np.zeros((0, 128), np.uint8)

    def _has(self, photo: Photo) -> bool:
        return (self._scratch / f"{photo.key}.npz").is_file()


@contextmanager
def feature_cache(survey: Survey) -> Iterator[FeatureCache]:
    """A cache for the photos of `survey`, which is cleared away afterwards."""
    with TemporaryDirectory(prefix="damage-inst-") as scratch:
        yield FeatureCache(survey, Path(scratch))


def match_pairs(
    pairs: Sequence[tuple[Photo, Photo]], first: FeatureCache, second: FeatureCache
) -> Iterator[Match | None]:
    """The outcome for each of `pairs`, whose photos are of the two caches. None where one can't be read."""
    first.prepare(a for a, _ in pairs)
    second.prepare(b for _, b in pairs)

    def match(pair: tuple[Photo, Photo]) -> Match | None:
        a, b = first.features(pair[0]), second.features(pair[1])
        return match_photos(a, b) if a and b else None

    return track(threaded_map(match, pairs), "Matching photos", len(pairs))


def search(survey: Survey, states: Sequence[PhotoState]) -> bool:
    """Try the likely pairs of the photos `states` that have not been tried, and store each outcome.

    Returns whether all of those could be read.
    """
    tables, photos = SurfaceTables(survey), [state.photo for state in in_order_taken(states)]
    matches = tables.matches(photo.id for photo in photos)
    count, unread = len(photos), []
    with feature_cache(survey) as cache:

        def attempt(indexes: Iterable[Pair]) -> None:
            by_id = {photo.id: photo for photo in photos}
            pairs = {_pair(photos[i].id, photos[j].id) for i, j in indexes if i != j and 0 <= j < count}
            due = sorted(pairs - matches.keys())
            outcomes = match_pairs([(by_id[a], by_id[b]) for a, b in due], cache, cache)
            for pair, match in zip(due, outcomes, strict=True):
                if match:
                    matches[pair] = match
                    tables.save_match(pair, match)
                else:
                    unread.append(pair)

        if count <= FEW:
            attempt((i, j) for i in range(count) for j in range(i))
            return not unread
        summaries = cache.summaries(photos, keep=True)
        attempt([*likely_pairs(summaries, summaries), *((i, i + 1) for i in range(count))])
        linked = _linked(matches)
        alone = [i for i, photo in enumerate(photos) if photo.id not in linked]
        attempt((i, i + step) for i in alone for step in range(-_REACH, _REACH + 1))
        index = {photo.id: i for i, photo in enumerate(photos)}
        links = {(index[a], index[b]): match.link for (a, b), match in matches.items() if match.link}
        attempt(loose_neighbours([View(photo.file.size) for photo in photos], links))
    return not unread


def in_order_taken(states: Sequence[PhotoState]) -> list[PhotoState]:
    """By the camera's clock, if all of `states` have its time. Otherwise as they are, which is by name."""
    with suppress(KeyError):
        times = {each.photo.id: each.reading.taken for each in states if each.reading and each.reading.taken}
        return sorted(states, key=lambda state: times[state.photo.id])
    return list(states)


def _pair(a: int, b: int) -> Pair:
    return min(a, b), max(a, b)


def _linked(matches: Mapping[Pair, Match]) -> set[int]:
    return {photo for pair, match in matches.items() if match.link for photo in pair}
