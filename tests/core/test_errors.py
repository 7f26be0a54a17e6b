"""A user's mistake becomes an `InputError`, and a bug does not."""

import pytest

from damage_inst.core.errors import InputError, reading


@pytest.mark.parametrize("bug", [TypeError, IndexError, AttributeError, AssertionError])
def test_a_bug_is_not_blamed_on_the_file(bug):
    with pytest.raises(bug), reading("labels.json"):
        raise bug


def test_a_wrong_value_names_the_file():
    with pytest.raises(InputError, match=r"labels\.json: could not convert"), reading("labels.json"):
        float("wide")
