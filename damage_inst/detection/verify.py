"""The second step: the whole network looks at what the quick layers proposed.

It is too slow for every tile of a large photo, so it sees a window or two on each candidate.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from damage_inst.core.defect import Box, Defect
from damage_inst.detection.linking import Places, lie_in, pixel_points
from damage_inst.detection.propose import DOUBTFUL, score
from damage_inst.detection.sight import Belief, Sight, as_belief, padded
from damage_inst.detection.spec import Predictor

_WINDOW = 256  # pixels a side, as in training
_OTHER_PLACES = (0.2, 0.8)  # along a candidate, where windows are tried if its plainest part stays in doubt
_MARGIN = 48  # a place nearer than this to a window's edge needs a window of its own


class Verifier:
    """Scores the candidates of one sight. Each window that it looks through serves all of them."""

    def __init__(self, sight: Sight, predictor: Predictor) -> None:
        self._image, self._beliefs, self._predictor = sight.image, sight.beliefs, predictor
        self._windows: dict[Box, Sequence[Belief]] = {}

    def __call__(self, candidate: Defect) -> Defect:
        """`candidate` with the score that the whole network gives to its pixels."""
        spec = self._predictor.spec
        rule, index = spec.rule(candidate.cls), spec.classes.index(candidate.cls)
        points = pixel_points(candidate)
        best = 0.0
        for place in _places(points, self._beliefs[candidate.cls], rule.evidence):
            window = self._window_on(place)
            columns, rows = (points[lie_in(points, window)] - window[:2]).T
            best = max(best, score(self._windows[window][index][rows, columns], rule))
            if not DOUBTFUL <= best < spec.reporting_line(candidate.cls):
                break
        return replace(candidate, score=best)

    def _window_on(self, place: Places) -> Box:
        height, width = self._image.shape[:2]
        x, y = np.clip(place - _WINDOW // 2, 0, (max(width - _WINDOW, 0), max(height - _WINDOW, 0))).tolist()
        for window in self._windows:
            if max(abs(window.x0 - x), abs(window.y0 - y)) <= _WINDOW // 2 - _MARGIN:
                return window
        window = Box(x, y, x + _WINDOW, y + _WINDOW).within(Box.of(self._image))
        spec = self._predictor.spec
        logits = self._predictor(padded(self._image[window.slices()], spec))[0]
        self._windows[window] = [as_belief(plane) for plane in logits]
        return window


def _places(points: Places, belief: Belief, evidence: int) -> list[Places]:
    """Where to look at a candidate: the middle of its `evidence` best pixels, and then toward its ends."""
    along = points[points[:, np.argmax(np.ptp(points, axis=0))].argsort(kind="stable")]
    plainest = np.sort(belief[along[:, 1], along[:, 0]].argsort(kind="stable")[-evidence:])
    return [along[plainest[len(plainest) // 2]], *(along[int(share * len(along))] for share in _OTHER_PLACES)]
