# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
SOURCES := pyproject.toml setup.py \
	$(wildcard $(addprefix ckmeans/_core/*.,pyx pxd h) ckmeans/_core/kernels/*)

.PHONY: demo test lint bench clean

demo: .venv/built
	$(BIN)/python examples/photograph.py

test: .venv/built
	$(BIN)/pytest -q

lint: .venv/built
	$(BIN)/pip install -q ruff cython-lint mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint ckmeans/_core/*.pyx ckmeans/_core/*.pxd
	$(BIN)/mypy

bench: .venv/bench .venv/built
	$(BIN)/python benchmarks/speed.py $(TABLES)

clean:
	rm -rf .venv build dist *.egg-info ckmeans/_core/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/built: $(SOURCES) | $(BIN)/python
	$(BIN)/pip install -q -e ".[test]"
	@touch $@

.venv/bench: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[bench]"
	@touch $@
