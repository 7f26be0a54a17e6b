# Labels the classes that the cluttered sets leave out, for shipped.yaml. See tools/build_shipped_model.py.
_BASE_: accurate.yaml
INPUT: {ZOOM: [0.55, 1.2], COLOUR: 0.7, DRAWN_CRACKS: 0.3, DRAWN_DISTRACTORS: 0.1}
DATASETS:
  TRAIN: [public/spall-rebar_train, public/mdmcs_train, public/rebar_train, public/tunnel_train, public/crack-seg_train, public/sdnet_train]
  WEIGHTS: [46, 17, 14, 7, 12, 4]
  TEST: [public/spall-rebar_val, public/mdmcs_val]
SOLVER: {MAX_ITER: 2400}
TEST: {EVAL_PERIOD: 2400}
OUTPUT_DIR: runs/shipped_teacher
