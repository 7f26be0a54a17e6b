# The model that comes with the package. tools/build_shipped_model.py makes the *_completed sets.
_BASE_: fast.yaml
INPUT: {ZOOM: [0.55, 1.5], COLOUR: 1.0, DRAWN_CRACKS: 0.3, DRAWN_WIDTHS: [0.9, 12.0], DRAWN_DISTRACTORS: 0.3}
INFERENCE:  # chosen on the validation sets
  GLANCE: true
  GAP: 10
  RULES:
    crack: {min_score: 0.82, min_size: 32}
    spalling: {threshold: 0.45, min_score: 0.78, min_size: 16}
    rebar: {min_score: 0.8, min_size: 16}
DATASETS:
  TRAIN: [public/crack-seg_train, public/sdnet_train, public/intact_train, public/mdmcs_train,
          public/spall-rebar_completed, public/rebar_completed, public/tunnel-all_train]
  WEIGHTS: [26, 7, 3, 11, 22, 21, 10]
  TEST: [public/crack-seg_val, public/mdmcs_val, public/spall-rebar_val, public/rebar_val]
SOLVER: {MAX_ITER: 14000, WARMUP_ITERS: 100, WEIGHT_DECAY: 0.05, CHECKPOINT_PERIOD: 500}
TEST: {EVAL_PERIOD: 0}
OUTPUT_DIR: runs/shipped
