# Hadinata et al. 2.2.2.
_BASE_: base_hadinata.yaml
MODEL: {META_ARCHITECTURE: DeepLabV3Plus}
OUTPUT_DIR: runs/deeplabv3plus
