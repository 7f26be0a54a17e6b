# The full environment: everything that training needs.
#   make env, or: conda env create -f environment.yml
# For a GPU, change the Detectron2 build from cpu* to cuda*.
name: damage-inst
channels:
  - conda-forge
dependencies:
  - python 3.12.*
  - detectron2 ==0.6 cpu*
  - pytorch >=2.10
  - pip
  - pip:
      - --editable .[train,cluster,dev]
