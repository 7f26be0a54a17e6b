"""Detectron2's region proposal network, doing its sums on the few anchors that matter."""

import warnings

import torch
from detectron2.modeling import PROPOSAL_GENERATOR_REGISTRY
from detectron2.modeling.proposal_generator import RPN
from detectron2.modeling.proposal_generator.proposal_utils import find_top_rpn_proposals
from detectron2.structures import Boxes, ImageList, Instances
from torch import Tensor
from torch.nn import functional

# Detectron2 0.6 makes its anchors with a call that PyTorch has since given another argument.
warnings.filterwarnings("ignore", message="torch.meshgrid: in an upcoming release")


@PROPOSAL_GENERATOR_REGISTRY.register()
class SampledRPN(RPN):
    """The stock losses and proposals, with shapes that never depend on the data, so a GPU is not waited for.

    The stock class encodes a target for, sorts and decodes each of some 260,000 anchors a photo.
    """

    def forward(
        self, images: ImageList, features: dict[str, Tensor], gt_instances: list[Instances] | None = None
    ) -> tuple[list[Instances], dict[str, Tensor]]:
        maps = [features[name] for name in self.in_features]
        anchors = [level.tensor for level in self.anchor_generator(maps)]
        logits, deltas = self.rpn_head(maps)
        logits = [level.permute(0, 2, 3, 1).flatten(1).float() for level in logits]
        deltas = [level.permute(0, 2, 3, 1).reshape(len(level), -1, 4) for level in deltas]
        losses = {}
        if self.training and gt_instances is not None:
            losses = self._losses(
                torch.cat(anchors), torch.cat(logits, 1), torch.cat(deltas, 1), gt_instances
            )
        return self._propose(anchors, logits, deltas, images.image_sizes), losses

    @torch.no_grad()
    def _propose(
        self, anchors: list[Tensor], logits: list[Tensor], deltas: list[Tensor], sizes: list[tuple[int, int]]
    ) -> list[Instances]:
        before, after = self.pre_nms_topk[self.training], self.post_nms_topk[self.training]
        boxes, scores = [], []
        for level_anchors, level_logits, level_deltas in zip(anchors, logits, deltas, strict=True):
            best, index = level_logits.topk(min(before, int(level_logits.shape[1])))
            chosen = level_deltas.gather(1, index[..., None].expand(-1, -1, 4)).flatten(0, 1)
            decoded = self.box2box_transform.apply_deltas(chosen, level_anchors[index.flatten()])
            boxes.append(decoded.view(len(sizes), -1, 4))
            scores.append(best)
        return find_top_rpn_proposals(
            boxes, scores, sizes, self.nms_thresh, before, after, self.min_box_size, self.training
        )

    def _losses(
        self, anchors: Tensor, logits: Tensor, deltas: Tensor, truth: list[Instances]
    ) -> dict[str, Tensor]:
        sampled = (self._sample(anchors, each.gt_boxes) for each in truth)
        index, positive, used, boxes = (torch.stack(part) for part in zip(*sampled, strict=True))
        targets = self.box2box_transform.get_deltas(anchors[index].flatten(0, 1), boxes.flatten(0, 1))
        predicted = deltas.gather(1, index[..., None].expand(-1, -1, 4)).flatten(0, 1).float()
        offsets = functional.smooth_l1_loss(predicted, targets, beta=self.smooth_l1_beta, reduction="none")
        sums = {
            "loss_rpn_cls": functional.binary_cross_entropy_with_logits(
                logits.gather(1, index), positive.float(), used.float(), reduction="sum"
            ),
            "loss_rpn_loc": (offsets.sum(1) * positive.flatten()).sum(),
        }
        normaliser = self.batch_size_per_image * len(truth)
        return {name: total / normaliser * self.loss_weight[name] for name, total in sums.items()}

    @torch.no_grad()
    def _sample(self, anchors: Tensor, truth: Boxes) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """A fixed number of slots: each one's anchor, whether it is positive and used, and its target box."""
        boxes = truth.tensor if len(truth) else anchors.new_tensor([[-2e4, -2e4, -1e4, -1e4]])
        iou = _pairwise_iou(boxes, anchors)
        best, match = iou.max(dim=0)
        _, low, high, _ = self.anchor_matcher.thresholds
        # A box that no anchor fits well still gets the anchors that fit it best.
        closest = (iou == iou.amax(dim=1, keepdim=True).clamp(min=1e-9)).any(dim=0)
        is_positive = (best >= high) | closest
        is_negative = (best < low) & ~closest

        lots = torch.rand_like(best) + 1
        slots = min(self.batch_size_per_image, len(anchors))
        positive_lots, positives = (lots * is_positive).topk(int(slots * self.positive_fraction))
        negative_lots, negatives = (lots * is_negative).topk(slots)
        room = torch.arange(slots, device=lots.device) < self.batch_size_per_image - (positive_lots > 0).sum()
        index = torch.cat([positives, negatives])
        positive = torch.cat([positive_lots > 0, torch.zeros_like(room)])
        used = torch.cat([positive_lots > 0, (negative_lots > 0) & room])
        return index, positive, used, torch.where(positive[:, None], boxes[match[index]], anchors[index])


def _pairwise_iou(boxes: Tensor, anchors: Tensor) -> Tensor:
    """Detectron2's, an axis at a time and in place, which moves a third of the memory."""
    x0, y0, x1, y1 = anchors.T.contiguous()
    left, top, right, bottom = boxes.T[..., None]
    shared = torch.minimum(right, x1).sub_(torch.maximum(left, x0)).clamp_(min=0)
    shared *= torch.minimum(bottom, y1).sub_(torch.maximum(top, y0)).clamp_(min=0)
    return shared / ((right - left) * (bottom - top) + (x1 - x0) * (y1 - y0)).sub_(shared)
