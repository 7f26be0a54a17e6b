"""`train --folds` and `--seeds`: one recipe trained several times, to see how much its score varies."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from damage_inst.core.arguments import Paths, path_list
from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Dataset
from damage_inst.datasets.formats.coco import load_dataset, save_dataset
from damage_inst.datasets.split import deal_folds
from damage_inst.evaluation.evaluate import evaluate
from damage_inst.evaluation.tables import Table, fraction
from damage_inst.io.files import claim_folder
from damage_inst.training.config import load_config
from damage_inst.training.run import train as train_one


def cross_validate(
    config: str | Path,
    *,
    train: Paths,
    out: Path | str,
    folds: int = 1,
    seeds: int = 1,
    val: Paths = (),
    test: Path | str | None = None,
    images: Path | str | None = None,
    options: Sequence[object] = (),
    num_gpus: int = 1,
) -> Table:
    """Train and score a run for each fold and seed, and return their table. Call it again to carry on.

    Args:
        config: A built-in config's name, or a YAML file.
        train: The datasets to learn from. With `folds`, the first is dealt into that many parts by source
            photo, and each run is scored on the part that it did not see. The others join every run.
        out: The folder for the runs, their scores and the table.
        folds: How many parts; 1 trains on everything.
        seeds: How many runs for each fold, with seeds counted from the config's own.
        val: Datasets for choosing checkpoints and thresholds. The scored photos never do that.
        test: The dataset to score on, when there are no folds.
        images: The photos' folder, for other people's COCO files.
        options: `KEY VALUE` changes to the config.
        num_gpus: Processes for each run.
    """
    files, folder = path_list(train), Path(out)
    if not files or folds < 1 or seeds < 1:
        raise InputError("--folds and --seeds must be 1 or more, and need --train FILE.json.")
    if (folds > 1) == bool(test):
        raise InputError(
            "Give either --folds K or --test FILE.json, so that each run has photos to score on."
        )
    first_seed = load_config(config, options).SEED
    parts = deal_folds(load_dataset(files[0], images), folds) if folds > 1 else []
    claim_folder(folder, "train --folds")
    splits = {"": (files[0], Path(test))} if test else _write_folds(parts, folder)
    scores = {}
    for prefix, (seen, unseen) in splits.items():
        for seed in range(first_seed, first_seed + seeds):
            name = f"{prefix}seed{seed}"
            run = train_one(
                config,
                train=[seen, *files[1:]],
                val=val,
                out=folder / name,
                images=images,
                options=[*options, "SEED", seed],
                resume=True,
                num_gpus=num_gpus,
            )
            scores[name] = evaluate(unseen, model=run, out=folder / f"{name}_eval", images=images)
    table = _table(scores)
    table.save(folder, "runs")
    return table


def _write_folds(parts: Sequence[Dataset], folder: Path) -> dict[str, tuple[Path, Path]]:
    """For each fold, by the start of its runs' names: the files to train on and to score on."""
    splits = {}
    for number, part in enumerate(parts, start=1):
        rest = Dataset(
            part.classes, [entry for other in parts if other is not part for entry in other.entries]
        )
        seen, unseen = folder / f"fold{number}_train.json", folder / f"fold{number}_test.json"
        save_dataset(rest, seen)
        save_dataset(part, unseen)
        splits[f"fold{number}_"] = seen, unseen
    return splits


def _table(scores: dict[str, dict[str, Any]]) -> Table:
    classes = list(next(iter(scores.values()))["classes"])
    columns = {
        f"{name} {title}": [metrics["classes"].get(name, {}).get(key) for metrics in scores.values()]
        for name in classes
        for key, title in (("iou", "IoU"), ("f1", "F1"))
    }
    rows = [[run, *(fraction(column[row]) for column in columns.values())] for row, run in enumerate(scores)]
    known = [[value for value in column if value is not None] for column in columns.values()]
    rows.append(["Mean", *(fraction(mean(values) if values else None) for values in known)])
    rows.append(["Standard deviation", *(fraction(stdev(v) if len(v) > 1 else None) for v in known)])
    return Table("Each run, on photos that it did not see", ["Run", *columns], rows)
