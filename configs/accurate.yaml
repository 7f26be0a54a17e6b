# The design of fast.yaml on a larger encoder.
_BASE_: fast.yaml
MODEL:
  ENCODER: {NAME: convnext_tiny.fb_in22k_ft_in1k}
  DENSE: {DECODER_CHANNELS: [64, 96, 128, 192]}
SOLVER: {BASE_LR: 0.002, ENCODER_LR_FACTOR: 0.08, IMS_PER_BATCH: 4, MAX_ITER: 2000}
TEST: {EVAL_PERIOD: 1000}
OUTPUT_DIR: runs/accurate
