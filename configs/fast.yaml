# The model to pick: it trains in minutes on a CPU, and looks for hairlines at full resolution.
VERSION: 2
MODEL:
  META_ARCHITECTURE: FastSegmenter
  ENCODER: {NAME: mobilenetv4_conv_small.e2400_r224_in1k}
  DENSE: {LOSS: bce_dice, DECODER_CHANNELS: [32, 48, 64, 96]}
INPUT: {FORMAT: RGB, SIZE: 256, CROPS: true, ZOOM: [0.7, 1.8], COLOUR: 0.8, DRAWN_DISTRACTORS: 0.2}
INFERENCE:
  TILED: true
  SIZE: 768
  OVERVIEW: 512
  FLIPS: true
  GAP: 4
  RULES:
    crack: {min_size: 12}
    efflorescence: {coarse: true, min_size: 8}
    spalling: {coarse: true, min_size: 8}
    rebar: {coarse: true, min_size: 8}
DATASETS: {TRAIN: [damage_train], TEST: [damage_val]}
SOLVER:
  OPTIMIZER: AdamW
  IMS_PER_BATCH: 8
  BASE_LR: 0.003
  ENCODER_LR_FACTOR: 0.33
  WEIGHT_DECAY: 0.02
  MAX_ITER: 1200
  LR_SCHEDULER_NAME: WarmupCosineLR
  WARMUP_ITERS: 40
  CLIP_GRADIENTS: {ENABLED: true, CLIP_TYPE: norm, CLIP_VALUE: 2.0}
  AVERAGING: 0.05
  AMP: {ENABLED: true}  # bfloat16, where the hardware has it
  CHECKPOINT_PERIOD: 200
TEST: {EVAL_PERIOD: 400, CHOOSE_THRESHOLDS: true}
OUTPUT_DIR: runs/fast
