# The recipe that Hadinata et al. (2023) share between their two networks.
VERSION: 2
MODEL:
  PIXEL_MEAN: [127.5, 127.5, 127.5]
  PIXEL_STD: [127.5, 127.5, 127.5]
  DENSE: {LOSS: generalized_dice, BACKGROUND_WEIGHT: 0.1, DROPOUT: 0.2, L1: 1.0e-5}
INPUT: {FORMAT: RGB, SIZE: 512, FLIPS: false, TURNS: true}
INFERENCE: {SIZE: 512}
DATASETS: {TRAIN: [damage_train], TEST: [damage_val]}
SOLVER:
  OPTIMIZER: Adam
  IMS_PER_BATCH: 4
  BASE_LR: 0.001  # not in the paper; the default of TensorFlow, which it used
  WEIGHT_DECAY: 0.0
  MAX_ITER: 8000  # not in the paper; 100 epochs of its 320 samples
  STEPS: []
  WARMUP_ITERS: 0
  WARMUP_FACTOR: 1.0
  CHECKPOINT_PERIOD: 80
TEST: {EVAL_PERIOD: 80}
