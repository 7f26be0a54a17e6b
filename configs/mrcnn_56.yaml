# Kim & Cho (2020), sections 2.6, 3 and 4.1.
_BASE_: base_rcnn.yaml
MODEL:
  WEIGHTS: detectron2://COCO-InstanceSegmentation/mask_rcnn_R_101_FPN_3x/138205316/model_final_a3ec72.pkl
  RESNETS: {DEPTH: 101}
  RPN: {SMOOTH_L1_BETA: 1.0}  # Detectron2's default is plain L1
  ROI_BOX_HEAD: {SMOOTH_L1_BETA: 1.0}
  ROI_MASK_HEAD: {NUM_DECONV: 2}
INPUT: {SIZE: 1024, FLIPS: true, TURNS: true, MAX_PADDING: 100, PIECE_SIZE: 128}
INFERENCE: {SIZE: 1024}
SOLVER:
  IMS_PER_BATCH: 4
  BASE_LR: 0.001
  MOMENTUM: 0.9
  WEIGHT_DECAY: 0.0001
  MAX_ITER: 9550  # 50 epochs of 191 steps
  STEPS: []
  WARMUP_ITERS: 0
  WARMUP_FACTOR: 1.0
  CLIP_GRADIENTS: {ENABLED: true, CLIP_TYPE: norm, CLIP_VALUE: 5.0}  # the paper gives no limit
  CHECKPOINT_PERIOD: 191
TEST: {EVAL_PERIOD: 191}
OUTPUT_DIR: runs/mrcnn_56
