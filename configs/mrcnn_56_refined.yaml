# Kim & Cho 4.3: masks corrected on the photo's own edges.
_BASE_: mrcnn_56.yaml
INFERENCE: {REFINE: true}
OUTPUT_DIR: runs/mrcnn_56_refined
