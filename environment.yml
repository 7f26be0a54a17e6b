# The full environment: everything that training needs.
#   make env, or: conda env create -f environment.yml
# It takes the CUDA builds where it finds a driver. CONDA_OVERRIDE_CUDA=12.9 asks for them anyway, as on a
# cluster's login node, and CONDA_OVERRIDE_CUDA= declines them.
name: damage-inst
channels:
  - conda-forge
dependencies:
  - python 3.12.*
  - detectron2 ==0.6
  - pytorch >=2.10
  - pip
  - pip:
      - --editable .[train,geo,cluster,dev]
