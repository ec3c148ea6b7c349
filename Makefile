PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
export UV_COMPILE_BYTECODE ?= 1
BIN := .venv/bin
UV := $(BIN)/python scripts/uv_like_pip.py

PYTEST := $(BIN)/pytest --numprocesses logical --maxprocesses 4
QUICK_TESTS := tests/corpus tests/analysis tests/readers/test_cases.py tests/docs/test_pages.py \
	tests/services/test_scheduling.py tests/dashboard/test_api.py

.PHONY: setup run check test test-long lint docs fixtures constraints

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@command -v $(PYTHON) > /dev/null || { echo "Rumorscope needs Python $(PYTHON_VERSION): install it, or set PYTHON"; exit 1; }
	@echo "Installing into .venv. The first time, this downloads several GB."
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(UV) pip install --python .venv --constraints constraints.txt --editable '.[servers,dev]'
	$(BIN)/python -m compileall -q platform workers dashboards
	$(BIN)/python scripts/fetch_encoder.py
	$(BIN)/python scripts/compile_kernels.py
	touch $@

run: setup
	@if test -t 0 && test -t 1; then SERVE=--serve; fi; \
	$(BIN)/rumorscope $(if $(DATA),analyze "$(DATA:~/%=$(HOME)/%)" $$SERVE,demo)

check: lint
	$(PYTEST) -m 'not servers and not long' $(QUICK_TESTS)

test: setup
	$(PYTEST) -m 'not long' --durations 20

test-long: setup
	$(PYTEST) -m long

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup
	$(BIN)/python scripts/reference.py > docs/reference.md

fixtures: setup
	cd tests && $(CURDIR)/$(BIN)/python -m stored.make

constraints: setup
	$(UV) pip compile pyproject.toml --all-extras --universal --python-version $(PYTHON_VERSION) --upgrade \
		--no-header --no-annotate --quiet --output-file constraints.txt
