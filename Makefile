PYTHON ?= python3
BIN := .venv/bin
# An editable install is not compiled, and start-up would pay for that wherever Python may not write bytecode.
COMPILE := $(BIN)/python -m compileall -q src transports conformance

.PHONY: install run test lint fuzz bench verify-docker

install: .venv/.installed

run: .venv/.installed
	$(BIN)/rea-env serve --example --port $(or $(MCP_PORT),8765)

test: .venv/.installed-test
	$(BIN)/python -m pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

fuzz: .venv/.installed
	fuzz/run.sh

bench: .venv/.installed
	benchmarks/run.sh

verify-docker: .venv/.installed
	$(BIN)/python .ci/verify_docker.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(COMPILE)
	touch $@

.venv/.installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	$(COMPILE)
	touch $@

.venv/.installed-lint: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test,lint,browser]'
	$(COMPILE)
	touch $@
