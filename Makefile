PYTHON ?= python3
DEV := .venv
CLINIC := .venv-demo

.PHONY: demo test test-slow lint

# The demo's degraded unit is meant to fail, which is exit code 1.
demo: $(CLINIC)/installed
	$(CLINIC)/bin/ceph-accept --demo --overwrite || [ $$? -eq 1 -a -f ceph-demo/result.json ]

test: lint
	$(DEV)/bin/pytest

test-slow: $(DEV)/installed
	$(DEV)/bin/pytest -m slow

lint: $(DEV)/installed
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports

$(CLINIC)/installed: pyproject.toml
	$(PYTHON) -m venv $(CLINIC)
	$(CLINIC)/bin/python -m pip install --quiet --editable .
	touch $@

$(DEV)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEV)
	$(DEV)/bin/python -m pip install --quiet --editable ".[dev]"
	touch $@
