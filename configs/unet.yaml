# Hadinata et al. 2.2.1.
_BASE_: base_hadinata.yaml
MODEL: {META_ARCHITECTURE: UNet}
OUTPUT_DIR: runs/unet
