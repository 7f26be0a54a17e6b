"""The dense models' losses.

Each takes logits (batch, outputs, height, width), boolean masks (batch, classes, height, width), and
`labelled` (batch, classes). A class that a sample's dataset does not label gets no gradient from it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

IMPOSSIBLE = -1e4  # a logit that a softmax turns into exactly zero
_EPSILON = 1e-6


def bce_dice(logits: Tensor, masks: Tensor, labelled: Tensor) -> Tensor:
    """Binary cross entropy, plus each class's Dice loss with its pixels pooled over the batch."""
    truth, probabilities, known = masks.float(), logits.sigmoid(), labelled.float()

    def pooled(values: Tensor) -> Tensor:
        return (values.mean(dim=(2, 3)) * known).sum(dim=0)

    samples = known.sum(dim=0)
    entropy = pooled(functional.binary_cross_entropy_with_logits(logits, truth, reduction="none"))
    smoothing = 1e-3  # as a share of one sample; it makes a batch without damage cost next to nothing
    dice = 1 - (2 * pooled(probabilities * truth) + smoothing) / (
        pooled(probabilities) + pooled(truth) + smoothing
    )
    return (entropy / samples.clamp(min=1) + dice).sum() / (samples > 0).sum().clamp(min=1)


def _for_softmax(logits: Tensor, masks: Tensor, labelled: Tensor) -> tuple[Tensor, Tensor]:
    """Logits without the unlabelled classes, and one class a pixel: where masks overlap, the later one."""
    known = functional.pad(labelled, (1, 0), value=True)[..., None, None]
    numbers = torch.arange(1, masks.shape[1] + 1, device=masks.device)[:, None, None]
    return logits.masked_fill(~known, IMPOSSIBLE), (masks * known[:, 1:] * numbers).amax(dim=1)


def cross_entropy(logits: Tensor, masks: Tensor, labelled: Tensor) -> Tensor:
    return functional.cross_entropy(*_for_softmax(logits, masks, labelled))


def generalized_dice(
    logits: Tensor, masks: Tensor, labelled: Tensor, background_weight: float = 0.1
) -> Tensor:
    """Hadinata's equation 10, with the sums over classes inside the fraction."""
    logits, classes = _for_softmax(logits, masks, labelled)
    probabilities = logits.softmax(dim=1)
    truth = torch.zeros_like(probabilities).scatter_(1, classes[:, None], 1)
    weights = torch.ones(logits.shape[1], device=logits.device)
    weights[0] = background_weight
    shared = ((probabilities * truth).sum(dim=(2, 3)) * weights).sum(dim=1)
    total = ((probabilities + truth).sum(dim=(2, 3)) * weights).sum(dim=1)
    return (1 - (2 * shared + _EPSILON) / (total + _EPSILON)).mean()


def kernel_l1(model: nn.Module) -> Tensor:
    """The sum of the absolute kernel weights; biases and norms are left out."""
    kernels = (m.weight for m in model.modules() if isinstance(m, nn.Conv2d | nn.ConvTranspose2d))
    return torch.stack([kernel.abs().sum() for kernel in kernels]).sum()
