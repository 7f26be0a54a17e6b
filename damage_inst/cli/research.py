"""The commands for training and scoring."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

import damage_inst
from damage_inst.cli.common import Device, Images, Tiled

Options = Annotated[list[str] | None, Argument(metavar="[KEY VALUE]...", help="Changes to the config.")]
Train = Annotated[
    list[str] | None, Option("--train", metavar="FILE.json...", help="One training set or several.")
]
Val = Annotated[
    list[str] | None, Option("--val", metavar="FILE.json", help="For choosing the best checkpoint.")
]
NumGpus = Annotated[int, Option(metavar="N", help="Processes on each machine; on the CPU if it has no GPU.")]


def _more_datasets(datasets: list[str] | None, options: list[str] | None) -> tuple[list[str], list[str]]:
    """`--train a.json b.json` leaves b.json among the options, where no key ends in .json."""
    datasets, words = list(datasets or ()), list(options or ())
    while words and words[0].lower().endswith(".json"):
        datasets.append(words.pop(0))
    return datasets, words


def train(
    config: Annotated[
        str, Option("--config", "--config-file", metavar="NAME|PATH", help="Such as fast or mrcnn_56.yaml.")
    ],
    options: Options = None,
    train: Train = None,
    val: Val = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="The run folder.")] = None,
    images: Images = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on from the last checkpoint, if there is one.")
    ] = False,
    eval_only: Annotated[
        bool, Option("--eval-only", help="Score MODEL.WEIGHTS, or RUN, on the validation set.")
    ] = False,
    num_gpus: NumGpus = 1,
    num_machines: Annotated[int, Option(metavar="N")] = 1,
    machine_rank: Annotated[int, Option(metavar="N", help="This machine's number, from 0.")] = 0,
    dist_url: Annotated[str, Option(metavar="tcp://HOST:PORT", help="The first machine's address.")] = "auto",
) -> None:
    """Train a model. Needs the full install."""
    datasets, words = _more_datasets(train, options)
    if eval_only:
        from damage_inst.training.run import validate

        for metrics in validate(config, val=val or (), out=out, images=images, options=words):
            _print_tables(metrics)
        return
    run = damage_inst.train(
        config,
        train=datasets,
        val=val or (),
        out=out,
        images=images,
        options=words,
        resume=resume,
        num_gpus=num_gpus,
        num_machines=num_machines,
        machine_rank=machine_rank,
        dist_url=dist_url,
    )
    echo(f"Trained. Next: damage-inst eval --truth FILE.json --model {run}")


def evaluate(
    truth: Annotated[Path, Option(metavar="FILE.json", help="The labels.")],
    pred: Annotated[
        Path | None, Option(metavar="FILE.json", help="Predictions, such as inspect's defects.json.")
    ] = None,
    model: Annotated[
        str | None,
        Option("--model", metavar="MODEL", help="A run folder, checkpoint, ONNX file, or `shipped`."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For metrics.json, the tables and the pictures.")
    ] = None,
    images: Images = None,
    classes: Annotated[str | None, Option(metavar="a,b", help="Score only these.")] = None,
    piece_size: Annotated[
        int, Option(metavar="PX", help="Count slender defects in such pieces; 0 counts them whole.")
    ] = 128,
    tolerance: Annotated[float, Option(metavar="PX", help="For centreline IoU.")] = 4,
    device: Device = "auto",
    tiled: Tiled = False,
) -> None:
    """Score a model or its predictions, and print the papers' tables."""
    metrics = damage_inst.evaluate(
        truth,
        pred=pred,
        model=model,
        out=out,
        images=images,
        classes=classes or (),
        piece_size=piece_size,
        tolerance=tolerance,
        device=device,
        tiled=tiled,
    )
    _print_tables(metrics)


def _print_tables(metrics: Mapping[str, Any]) -> None:
    from damage_inst.metrics.tables import class_table, hadinata_table, kim_cho_table

    first = kim_cho_table(metrics, per_photo=len(metrics["photos"]) <= 50)
    echo(
        "\n".join(
            table.markdown() for table in (first, hadinata_table({"Score": metrics}), class_table(metrics))
        )
    )


def ablate(
    paper: Annotated[str, Argument(metavar="hadinata|kim-cho", help="Whose comparisons to run.")],
    train: Train,
    test: Annotated[Path, Option(metavar="FILE.json", help="The set that the tables report on.")],
    out: Annotated[Path, Option(metavar="DIR", help="For the runs and the tables.")],
    options: Options = None,
    val: Val = None,
    config: Annotated[
        str, Option(metavar="NAME|PATH", help="The Mask R-CNN to vary, for kim-cho.")
    ] = "mrcnn_56",
    num_gpus: NumGpus = 1,
) -> None:
    """Run a paper's grid of comparisons; again to resume. Needs the full install."""
    datasets, words = _more_datasets(train, options)
    tables = damage_inst.ablate(
        paper,
        train=datasets,
        test=test,
        out=out,
        val=val or (),
        config=config,
        options=words,
        num_gpus=num_gpus,
    )
    echo("\n".join(table.markdown() for table in tables))


def export(
    run: Annotated[Path, Argument(help="A run folder or a checkpoint.")],
    out: Annotated[Path, Option(metavar="FILE.onnx")],
    options: Options = None,
    int8: Annotated[
        list[Path] | None,
        Option("--int8", metavar="FILE.json", help="Use 8 bits, calibrated on these photos."),
    ] = None,
) -> None:
    """Write a model as ONNX, which runs without PyTorch. Needs the full install."""
    result = damage_inst.export(run, out=out, int8=int8 or (), options=options or ())
    if result.agreement is None:
        echo(f"Wrote {result.path}. Like PyTorch, it finds nothing in the photos that it was checked on.")
    else:
        echo(f"Wrote {result.path}. Its findings agree with PyTorch's to an IoU of {result.agreement:.3f}.")
