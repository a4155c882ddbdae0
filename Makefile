PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test lint bench release lock install

run: install
	exec $(BIN)/jide serve $(ARGS)

test: install
	$(BIN)/pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/jide makemigrations --check --dry-run

bench: install
	$(BIN)/python -m benchmarks $(DATA)

# Builds dist/, and tries the wheel in a new environment.
release: install
	rm -rf dist
	$(BIN)/python -m build
	PYTHON=$(PYTHON) .ci/release dist/*.whl

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Jide needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --disable-pip-version-check --constraint requirements.txt --editable '.[dev]'
	touch $@

# Pins what is installed now. A local suffix such as +cpu exists on one index only, so it is dropped.
lock:
	$(BIN)/python -m pip list --format=freeze --exclude-editable --exclude pip --disable-pip-version-check \
		| sed 's/+.*//' > requirements.txt
