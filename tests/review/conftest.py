import threading
from contextlib import contextmanager

import pytest
from helpers import save
from review.walls import feature_model, wall

import damage_inst
from damage_inst.review.desk import Desk
from damage_inst.review.server import ReviewServer
from damage_inst.survey.folder import open_survey

NAMES = ("a/1.png", "b/2.png", "c/<img src=x onerror=alert(1)>.png")


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return feature_model(tmp_path_factory.mktemp("model") / "features.onnx")


@pytest.fixture
def results(tmp_path, model):
    """Three walls, each with two findings and a doubtful one, at 0.1 mm a pixel."""
    for seed, name in enumerate(NAMES):
        save(tmp_path / "photos" / name, wall(seed))
    options = {"mm_per_px": 0.1, "rule": "aashto-reinforced", "title": "</title><script>alert(2)</script>"}
    damage_inst.inspect(tmp_path / "photos", out=tmp_path / "results", model=model, **options)
    return tmp_path / "results"


@contextmanager
def serving(results):
    with open_survey(results) as survey:
        server = ReviewServer(Desk(survey))
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield server
        finally:
            server.stop()
            thread.join()
            server.desk.chores.finish()


@pytest.fixture
def server(results):
    with serving(results) as running:
        yield running
