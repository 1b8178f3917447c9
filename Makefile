PYTHON ?= python3
DEV := .venv
CLINIC := .venv-demo
WEB := examples/web
QUICK := acceptance tests/acceptance tests/models tests/released --ignore tests/released/test_training_formats.py \
	--ignore acceptance/pacs --ignore acceptance/predict/dicom

# Tests run on every core, so each keeps to one thread.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: demo test test-quick test-slow lint lint-web study-tables

# The demo's degraded unit is meant to fail, which is exit code 1.
demo: $(CLINIC)/installed
	$(CLINIC)/bin/ceph-accept --demo --overwrite || [ $$? -eq 1 -a -f ceph-demo/result.json ]

test: lint
	$(ONE_THREAD) $(DEV)/bin/pytest -n logical --maxprocesses 4

# What a clinic installs, with no torch.
test-quick: $(CLINIC)/testable
	$(ONE_THREAD) $(CLINIC)/bin/pytest -n logical --maxprocesses 4 -m 'not slow and not torch and not lengthy' $(QUICK)

test-slow: $(DEV)/installed
	$(DEV)/bin/pytest -m slow

# Rewrites docs/results from the outcomes kept there.
KEPT := --tables-only docs/results/outcomes --out docs --seeds 0
study-tables: $(DEV)/installed
	$(DEV)/bin/python -m train.study $(KEPT)
	$(DEV)/bin/python -m train.matrix $(KEPT) --arch cascade --augment
	$(DEV)/bin/python -m train.causes $(KEPT) --bfloat16
	$(DEV)/bin/python -m train.causes $(KEPT) --arch cascade --augment --bfloat16

lint: $(DEV)/installed
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports
	if command -v npm >/dev/null; then $(MAKE) lint-web; else echo "No npm: the browser code is not checked."; fi

lint-web: node_modules $(WEB)/node_modules
	npm run --silent check

node_modules $(WEB)/node_modules: package-lock.json $(WEB)/package-lock.json
	cd $(@D) && npm ci --silent --ignore-scripts
	touch $@

$(CLINIC)/installed: pyproject.toml
	$(PYTHON) -m venv $(CLINIC)
	$(CLINIC)/bin/python -m pip install --quiet --editable .
	touch $@

$(CLINIC)/testable: $(CLINIC)/installed
	$(CLINIC)/bin/python -m pip install --quiet --editable ".[test]"
	touch $@

$(DEV)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEV)
	$(DEV)/bin/python -m pip install --quiet --editable ".[dev]"
	touch $@
