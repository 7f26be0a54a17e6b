# Our best design: fast.yaml, with a second decoder that takes the features of a frozen DINOv2.
_BASE_: fast.yaml
MODEL:
  META_ARCHITECTURE: ContextSegmenter
  CONTEXT: {NAME: vit_small_patch14_reg4_dinov2.lvd142m, BLOCKS: [5, 8, 11]}
INFERENCE:
  FLIPS: false  # they would take four times as long
  GLANCE: true
  REACH: 32
  RULES:
    crack: {evidence: 50}
    efflorescence: {smoothing: 2.0}
    spalling: {smoothing: 2.0}
    rebar: {smoothing: 1.0}
SOLVER: {BASE_LR: 0.002, WEIGHT_DECAY: 0.05, MAX_ITER: 1200}
TEST: {EVAL_PERIOD: 600}
OUTPUT_DIR: runs/accurate
