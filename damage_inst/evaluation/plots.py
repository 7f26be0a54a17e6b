"""Precision-recall curves, drawn with Matplotlib where it is installed."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from damage_inst.io.files import replacing

log = logging.getLogger(__name__)

PLOT_FILES = ("precision_recall.png", "precision_recall.pdf")
_COLUMNS = 3
_PANEL_INCHES = 4


def plot_curves(folder: Path, contenders: Mapping[str, Mapping[str, Any]]) -> None:
    """Write PLOT_FILES to `folder`: a panel for each class, with a curve for each contender's metrics."""
    panels: dict[str, dict[str, Any]] = {}
    for contender, metrics in contenders.items():
        for name, figures in metrics["classes"].items():
            if figures["ods"] is not None:
                panels.setdefault(name, {})[contender] = figures
    if not panels:
        return
    try:
        from matplotlib.figure import Figure
    except ImportError:
        log.warning("The curves are in metrics.json. To have them drawn, run `pip install matplotlib`.")
        return
    columns = min(len(panels), _COLUMNS)
    rows = -(-len(panels) // columns)
    figure = Figure((_PANEL_INCHES * columns, _PANEL_INCHES * rows), layout="constrained")
    colours = {contender: f"C{number}" for number, contender in enumerate(contenders)}
    for number, (name, curves) in enumerate(panels.items(), start=1):
        _draw_panel(figure.add_subplot(rows, columns, number), name, curves, colours)
    for file in PLOT_FILES:
        with replacing(folder / file) as scratch:
            figure.savefig(scratch, dpi=150)


def _draw_panel(axes: Any, name: str, curves: Mapping[str, Any], colours: Mapping[str, str]) -> None:
    shares = np.linspace(0.01, 1, 100)
    f1 = 2 * shares * shares[:, None] / (shares + shares[:, None])
    axes.contour(shares, shares, f1, np.arange(1, 10) / 10, colors="0.88", linewidths=0.6)
    for contender, figures in curves.items():
        curve = figures["curve"]
        recall, precision = (np.array(curve[key], float) for key in ("recall", "precision"))
        label = f"ODS {figures['ods']:.3f}, {_plain(contender)}"
        best = curve["threshold"].index(figures["ods_threshold"])
        axes.plot(
            recall, precision, "o-", markevery=[best], color=colours[contender], label=label, clip_on=False
        )
    axes.set(
        xlim=(0, 1), ylim=(0, 1), xlabel="Recall", ylabel="Precision", title=_plain(name), aspect="equal"
    )
    axes.legend(loc="lower left", fontsize="small")


def _plain(text: str) -> str:
    """Matplotlib would read what stands between dollar signs as a formula."""
    return text.replace("$", r"\$")
