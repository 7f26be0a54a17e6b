"""A run's record: `metrics.json`, TensorBoard events and a plot of the curves."""

import json
from pathlib import Path

from matplotlib.figure import Figure
from torch.utils.tensorboard import SummaryWriter

from damage_inst.io.files import replacing, write_text

Row = dict[str, float]  # "iteration", and losses or validation figures


class History:
    def __init__(self, folder: Path, rows: list[Row], first_step: int) -> None:
        self._folder, self._rows = folder, rows
        # Events after the checkpoint that we resume from are about to happen again.
        self._board = SummaryWriter(str(folder), purge_step=first_step + 1)

    def show(self, row: Row) -> None:
        for name, value in row.items():
            if name != "iteration":
                self._board.add_scalar(name, value, row["iteration"])

    def save(self) -> None:
        self._board.flush()
        write_text(self._folder / "metrics.json", "".join(json.dumps(row) + "\n" for row in self._rows))
        figure = Figure(figsize=(11, 4), layout="constrained")
        panels = {"Training loss": "loss", "Validation, in percent": "val/"}
        for axes, (title, mark) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            axes.set(title=title, xlabel="step")
            names = dict.fromkeys(name for row in self._rows for name in row if mark in name)
            for name in names:
                steps, values = zip(
                    *((row["iteration"], row[name]) for row in self._rows if name in row), strict=True
                )
                axes.plot(
                    steps, values, marker="." if mark == "val/" else "", label=name.removeprefix("val/")
                )
            if names:
                axes.legend(fontsize="small")
        with replacing(self._folder / "curves.png") as scratch:
            figure.savefig(scratch, dpi=110)

    def close(self) -> None:
        self._board.close()
