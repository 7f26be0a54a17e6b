import numpy as np
from helpers import grain
from hypothesis import given
from hypothesis import strategies as st

from damage_inst.core.defect import distance_to
from damage_inst.training.data.additions import add_crack, copy_crack
from damage_inst.training.data.appearance import odd_light

seeds = st.integers(0, 10_000).map(np.random.default_rng)
PLAIN = np.full((96, 96, 3), (190, 150, 110), np.uint8)


@given(seeds)
def test_a_drawn_crack_is_labelled_where_it_darkens(rng):
    pixels, label = add_crack(PLAIN, rng, (2, 30))
    darkened = pixels[..., 0] < 150
    assert label.any() and pixels[label].mean() < PLAIN.mean() - 3
    assert not darkened[distance_to(label) > 2].any()


@given(seeds)
def test_a_copied_crack_brings_its_shading_and_not_its_wall(rng):
    source, crack = grain(96, 96), np.zeros((96, 96), bool)
    crack[40:44] = True
    source[crack] = 40
    pixels, label = copy_crack(PLAIN, source, crack, rng)
    assert np.array_equal(label, crack) and (pixels[crack] < 0.55 * PLAIN[crack]).all()
    assert np.array_equal(pixels[:36], PLAIN[:36])


@given(seeds)
def test_a_crack_that_would_be_lost_in_the_texture_is_not_added(rng):
    leaves = rng.choice([30, 220], (96, 96, 1)).repeat(3, axis=2).astype(np.uint8)
    pixels, label = add_crack(leaves, rng, (1, 3))
    assert pixels is leaves and not label.any()


def test_odd_light_reaches_sodium_grey_and_dusk():
    red, green, blue = np.array(
        [odd_light(PLAIN, np.random.default_rng(n))[0, 0] for n in range(200)], float
    ).T
    assert (blue < 0.2 * red).any() and ((red == green) & (green == blue)).any() and (red < 80).any()
