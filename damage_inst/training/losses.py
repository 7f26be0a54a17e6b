"""The dense models' losses. Each takes logits (batch, outputs, height, width) and the `Truth`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

IMPOSSIBLE = -1e4  # a logit that a softmax turns into exactly zero
_EPSILON = 1e-6
_DICE_SMOOTHING = 1e-3  # as a share of one sample; it makes a batch without damage cost next to nothing


class Truth(NamedTuple):
    """A batch's labels. An unlabelled class and an ignored pixel give no gradient."""

    masks: Tensor  # boolean (batch, classes, height, width)
    labelled: Tensor  # boolean (batch, classes)
    ignored: Tensor  # boolean (batch, 1, height, width)

    @staticmethod
    def of(samples: Sequence[Mapping[str, Tensor]], device: torch.device) -> "Truth":
        return Truth(*(torch.stack([sample[key] for sample in samples]).to(device) for key in Truth._fields))

    def in_cells(self, side: int) -> "Truth":
        """The same for square cells, each of which holds whatever any of its pixels does."""
        masks, ignored = (
            functional.max_pool2d(each.float(), side) > 0 for each in (self.masks, self.ignored)
        )
        return Truth(masks, self.labelled, ignored)


def bce_dice(logits: Tensor, truth: Truth) -> Tensor:
    """Binary cross entropy, plus each class's Dice loss with its pixels pooled over the batch."""
    logits = logits.masked_fill(truth.ignored, IMPOSSIBLE)
    masks, probabilities = (truth.masks & ~truth.ignored).float(), logits.sigmoid()
    known = truth.labelled.float()

    def pooled(values: Tensor) -> Tensor:
        return (values.mean(dim=(2, 3)) * known).sum(dim=0)

    samples = known.sum(dim=0)
    entropy = pooled(functional.binary_cross_entropy_with_logits(logits, masks, reduction="none"))
    shared, total = pooled(probabilities * masks), pooled(probabilities) + pooled(masks)
    dice = 1 - (2 * shared + _DICE_SMOOTHING) / (total + _DICE_SMOOTHING)
    return (entropy / samples.clamp(min=1) + dice).sum() / (samples > 0).sum().clamp(min=1)


def _for_softmax(logits: Tensor, truth: Truth) -> tuple[Tensor, Tensor]:
    """Logits without the unlabelled classes, and one class a pixel: where masks overlap, the later one."""
    known = functional.pad(truth.labelled, (1, 0), value=True)[..., None, None]
    numbers = torch.arange(1, truth.masks.shape[1] + 1, device=logits.device)[:, None, None]
    return logits.masked_fill(~known, IMPOSSIBLE), (truth.masks * known[:, 1:] * numbers).amax(dim=1)


def cross_entropy(logits: Tensor, truth: Truth) -> Tensor:
    counted = ~truth.ignored[:, 0]
    by_pixel = functional.cross_entropy(*_for_softmax(logits, truth), reduction="none")
    return (by_pixel * counted).sum() / counted.sum().clamp(min=1)


def _dice_terms(logits: Tensor, truth: Truth, background_weight: float) -> tuple[Tensor, Tensor]:
    """The weighted numerators and denominators of Hadinata's equation 10, each (batch, outputs)."""
    logits, classes = _for_softmax(logits, truth)
    probabilities = logits.softmax(dim=1) * ~truth.ignored
    masks = torch.zeros_like(probabilities).scatter_(1, classes[:, None], 1) * ~truth.ignored
    weights = torch.ones(logits.shape[1], device=logits.device)
    weights[0] = background_weight
    return 2 * weights * (probabilities * masks).sum(dim=(2, 3)), weights * (probabilities + masks).sum(
        dim=(2, 3)
    )


def generalized_dice(logits: Tensor, truth: Truth, background_weight: float = 0.1) -> Tensor:
    """Hadinata's equation 10, read as the mean of a fraction for each class, over the batch's pixels."""
    shared, total = (term.sum(dim=0) for term in _dice_terms(logits, truth, background_weight))
    return (1 - (shared + _EPSILON) / (total + _EPSILON)).mean()


def pooled_dice(logits: Tensor, truth: Truth, background_weight: float = 0.1) -> Tensor:
    """The same equation, read with the sums over classes inside one fraction for each photo."""
    shared, total = (term.sum(dim=1) for term in _dice_terms(logits, truth, background_weight))
    return (1 - (shared + _EPSILON) / (total + _EPSILON)).mean()


def kernel_l1(model: nn.Module) -> Tensor:
    """The sum of the absolute kernel weights; biases and norms are left out."""
    kernels = (m.weight for m in model.modules() if isinstance(m, nn.Conv2d | nn.ConvTranspose2d))
    return torch.stack([kernel.abs().sum() for kernel in kernels]).sum()
