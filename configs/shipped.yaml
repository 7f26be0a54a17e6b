# The model that comes with the package: a short last round, with more of the widest and straightest cracks.
_BASE_: shipped_second.yaml
SEED: 2
INPUT: {DRAWN_CRACKS: 0.4, DRAWN_WIDTHS: [1.8, 80.0], DRAWN_STRAIGHT: 0.4, COPIED_SPALLS: 0.15}
INFERENCE:  # chosen on the validation sets
  SMALLEST: 384
  GAP: 6
  RULES:
    crack: {threshold: 0.2, min_score: 0.9, min_size: 32, evidence: 250, smoothing: 1.2}
    spalling: {threshold: 0.35, min_score: 0.8, min_size: 16, evidence: 1000}
    rebar: {min_score: 0.9, min_size: 16, evidence: 300}
DATASETS: {WEIGHTS: [14, 6, 8, 25, 8, 10, 19, 10]}
SOLVER: {MAX_ITER: 260, BASE_LR: 0.0005, WARMUP_ITERS: 15, AVERAGING: 0.15}
OUTPUT_DIR: runs/shipped/third
