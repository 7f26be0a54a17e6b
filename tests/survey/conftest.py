import pytest
from survey.toys import toy_model, toy_photo

import damage_inst


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Three models, each of which sees more than the one before."""
    folder = tmp_path_factory.mktemp("models")
    return [toy_model(folder / f"toy{threshold}.onnx", threshold) for threshold in (30, 60, 90)]


@pytest.fixture
def site(tmp_path):
    for seed, name in enumerate(("pier1/a.png", "pier1/b.png", "pier2/a.png")):
        toy_photo(tmp_path / "site" / name, seed)
    return tmp_path / "site"


@pytest.fixture
def out(site, models, tmp_path):
    """The results for `site`: three findings in each photo."""
    damage_inst.inspect(site, out=tmp_path / "out", model=models[0])
    return tmp_path / "out"
