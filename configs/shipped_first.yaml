# The first round of the shipped model, on the labels that people made. See tools/build_shipped_model.py.
_BASE_: accurate.yaml
INPUT:
  ZOOM: [0.5, 1.6]
  COLOUR: 0.8
  ODD_LIGHT: 0.3
  COPIED_CRACKS: 0.25
  DRAWN_CRACKS: 0.25
  DRAWN_WIDTHS: [0.9, 56.0]
  DRAWN_DISTRACTORS: 0.25
DATASETS:
  CLASSES: [crack, spalling, rebar]
  TRAIN: [public/crack-seg_train, public/sdnet_train, public/intact_train, public/clutter_train,
          public/mdmcs_train, public/tunnel-all_train, public/spall-rebar_train, public/rebar_train]
  WEIGHTS: [15, 6, 3, 25, 10, 8, 21, 12]
  TEST: []
SOLVER: {MAX_ITER: 1100, WARMUP_ITERS: 30, CHECKPOINT_PERIOD: 100}
OUTPUT_DIR: runs/shipped/first
