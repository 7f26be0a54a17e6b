import numpy as np
import pytest
import torch
from helpers import block, grain, save, tiny

from damage_inst.core.classes import CRACK, IGNORED, SPALLING
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.training import load_config, losses
from damage_inst.training.config import model_spec
from damage_inst.training.data.samples import Samples
from damage_inst.training.losses import Truth

SOFTMAX_LOSSES = [losses.cross_entropy, losses.generalized_dice, losses.pooled_dice]


def truth_of(mask, ignored=None):
    masks = torch.tensor(mask, dtype=torch.bool).view(1, 1, 1, -1)
    ignored = torch.tensor(ignored or [0] * len(mask), dtype=torch.bool).view_as(masks)
    return Truth(masks, torch.tensor([[True]]), ignored)


def softmax_logits(crack):
    crack = torch.tensor(crack)
    return torch.stack([1 - crack, crack]).log().view(1, 2, 1, -1)


def test_losses_by_hand():
    # Two pixels: background, then crack. The model gives the crack 0.2 and 0.6.
    logits, truth = softmax_logits([0.2, 0.6]), truth_of([0, 1])
    by_class = 1 - (2 * 0.8 / (1.2 + 1) + 2 * 0.6 / (0.8 + 1)) / 2
    pooled = 1 - 2 * (0.1 * 0.8 + 0.6) / (0.1 * (1.2 + 1) + (0.8 + 1))
    entropy = -(np.log(0.8) + np.log(0.6)) / 2
    assert losses.generalized_dice(logits, truth).item() == pytest.approx(by_class, abs=1e-5)
    assert losses.pooled_dice(logits, truth).item() == pytest.approx(pooled, abs=1e-5)
    assert losses.cross_entropy(logits, truth).item() == pytest.approx(entropy)
    single = logits[:, 1:] - logits[:, :1]
    assert losses.bce_dice(single, truth).item() == pytest.approx(entropy + 1 - 0.601 / 0.901)


def test_only_the_pooled_reading_is_content_with_all_background():
    logits, truth = softmax_logits([1e-6] * 1000), truth_of([1] * 10 + [0] * 990)
    assert losses.pooled_dice(logits, truth) < 0.06 < 0.5 < losses.generalized_dice(logits, truth)


@pytest.mark.parametrize("loss", [*SOFTMAX_LOSSES, losses.bce_dice])
def test_an_ignored_pixel_gives_no_gradient_whatever_its_label(loss):
    logits = softmax_logits([0.2, 0.6, 0.9])[:, int(loss is losses.bce_dice) :].requires_grad_()
    values = [loss(logits, truth_of([0, 1, label], ignored=[0, 0, 1])) for label in (0, 1)]
    [gradient] = torch.autograd.grad(values[0], logits)
    assert values[0] == values[1]
    assert gradient[..., :2].all() and not gradient[..., 2].any()


@pytest.fixture
def half_ignored(tmp_path):
    """A bright half that is ignored, with a spall across both halves."""
    pixels = grain(64, 64)
    pixels[:, 32:] = 255
    labels = [block(16, 16, 32, 32, SPALLING), block(32, 0, 32, 64, IGNORED)]
    return Dataset([CRACK, SPALLING], [Entry.of(save(tmp_path / "a.png", pixels), 64, 64, labels)])


def samples_of(config, dataset):
    cfg = load_config(config, tiny(config))
    samples = Samples(cfg, model_spec(cfg, dataset.classes), [dataset])
    return [samples[number] for number in range(4)]


@pytest.mark.parametrize("config", ["fast", "unet"])
def test_ignored_regions_follow_the_pixels_into_a_sample(config, half_ignored):
    for sample in samples_of(config, half_ignored):
        assert (sample["ignored"][0] == (sample["image"][0] > 200)).float().mean() > 0.98


def test_mask_rcnn_is_shown_nothing_of_an_ignored_region(half_ignored):
    for sample in samples_of("mrcnn_56", half_ignored):
        assert sample["image"].max() < 200
        assert sample["instances"].gt_boxes.area().tolist() == [16 * 32]
