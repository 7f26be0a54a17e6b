# mrcnn_56_cpu.yaml, with the features of a frozen DINOv2 in its pyramid.
_BASE_: mrcnn_56_cpu.yaml
MODEL:
  CONTEXT: {NAME: vit_small_patch14_reg4_dinov2.lvd142m, BLOCKS: [5, 8, 11]}
  FPN: {OUT_CHANNELS: 64}
  ROI_HEADS: {SCORE_THRESH_TEST: 0.3}  # the lowest that the validation photos may choose
SOLVER: {MAX_ITER: 1200}
TEST: {EVAL_PERIOD: 600, CHOOSE_THRESHOLDS: true}
OUTPUT_DIR: runs/mrcnn_56_context
