PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
# `make run PINS=` takes the newest releases instead of the tested ones.
PINS ?= --constraint constraints.txt

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --quiet $(PINS) --editable
WEB_COMPONENT := $(if $(shell command -v npm),tests/web/node_modules)

.PHONY: run install test lint pins

run: install
	$(BIN)/leafid serve --demo --port $(PORT)

install: $(VENV)/.installed

test: $(VENV)/.installed-dev $(WEB_COMPONENT)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# Needs uv. Keeps the present pins where they still fit; delete constraints.txt first to upgrade them all.
pins:
	uv pip compile pyproject.toml --extra dev --python-version 3.11 --quiet \
		--no-header --no-annotate --output-file constraints.txt

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("leafid needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.installed: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	@echo "Installing leafid into $(VENV). The first time takes a few minutes."
	$(INSTALL) .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) '.[dev]'
	@touch $@ $(VENV)/.installed

tests/web/node_modules: tests/web/package.json
	npm install --prefix tests/web --no-package-lock --ignore-scripts --no-audit --no-fund
	@touch $@
