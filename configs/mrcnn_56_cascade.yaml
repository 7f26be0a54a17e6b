# Kim & Cho 4.3: three box stages, after Cai & Vasconcelos.
_BASE_: mrcnn_56.yaml
MODEL:
  ROI_HEADS: {NAME: DamageCascadeROIHeads}
  ROI_BOX_HEAD: {CLS_AGNOSTIC_BBOX_REG: true}
  RPN: {POST_NMS_TOPK_TRAIN: 2000}
OUTPUT_DIR: runs/mrcnn_56_cascade
