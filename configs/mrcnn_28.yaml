# The original 28×28 mask branch, which Kim & Cho compare with.
_BASE_: mrcnn_56.yaml
MODEL:
  ROI_MASK_HEAD: {NUM_DECONV: 1}
OUTPUT_DIR: runs/mrcnn_28
