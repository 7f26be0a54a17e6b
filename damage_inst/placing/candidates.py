"""Which pairs of photos are worth matching, so that the work grows with the photos and not their pairs."""

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.placing.features import Descriptors, unit_vectors

_DIMENSIONS = 32  # that descriptors are reduced to for the search
_SAMPLE = 20_000  # spots that the reduction is learnt from
_NEAREST = 6  # spots that each is compared with
_STANDS_OUT = 0.55  # a spot's squared distance, as a share of that to the last of the nearest
_LEAST_VOTES = 3
_MOST_PARTNERS = 4
_KD_TREES = {"algorithm": 1, "trees": 2}


def likely_pairs(asking: Sequence[Descriptors], known: Sequence[Descriptors]) -> list[tuple[int, int]]:
    """For each photo of `asking`, the few of `known` that share the most spots with it, as two indexes.

    Args:
        asking: Each photo's `Features.summary`.
        known: The same, or the summaries of another survey.
    """
    spots = np.concatenate(known)
    if len(spots) <= _DIMENSIONS:
        return []
    owners = np.repeat(np.arange(len(known)), [len(each) for each in known])
    mean, axes = cv2.PCACompute(
        unit_vectors(spots[:: len(spots) // _SAMPLE + 1]), None, maxComponents=_DIMENSIONS
    )

    def reduced(descriptors: Descriptors) -> NDArray[np.float32]:
        return (unit_vectors(descriptors) - mean) @ axes.T

    cv2.setRNGSeed(0)  # the trees are random, and a survey must not be
    vectors = np.concatenate([reduced(each) for each in known])
    index = cv2.flann_Index(vectors, _KD_TREES)
    pairs = []
    for number, summary in enumerate(asking):
        if len(summary) == 0:
            continue
        nearest, distances = index.knnSearch(reduced(summary), _NEAREST, params={"checks": 32})
        votes = Counter(owners[nearest[distances < _STANDS_OUT * distances[:, -1:]]].tolist())
        if asking is known:
            del votes[number]
        pairs += [(number, i) for i, count in votes.most_common(_MOST_PARTNERS) if count >= _LEAST_VOTES]
    return pairs
