# The second round of the shipped model. tools/build_shipped_model.py makes the completed and mined sets.
_BASE_: shipped_first.yaml
SEED: 1
INPUT: {COPIED_SPALLS: 0.3, DRAWN_DISTRACTORS: 0.3}
DATASETS:
  TRAIN: [public/crack-seg_train, public/sdnet_train, public/intact_train, public/clutter_mined,
          public/mdmcs_train, public/tunnel-all_mined, public/spall-rebar_completed, public/rebar_completed]
  WEIGHTS: [15, 6, 3, 25, 10, 10, 19, 12]
SOLVER: {MAX_ITER: 2100, BASE_LR: 0.0015}
OUTPUT_DIR: runs/shipped/second
