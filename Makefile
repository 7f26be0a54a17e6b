# Every target sets up what it needs, from Python 3.11 or newer.
PYTHON ?= python3
FULL := .conda/bin
LIGHT := .venv/bin

.PHONY: env lint test demo demo-train gpu-check

env: .conda/.ready  ## The full install, with Detectron2

.conda/.ready: environment.yml pyproject.toml
	$(PYTHON) -m venv .bootstrap
	.bootstrap/bin/pip install --quiet --disable-pip-version-check py-rattler pyyaml
	.bootstrap/bin/python tools/make_env.py .conda
	touch $@

.venv/.ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(LIGHT)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

lint: env
	$(FULL)/ruff check .
	$(FULL)/ruff format --check .
	$(FULL)/mypy
	$(FULL)/lint-imports --no-cache

test: lint  ## The pages' tests need Chromium and the PDF's need Poppler; they are skipped without them
	$(FULL)/pytest

demo: .venv/.ready  ## Inspect PHOTOS=dir, or generated scenes, in the light install
ifdef PHOTOS
	$(LIGHT)/damage-inst inspect "$$PHOTOS" --out "demo/$$(basename "$$PHOTOS")"
else
	$(LIGHT)/python tools/make_scenes.py survey demo/generated
	$(LIGHT)/damage-inst inspect demo/generated --out demo/results --mm-per-px 0.25 --rule aashto-reinforced
endif

demo-train: env  ## From generated painted masks to Kim & Cho's Table 1
	$(FULL)/python tools/make_scenes.py painted demo/painted
	$(FULL)/damage-inst convert demo/painted/masks --images demo/painted/images --out demo/damage.json --split 80,20
	$(FULL)/damage-inst train --config mrcnn_56_cpu --train demo/damage_train.json --out demo/run --resume SOLVER.MAX_ITER 500
	$(FULL)/damage-inst eval --truth demo/damage_val.json --model demo/run --out demo/tables

gpu-check: env  ## Train and export each family briefly, then time training against stock Detectron2
	$(FULL)/python tools/gpu_check.py
	$(FULL)/python benchmarks/training.py
