"""Train, export and run each family briefly, on a GPU if there is one: `gpu_check.py [CONFIG]...`."""

import sys
import tempfile
import time
from pathlib import Path

import torch

import damage_inst
from damage_inst.evaluation.tables import Table
from damage_inst.synthetic import write_scenes

CONFIGS = ("fast", "accurate", "unet", "deeplabv3plus", "mrcnn_56_cpu", "mrcnn_56_context", "mrcnn_56")
STEPS = 200 if torch.cuda.is_available() else 2


def check(config: str, scenes: Path, folder: Path) -> list[str]:
    """A row of the table. Whatever goes wrong is raised."""
    began = time.perf_counter()
    options = ["SOLVER.MAX_ITER", STEPS, "TEST.EVAL_PERIOD", 0, "SOLVER.CHECKPOINT_PERIOD", 0]
    sets = {part: scenes.with_stem(f"scenes_{part}") for part in ("train", "val")}
    run = damage_inst.train(
        config, train=sets["train"], val=sets["val"], out=folder / config, options=options
    )
    seconds = time.perf_counter() - began
    exported = damage_inst.export(run, out=folder / f"{config}.onnx").path
    scores = (damage_inst.evaluate(sets["val"], model=model) for model in (run, exported))
    return [config, f"{seconds:.0f}", *(f"{each['overall']['damage_iou']:.3f}" for each in scores)]


def main(configs: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_scenes(folder, 16)
        scenes = folder / "scenes.json"
        damage_inst.convert(folder / "masks", images=folder / "images", out=scenes, split="75,25")
        rows = [check(config, scenes, folder) for config in configs or CONFIGS]
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "the CPU, as there is no GPU"
    print(Table(f"{STEPS} steps on {device}", ["Config", "Seconds", "IoU", "IoU as ONNX"], rows).markdown())


if __name__ == "__main__":
    main(sys.argv[1:])
