PYTHON ?= python3
DEV := .venv
CLINIC := .venv-demo
PACKER := .venv-windows
WEB := examples/web
NO_TORCH := acceptance tests/acceptance tests/models tests/released --ignore tests/released/test_training_formats.py
QUICK := $(NO_TORCH) --ignore acceptance/pacs --ignore acceptance/predict/dicom

# Tests run on every core, so each keeps to one thread.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: demo test test-quick test-slow lint lint-web study-tables
.PHONY: windows-installer windows-pins test-windows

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

# Installs the Debian packages named in $(2), unless the program or file $(1) is there.
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
debian = command -v $(1) >/dev/null || [ -e $(1) ] || { $(AS_ROOT) apt-get update -qq && $(AS_ROOT) apt-get install -y -qq $(2); }

windows-installer: $(PACKER)/installed
	$(call debian,makensis,nsis)
	$(PACKER)/bin/python -m windows.build

windows-pins: $(PACKER)/installed
	$(PACKER)/bin/python -m windows.pin

test-windows: windows-installer
	$(call debian,wine,wine wine64)
	$(call debian,/usr/share/i18n/locales/cs_CZ,locales)
	$(call debian,x86_64-w64-mingw32-gcc,gcc-mingw-w64-x86-64)
	$(PACKER)/bin/python -m windows.wine.clinic_tests -n logical --maxprocesses 4 -m 'not slow and not torch' $(NO_TORCH)
	$(PACKER)/bin/python -m windows.wine.installed_copy

# Rewrites docs/results from the outcomes kept there.
ALL_SEEDS := --tables-only docs/results/outcomes --out docs
SEED_0 := $(ALL_SEEDS) --seeds 0
study-tables: $(DEV)/installed
	$(DEV)/bin/python -m train.study $(ALL_SEEDS)
	$(DEV)/bin/python -m train.matrix $(SEED_0) --arch cascade --augment
	$(DEV)/bin/python -m train.causes $(SEED_0) --bfloat16
	$(DEV)/bin/python -m train.causes $(SEED_0) --arch cascade --augment --bfloat16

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

$(PACKER)/installed: pyproject.toml
	$(PYTHON) -m venv $(PACKER)
	$(PACKER)/bin/python -m pip install --quiet distlib httpx pillow uv
	touch $@

$(DEV)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEV)
	$(DEV)/bin/python -m pip install --quiet --editable ".[dev]"
	touch $@
