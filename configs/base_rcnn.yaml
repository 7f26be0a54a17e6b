# Mask R-CNN on a feature pyramid, shaped like the model zoo's so that its weights load.
VERSION: 2
MODEL:
  META_ARCHITECTURE: DamageRCNN
  MASK_ON: true
  BACKBONE: {NAME: build_resnet_fpn_backbone}
  RESNETS: {OUT_FEATURES: [res2, res3, res4, res5]}
  FPN: {IN_FEATURES: [res2, res3, res4, res5]}
  ANCHOR_GENERATOR: {SIZES: [[32], [64], [128], [256], [512]], ASPECT_RATIOS: [[0.5, 1.0, 2.0]]}
  PROPOSAL_GENERATOR: {NAME: SampledRPN}
  RPN:
    IN_FEATURES: [p2, p3, p4, p5, p6]
    PRE_NMS_TOPK_TRAIN: 2000
    PRE_NMS_TOPK_TEST: 1000
    POST_NMS_TOPK_TRAIN: 1000
    POST_NMS_TOPK_TEST: 1000
  ROI_HEADS: {NAME: DamageROIHeads, IN_FEATURES: [p2, p3, p4, p5], SCORE_THRESH_TEST: 0.5}
  ROI_BOX_HEAD: {NAME: FastRCNNConvFCHead, NUM_FC: 2, POOLER_RESOLUTION: 7}
  ROI_MASK_HEAD: {NAME: FineMaskHead, NUM_CONV: 4, POOLER_RESOLUTION: 14, CLS_AGNOSTIC_MASK: true}
INPUT: {MASK_FORMAT: bitmask}
DATASETS: {TRAIN: [damage_train], TEST: [damage_val]}
TEST: {DETECTIONS_PER_IMAGE: 1000}  # a crack is many boxes, and a wall has many voids
