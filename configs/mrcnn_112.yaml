# Kim & Cho 4.3: a still finer mask branch.
_BASE_: mrcnn_56.yaml
MODEL:
  ROI_MASK_HEAD: {NUM_DECONV: 3}
OUTPUT_DIR: runs/mrcnn_112
