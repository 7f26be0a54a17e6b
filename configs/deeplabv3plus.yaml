# Hadinata et al. 2.2.2.
_BASE_: base_hadinata.yaml
MODEL: {META_ARCHITECTURE: DeepLabV3Plus}
SOLVER: {BASE_LR: 0.0003}  # at 0.001, the Dice loss drives this deeper network to all background for good
OUTPUT_DIR: runs/deeplabv3plus
