"""The `train` and `ablate` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import damage_inst
from damage_inst.cli.common import Images, Options
from damage_inst.cli.evaluate import print_tables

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
            print_tables(metrics)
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
