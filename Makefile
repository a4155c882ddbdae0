PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: run test lint bench release lock install dev

run: install
	exec $(BIN)/jide serve $(ARGS)

test: dev
	$(BIN)/pytest $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/jide makemigrations --check --dry-run

bench: dev
	$(BIN)/python -m benchmarks $(DATA)

# Builds dist/, and tries the wheel in a new environment.
release: dev
	rm -rf dist
	$(BIN)/python -m build
	PYTHON=$(BIN)/python .ci/release dist/*.whl

install: .venv/installed
dev: .venv/installed-dev

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("Jide needs Python 3.11 to 3.14. Name one: make run PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/python scripts/install_torch.py
	$(PIP) install --constraint requirements.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) install --constraint requirements.txt --editable '.[dev]'
	touch $@

# Pins what is installed, once what is missing is added. CUDA and +cpu depend on the machine.
lock:
	$(PIP) install --editable '.[dev]'
	$(PIP) list --format=freeze --exclude-editable --exclude pip \
		| sed -E 's/\+.*//; /^(nvidia|cuda|triton)/d' > requirements.txt
