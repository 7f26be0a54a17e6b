import signal

import pytest
from helpers import tiny
from hypothesis import HealthCheck, settings

import damage_inst
from damage_inst.synthetic import write_scenes

# A shell's background job ignores Ctrl+C, and so would the commands that some tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """Four small painted scenes, one of each group of Table 1, as a dataset."""
    folder = tmp_path_factory.mktemp("scenes")
    write_scenes(folder, 4, width=128, height=128)
    damage_inst.convert(folder / "masks", images=folder / "images", out=folder / "scenes.json")
    return folder / "scenes.json"


@pytest.fixture(scope="session")
def dense_run(scenes, tmp_path_factory):
    options = tiny("fast", "SOLVER.MAX_ITER", 200, "SOLVER.BASE_LR", 0.01, "INPUT.SIZE", 128)
    return damage_inst.train(
        "fast", train=[scenes], val=[scenes], out=tmp_path_factory.mktemp("dense"), options=options
    )


@pytest.fixture(scope="session")
def rcnn_run(scenes, tmp_path_factory):
    options = tiny(
        "mrcnn_56_cpu",
        "SOLVER.MAX_ITER",
        250,
        "SOLVER.BASE_LR",
        0.003,
        "INPUT.SIZE",
        128,
        "INFERENCE.SIZE",
        128,
    )
    return damage_inst.train(
        "mrcnn_56_cpu", train=[scenes], out=tmp_path_factory.mktemp("rcnn"), options=options
    )
