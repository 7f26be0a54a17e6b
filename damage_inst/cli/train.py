"""The `train` and `ablate` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, echo

import damage_inst
from damage_inst.cli.common import Images, Options
from damage_inst.cli.evaluate import print_tables

Train = Annotated[
    list[str] | None, Option("--train", metavar="FILE.json...", help="One training set or several.")
]

Val = Annotated[
    list[str] | None,
    Option("--val", metavar="FILE.json...", help="For choosing the best checkpoint and its thresholds."),
]

NumGpus = Annotated[int, Option(metavar="N", help="Processes on each machine; on the CPU if it has no GPU.")]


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
    folds: Annotated[int, Option(metavar="K", help="Cross-validate on the first training set.")] = 1,
    seeds: Annotated[int, Option(metavar="N", help="Repeat each run with N seeds.")] = 1,
    test: Annotated[
        Path | None, Option(metavar="FILE.json", help="What --seeds scores on, without --folds.")
    ] = None,
    num_gpus: NumGpus = 1,
    num_machines: Annotated[int, Option(metavar="N")] = 1,
    machine_rank: Annotated[int, Option(metavar="N", help="This machine's number, from 0.")] = 0,
    dist_url: Annotated[str, Option(metavar="tcp://HOST:PORT", help="The first machine's address.")] = "auto",
) -> None:
    """Train a model. Needs the full install."""
    if eval_only:
        from damage_inst.training.run import validate

        for metrics in validate(config, val=val or (), out=out, images=images, options=options or ()):
            print_tables(metrics)
        return
    if (folds, seeds, test) != (1, 1, None):
        if out is None or num_machines > 1:
            raise BadParameter("these need --out, and one machine.", param_hint="--folds and --seeds")
        table = damage_inst.cross_validate(
            config,
            train=train or (),
            out=out,
            folds=folds,
            seeds=seeds,
            val=val or (),
            test=test,
            images=images,
            options=options or (),
            num_gpus=num_gpus,
        )
        echo(table.markdown())
        return
    run = damage_inst.train(
        config,
        train=train or (),
        val=val or (),
        out=out,
        images=images,
        options=options or (),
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
    tables = damage_inst.ablate(
        paper,
        train=train or (),
        test=test,
        out=out,
        val=val or (),
        config=config,
        options=options or (),
        num_gpus=num_gpus,
    )
    echo("\n".join(table.markdown() for table in tables))
