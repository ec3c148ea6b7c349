PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup run test lint constraints

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Rumorscope needs Python 3.11 or later: set PYTHON" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[servers,dev]'
	touch $@

run: setup
	if test -t 0 && test -t 1; then SERVE=--serve; fi; \
	$(BIN)/rumorscope $(if $(DATA),analyze "$(DATA:~/%=$(HOME)/%)" $$SERVE,demo)

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

constraints: setup
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt
