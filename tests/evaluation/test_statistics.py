"""Curves, intervals and the other figures for papers, on cases that are worked out by hand."""

import numpy as np
import pytest
from helpers import block
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from damage_inst.core.classes import CRACK, IGNORED, REBAR, SPALLING
from damage_inst.core.defect import components, unite
from damage_inst.evaluation.counts import Protocol, count_photo
from damage_inst.evaluation.intervals import interval, look_up, resample, weighted_figures
from damage_inst.evaluation.summary import summarise
from damage_inst.evaluation.sweep import THRESHOLDS, count_levels, sweep


def counted(truth, found, classes=(CRACK,), **options):
    return count_photo("a", (400, 100), truth, found, classes, Protocol(), **options)


def figures(*arguments, **options):
    return summarise([counted(*arguments, **options)], Protocol())


def levels(damage, sound):
    """Of a photo of one row, from the probabilities of its damaged pixels and of its sound ones."""
    return count_levels(
        np.float32([[*damage, *sound]]), np.array([[True] * len(damage) + [False] * len(sound)])
    )


def test_ods_and_ois_by_hand():
    # Above a threshold of:   0.2     0.3     0.4     0.6     0.7     0.8
    # a has TP, FP:           2, 1    2, 1    2, 1    2, 0    2, 0    1, 0     at best F1 1
    # b has TP, FP:           3, 1    3, 1    1, 1    1, 1    0, 1    0, 0     at best F1 6/7
    # pooled F1:              10/12   10/12   6/10    6/9     4/8     2/6
    a, b = levels([0.9, 0.8], [0.6, 0.2]), levels([0.7, 0.4, 0.4], [0.8, 0.1])
    result = sweep([a, b])
    assert (result.ods, result.ods_threshold) == (10 / 12, 0.39)
    assert (result.ois, result.ois_pooled) == (pytest.approx((1 + 6 / 7) / 2), 10 / 11)
    assert (result.precision[59], result.recall[59]) == (3 / 4, 3 / 5)  # at 0.6


def test_a_photo_without_damage_counts_in_ods_and_not_in_ois():
    result = sweep([levels([0.5, 0.5], [0]), levels([], [0.9, 0.9])])
    assert (result.ods, result.ois, result.ois_pooled) == (4 / 6, 1, 1)
    assert sweep([levels([], [0.9])]).ods is None


@given(
    arrays(np.uint8, (7, 9), fill=st.nothing()), arrays(bool, (7, 9), fill=st.nothing()), st.integers(0, 98)
)
def test_each_level_is_the_plain_count_at_its_threshold(grey, truth, step):
    plane = grey / np.float32(255)
    found = components(CRACK, grey * 100.0 > 255 * (step + 1))
    assert THRESHOLDS[step] == (step + 1) / 100
    counts = count_photo(
        "a", (9, 7), components(CRACK, truth), found, [CRACK], Protocol(), (), {CRACK: plane}
    )
    own = counts.classes[CRACK]
    assert tuple(own.levels[:, step]) == own.pixels.counts
    assert tuple(own.near_levels[:, step]) == own.near_pixels.counts


def test_f1_within_a_tolerance_by_hand():
    # 51 of the 100 true pixels are within 2 of the prediction, and 50 of its 70 within 2 of the truth.
    crack = figures([block(0, 10, 100, 1)], [block(0, 11, 50, 1), block(0, 13, 20, 1)])["classes"]["crack"]
    assert (crack["f1"], crack["tolerant"]["precision"], crack["tolerant"]["recall"]) == (0, 50 / 70, 0.51)
    assert crack["tolerant"]["f1"] == pytest.approx(2 / (70 / 50 + 100 / 51))


def test_confusion_by_hand():
    truth = [block(0, 0, 20, 20, SPALLING), block(0, 8, 20, 2, REBAR), block(50, 0, 10, 1)]
    found = [block(0, 0, 25, 20, SPALLING), block(50, 0, 6, 1, REBAR)]
    assert figures(truth, found, (CRACK, SPALLING, REBAR))["confusion"] == {
        "classes": ["background", "crack", "spalling", "rebar"],
        "pixels": [[40_000 - 510, 0, 100, 0], [4, 0, 0, 6], [0, 0, 360, 0], [0, 0, 40, 0]],
    }


def test_recall_by_width_by_hand():
    truth = [block(10, 10, 100, 1), block(10, 30, 100, 3), block(10, 60, 100, 11)]
    bands = figures(truth, [block(10, 10, 38, 1), truth[2]])["classes"]["crack"]["recall_by_width"]
    assert [band["recall"] for band in bands.values()] == [0.4, 0, None, 1, None]


def test_errors_of_length_and_width_by_hand():
    # The first is found in two parts, 20 px short and 2 px wide; the second exactly; the third not at all.
    truth = [block(10, 10, 200, 3), block(10, 40, 100, 3), block(10, 70, 100, 3)]
    found = [block(10, 9, 80, 5), block(110, 9, 100, 5), truth[1]]
    errors = figures(truth, found, with_sizes=True)["classes"]["crack"]["size_errors"]
    assert errors["defects"] == 2
    assert list(errors["length"].values()) == pytest.approx([-10, 10, 0.05], rel=0.05)
    assert list(errors["width"].values()) == pytest.approx([1, 1, 1 / 3], rel=0.05)


def test_ignored_regions_count_on_neither_side():
    truth, found = [block(0, 0, 100, 3)], [block(0, 0, 60, 3), block(70, 20, 31, 9)]
    plane = np.zeros((100, 400), np.float32)
    plane[:3, :60], plane[20:29, 70:100] = 0.9, 0.9
    metrics = figures(truth, found, ignored=[block(60, 0, 40, 50, IGNORED)], probabilities={CRACK: plane})
    crack = metrics["classes"]["crack"]
    assert (crack["iou"], crack["ods"], crack["false_defects_per_photo"]) == (180 / 189, 1, 0)
    assert metrics["overall"]["localization"] == {"precision": 1, "recall": 1}
    assert metrics["overall"]["accuracy"] == 1 - 9 / 38_000


@pytest.mark.parametrize("attached", [False, True])
def test_specks_score_as_pixels_only(attached):
    truth = [block(0, 10, 300, 4), *(block(x, 20, 1, 1) for x in range(0, 300, 10))]
    metrics = figures([unite(truth)] if attached else truth, truth[:1])
    assert (
        metrics["overall"]["localization"]["recall"]
        == metrics["classes"]["crack"]["one_to_one"]["recall"]
        == 1
    )
    assert metrics["classes"]["crack"]["iou"] == 1200 / 1230


HIT, MISS = counted([block(0, 0, 9, 9)], [block(0, 0, 9, 9)]), counted([block(0, 0, 9, 9)], [])
RECALL = ("classes", "crack", "segmentation", "recall")


def test_intervals_by_hand():
    # Eight draws from four hits and four misses are binomial: 1/256 have no hit, and 9/256 one or none.
    samples = resample([HIT] * 4 + [MISS] * 4, [[n] for n in range(8)])
    assert (
        interval(samples[RECALL]) == interval(samples["overall", "localization", "recall"]) == [1 / 8, 7 / 8]
    )
    assert interval(samples["classes", "crack", "f1"]) == [2 / 9, 14 / 15]


def test_tiles_of_one_photo_are_drawn_together():
    photos = [HIT] * 4 + [MISS] * 4
    assert interval(resample(photos, [range(4), range(4, 8)])[RECALL]) == [0, 1]
    assert interval(resample(photos, [[n, n + 4] for n in range(4)])[RECALL]) == [0.5, 0.5]
    assert interval(resample(photos, [range(8)])[RECALL]) is None


@given(st.integers(0, 99), st.lists(st.integers(0, 2), min_size=3, max_size=3).filter(any))
def test_a_resample_has_the_figures_of_the_photos_that_it_draws(seed, weights):
    random, classes, photos = np.random.default_rng(seed), (CRACK, SPALLING), []
    for _ in weights:
        planes = {cls: random.random((8, 8)) * random.random() for cls in classes}
        truth = [d for cls in classes for d in components(cls, random.random((8, 8)) < random.random() - 0.3)]
        found = [d for cls in classes for d in components(cls, planes[cls] > 0.5)]
        photos.append(count_photo("a", (8, 8), truth, found, classes, Protocol(), (), planes))
    metrics = summarise(
        [p for p, weight in zip(photos, weights, strict=True) for _ in range(weight)], Protocol()
    )
    for key, [value] in weighted_figures(photos, np.array([weights], float)).items():
        assert (None if np.isnan(value) else value) == pytest.approx(look_up(metrics, key)), key
