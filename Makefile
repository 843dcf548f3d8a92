PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint benchmark

run: .venv/.app
	$(BIN)/python -m sgdlab $(ARGS)

test: .venv/.dev
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

.venv/.app: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

.venv/.dev: .venv/.app pyproject.toml
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
