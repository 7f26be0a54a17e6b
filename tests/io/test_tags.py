from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from damage_inst.io.tags import Tag, draw_tags, place_tags


@given(st.lists(st.tuples(st.floats(0, 400), st.floats(0, 300)), max_size=25))
def test_tags_stay_inside_and_cover_neither_each_other_nor_a_point(points):
    middles = place_tags(points, [30] * len(points), 12, (400, 300))
    assert all(15 <= x <= 385 and 6 <= y <= 294 for x, y in middles)
    for (x0, y0), (x1, y1) in combinations(middles, 2):
        assert abs(x0 - x1) >= 30 or abs(y0 - y1) >= 12
    assert not any(abs(x - u) < 15 and abs(y - v) < 6 for x, y in middles for u, v in points)


def test_a_tag_with_no_room_is_left_out():
    picture = np.zeros((10, 10, 3), np.uint8)
    draw_tags(picture, [Tag("C12", (5, 5), (255, 0, 0))])
    assert not picture.any()


def test_a_tag_leaves_a_line_in_sight():
    diagonal = np.array([[0, 300.0], [300, 0]])
    [(x, y)] = place_tags([(150, 150)], [30], 12, (400, 300), [diagonal])
    assert abs(x + y - 300) > 21
