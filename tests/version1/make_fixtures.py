"""Makes `stored.zip`: what users stored with the first release, in format version 1.

Run it from a checkout of commit 5c9985b, with that code: `PYTHONPATH=. python /path/to/make_fixtures.py`.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

from PIL import Image

import damage_inst
from damage_inst.synthetic import make_scene, write_scenes

TRAINING = [
    *("INPUT.SIZE", 64, "INFERENCE.SIZE", 64, "MODEL.DENSE.WIDTH", 1 / 32, "MODEL.DEVICE", "cpu"),
    *("SOLVER.IMS_PER_BATCH", 2, "SOLVER.MAX_ITER", 300, "SOLVER.BASE_LR", 0.01, "MODEL.DENSE.DROPOUT", 0.0),
    *("TEST.EVAL_PERIOD", 0, "DATALOADER.NUM_WORKERS", 0),
]


def make_results() -> None:
    """`plain` has a model's findings, scales and rejections. `corrected` has been through LabelMe."""
    for number, name in enumerate(("pier 1/a.jpg", "pier 1/b.jpg", "deck/c.jpg")):
        (path := Path("photos", name)).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(make_scene(number, 256, 192).pixels).save(path, quality=70)
    Path("photos.csv").write_text("photo,element,mm_per_px\nc.jpg,Span 2,0.5\n")
    options = {"mm_per_px": 0.25, "photo_csv": "photos.csv", "rule": "aashto-reinforced", "title": "A & B"}
    for out in ("plain", "corrected"):
        damage_inst.inspect("photos", out=out, labelme=True, **options)
        first = Path(out, "defects.csv").read_text().splitlines()[1].split(",")[1]
        damage_inst.inspect("photos", out=out, labelme=True, reject=first, **options)
        file = Path(out, "labelme", "pier 1", "b.json")
        document = json.loads(file.read_text())
        void = {"label": "void", "shape_type": "rectangle", "points": [[2, 2], [11, 11]]}
        document["shapes"] = [shape for shape in document["shapes"] if shape["group_id"] != 1] + [void]
        file.write_text(json.dumps(document))
    damage_inst.inspect("photos", out="corrected", annotations="corrected/labelme", **options)


def make_models() -> None:
    write_scenes(Path("scenes"), 4, width=64, height=64)
    damage_inst.convert("scenes/masks", images="scenes/images", out="dataset.json")
    shutil.rmtree("scenes/masks")
    damage_inst.train("unet", train=["dataset.json"], out="run", options=TRAINING)
    for file in (*Path("run").glob("events.*"), Path("run", "curves.png")):  # no release reads these
        file.unlink()
    damage_inst.export("run", out="model.onnx")
    found = {}
    for entry in damage_inst.load_dataset("dataset.json").entries:
        found[entry.path.name] = {
            "labels": [(defect.cls.name, defect.area) for defect in entry.drawn()],
            "found": [(d.cls.name, d.area) for d in damage_inst.load_model("model.onnx")(entry.pixels())],
        }
    Path("expected.json").write_text(json.dumps(found))


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name("stored")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        make_results()
        make_models()
        shutil.make_archive(str(archive), "zip")
