"""`ablate`: the comparisons that the two papers make, as grids of runs that can be resumed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from damage_inst.core.arguments import Paths
from damage_inst.core.errors import InputError
from damage_inst.evaluation.evaluate import evaluate
from damage_inst.evaluation.summary import PURPOSES, RATIOS
from damage_inst.evaluation.tables import Table, fraction, hadinata_table, percent
from damage_inst.io.files import claim_folder
from damage_inst.training.run import train as train_one


class Run(NamedTuple):
    config: str
    options: tuple[object, ...] = ()


_NETWORKS = {"U-Net": "unet", "DeepLabV3+": "deeplabv3plus"}
_NO_L1, _NO_DROPOUT = ("MODEL.DENSE.L1", 0.0), ("MODEL.DENSE.DROPOUT", 0.0)
_HADINATA = {
    "full": (),
    "cross_entropy": ("MODEL.DENSE.LOSS", "cross_entropy"),
    "plain": (*_NO_L1, *_NO_DROPOUT),
    "l1": _NO_DROPOUT,
    "dropout": _NO_L1,
}
_TABLE_2 = {"cross_entropy": "with cross entropy", "full": "with generalized Dice loss"}
_TABLE_3 = {
    "plain": "without L1 and spatial dropout",
    "l1": "with L1",
    "dropout": "with spatial dropout",
    "full": "with spatial dropout and L1",
}
_KIM_CHO = {
    "masks_56": ("56×56 masks, small boxes", ()),
    "masks_28": ("28×28 masks, small boxes", ("MODEL.ROI_MASK_HEAD.NUM_DECONV", 1)),
    "whole_boxes": ("56×56 masks, whole boxes", ("INPUT.PIECE_SIZE", 0)),
}


def ablate(
    paper: str,
    *,
    train: Paths,
    test: Path | str,
    out: Path | str,
    val: Paths = (),
    config: str = "mrcnn_56",
    options: Sequence[object] = (),
    num_gpus: int = 1,
) -> list[Table]:
    """Train and score every variant in `paper`, "hadinata" or "kim-cho". Call it again to carry on.

    `options` apply to every run; `config` is the Mask R-CNN that Kim & Cho's variants start from.
    """
    if paper == "hadinata":
        runs = {
            f"{net}_{name}": Run(net, own) for net in _NETWORKS.values() for name, own in _HADINATA.items()
        }
    elif paper == "kim-cho":
        runs = {name: Run(config, own) for name, (_, own) in _KIM_CHO.items()}
    else:
        raise InputError(f"{paper}: choose hadinata or kim-cho.")
    claim_folder(folder := Path(out), "ablate")
    scores = {}
    for name, run in runs.items():
        settings = [*options, *run.options]
        trained = train_one(
            run.config,
            train=train,
            val=val,
            out=folder / name,
            options=settings,
            resume=True,
            num_gpus=num_gpus,
        )
        scores[name] = evaluate(test, model=trained, out=folder / f"{name}_eval")
    tables = _hadinata_tables(scores) if paper == "hadinata" else {"claims": _kim_cho_table(scores)}
    for name, table in tables.items():
        table.save(folder, name)
    return list(tables.values())


def _hadinata_tables(scores: dict[str, Any]) -> dict[str, Table]:
    def table(number: int, variants: dict[str, str]) -> Table:
        rows = [
            [
                f"{title} {words}",
                *(fraction(scores[f"{net}_{name}"]["overall"][key]) for key in ("mean_iou", "mean_f1")),
            ]
            for title, net in _NETWORKS.items()
            for name, words in variants.items()
        ]
        return Table(f"Table {number} of Hadinata et al.", ["Model", "Mean IoU", "Mean F1"], rows)

    first = hadinata_table({title: scores[f"{net}_full"] for title, net in _NETWORKS.items()})
    return {"table1": first, "table2": table(2, _TABLE_2), "table3": table(3, _TABLE_3)}


def _kim_cho_table(scores: dict[str, Any]) -> Table:
    rows = [
        [title, *(percent(overall[p][r]) for p in PURPOSES for r in RATIOS), percent(overall["damage_iou"])]
        for name, (title, _) in _KIM_CHO.items()
        for overall in [scores[name]["overall"]]
    ]
    header = ["Model", *(f"{p.capitalize()} {r}" for p in PURPOSES for r in RATIOS), "IoU"]
    return Table("Kim & Cho's two claims, in percent", header, rows)
