# Each target installs what it needs into .venv. Python 3.11 or newer and make are enough.

PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: demo test test-slow lint docs constraints

demo: .venv/installed
	$(BIN)/eval-platform demo demo

test: .venv/installed-dev
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadgroup

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/python scripts/write_reference.py

# Pins the newest versions that pyproject.toml allows. Run both test suites before you commit the result.
constraints:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip --exclude setuptools > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing eval-platform into .venv. This takes a few minutes, once."
	$(INSTALL) .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing eval-platform and its test tools into .venv. This takes a few minutes, once."
	$(INSTALL) ".[dev]"
	@touch $@ .venv/installed
