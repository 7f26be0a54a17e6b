# Kim & Cho 4.3: three convolutions in the proposal network, in place of one.
_BASE_: mrcnn_56.yaml
MODEL:
  RPN: {CONV_DIMS: [-1, -1, -1]}
OUTPUT_DIR: runs/mrcnn_56_deep_rpn
