"""Where the model that comes with the package is. docs/model-card.md describes it."""

from pathlib import Path

SHIPPED_MODEL = Path(__file__).parents[1] / "weights" / "shipped.onnx"
SHIPPED_WEIGHTS = SHIPPED_MODEL.with_suffix(".pth")  # the same network, for fine-tuning
